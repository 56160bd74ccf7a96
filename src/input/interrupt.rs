//! Leaves no file or process behind when a run is cut short.
//!
//! Whoever makes something that must not outlive padscan registers a clean-up with
//! [`on_interrupt`]. A program that uses the library keeps its own signals: they are caught only
//! after [`catch_interrupts`], and only from the first registration on.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, Once, PoisonError};
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};

/// How long a signal may wait to be noticed.
const POLL: Duration = Duration::from_millis(20);

/// How long clean-ups may take after a failure. They may need the memory that has run out.
const GRACE: Duration = Duration::from_secs(3);
/// Stands for a signal where padscan ends itself.
const FAILURE: usize = usize::MAX;
const FAILURE_STATUS: i32 = 2;

type Action = Box<dyn FnOnce() + Send>;

static IS_CATCHING: AtomicBool = AtomicBool::new(false);
static IS_DEFERRING: AtomicBool = AtomicBool::new(false);
static IS_WATCHING: AtomicBool = AtomicBool::new(false);
/// The signal that has arrived, or [`FAILURE`], or zero.
static SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);
static CLEAN_UPS: Mutex<BTreeMap<u64, Action>> = Mutex::new(BTreeMap::new());
/// Held during a step that clean-ups must not overlap.
static STEP: Mutex<()> = Mutex::new(());

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Lets padscan handle the signals that would end this process.
pub fn catch_interrupts() {
    IS_CATCHING.store(true, SeqCst);
}

/// Whether this is the `padscan` command, and not a program that uses the library.
pub(super) fn is_own_process() -> bool {
    IS_CATCHING.load(SeqCst)
}

/// Prints `message`, lets the clean-ups run, and exits with status 2. It allocates nothing and takes
/// no lock, so an allocator or a signal handler can call it.
pub(super) fn end_with(message: &str) -> ! {
    static HAS_FAILED: AtomicBool = AtomicBool::new(false);
    let is_first = !HAS_FAILED.swap(true, SeqCst);
    if is_first {
        write_unlocked(message);
    }
    if is_first && IS_WATCHING.load(SeqCst) {
        SIGNAL.store(FAILURE, SeqCst);
    }
    if !is_first || IS_WATCHING.load(SeqCst) {
        std::thread::sleep(GRACE);
    }
    signal_hook::low_level::exit(FAILURE_STATUS)
}

#[cfg(unix)]
fn write_unlocked(message: &str) {
    let _ = nix::unistd::write(io::stderr(), message.as_bytes());
}

#[cfg(not(unix))]
fn write_unlocked(message: &str) {
    let _ = io::Write::write_all(&mut io::stderr(), message.as_bytes());
}

/// A registered clean-up. Dropping this withdraws it, and does not run it.
#[must_use]
pub struct CleanUp(u64);

/// Clean-ups run newest first, on another thread, and then the process ends.
pub fn on_interrupt(clean_up: impl FnOnce() + Send + 'static) -> CleanUp {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    watch_signals();
    let number = NEXT.fetch_add(1, SeqCst);
    lock(&CLEAN_UPS).insert(number, Box::new(clean_up));
    CleanUp(number)
}

impl Drop for CleanUp {
    fn drop(&mut self) {
        lock(&CLEAN_UPS).remove(&self.0);
    }
}

/// While this lives, the first Ctrl-C is left to its owner. A second one ends padscan as usual.
#[cfg(target_os = "linux")]
pub struct DeferredInterrupt(());

#[cfg(target_os = "linux")]
impl DeferredInterrupt {
    pub fn begin() -> Self {
        IS_DEFERRING.store(true, SeqCst);
        watch_signals();
        Self(())
    }

    pub fn has_come(&self) -> bool {
        defer_signal();
        !IS_DEFERRING.load(SeqCst)
    }
}

#[cfg(target_os = "linux")]
impl Drop for DeferredInterrupt {
    fn drop(&mut self) {
        defer_signal();
        IS_DEFERRING.store(false, SeqCst);
    }
}

/// Takes a Ctrl-C back if it is to be deferred. Returns the signal that is left, or zero.
fn defer_signal() -> usize {
    static DEFERRING: Mutex<()> = Mutex::new(());
    let _alone = lock(&DEFERRING);
    let signal = SIGNAL.load(SeqCst);
    if signal == SIGINT as usize && IS_DEFERRING.swap(false, SeqCst) {
        SIGNAL.store(0, SeqCst);
        return 0;
    }
    signal
}

/// Runs a short step, such as writing a file and registering its clean-up. An interrupt waits
/// for its end, and no step starts after that. Steps must not nest.
pub fn uninterrupted<T>(step: impl FnOnce() -> T) -> T {
    watch_signals();
    let _step = lock(&STEP);
    step()
}

/// Runs the clean-ups, and keeps their lock so that the other threads stop at their next use of it.
fn clean_up() -> MutexGuard<'static, BTreeMap<u64, Action>> {
    let mut clean_ups = lock(&CLEAN_UPS);
    while let Some((_, action)) = clean_ups.pop_last() {
        action();
    }
    clean_ups
}

fn watch_signals() {
    static STARTED: Once = Once::new();
    if !is_own_process() {
        return;
    }
    STARTED.call_once(|| {
        // If no thread can be started, or a handler cannot be set, the signal keeps its usual effect.
        if std::thread::Builder::new().spawn(await_signal).is_ok() {
            IS_WATCHING.store(true, SeqCst);
            for signal in [SIGINT, SIGTERM].into_iter().chain(hang_up_signal()) {
                let _ = signal_hook::flag::register_usize(signal, SIGNAL.clone(), signal as usize);
            }
            // With a handler, a write past the limit on file size is an error, and does not end the
            // process. Ignoring the signal would pass that setting on to the commands that padscan runs.
            #[cfg(unix)]
            let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::default());
        }
    });
}

fn await_signal() {
    while defer_signal() == 0 {
        std::thread::sleep(POLL);
    }
    let _locks = (lock(&STEP), clean_up());
    if SIGNAL.load(SeqCst) == FAILURE {
        signal_hook::low_level::exit(FAILURE_STATUS);
    }
    // Dying of the signal tells a shell's loop to stop as well.
    let signal = SIGNAL.load(SeqCst) as i32;
    let _ = signal_hook::low_level::emulate_default_handler(signal);
    signal_hook::low_level::exit(128 + signal);
}

/// SIGHUP, unless it is ignored, as it is under `nohup`.
#[cfg(unix)]
fn hang_up_signal() -> Option<i32> {
    use nix::sys::signal::{SigHandler, Signal, signal};
    // SAFETY: ignoring a signal runs no code, and the handler that it replaces is never called.
    let before = unsafe { signal(Signal::SIGHUP, SigHandler::SigIgn) };
    (!matches!(before, Ok(SigHandler::SigIgn))).then_some(signal_hook::consts::SIGHUP)
}

#[cfg(not(unix))]
fn hang_up_signal() -> Option<i32> {
    None
}

/// A temporary folder that goes when this is dropped, and on an interrupt.
pub struct ScratchFolder {
    folder: tempfile::TempDir,
    _clean_up: CleanUp,
}

impl ScratchFolder {
    pub fn new() -> io::Result<Self> {
        uninterrupted(|| {
            let folder = tempfile::tempdir()?;
            let path = folder.path().to_owned();
            Ok(Self { folder, _clean_up: on_interrupt(move || _ = std::fs::remove_dir_all(path)) })
        })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}
