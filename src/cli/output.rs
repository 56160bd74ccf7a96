//! Standard output, standard error, and the progress bar.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressStyle};

use super::Failure;
use crate::input::Progress;
use crate::report::{Terminal, printable};

/// Work that is over sooner shows no bar.
const PATIENCE: Duration = Duration::from_millis(400);
const REFRESH: Duration = Duration::from_millis(80);
const PIPED_COLUMNS: usize = 120;

/// A reader that closes the pipe has seen enough, and that is no error.
pub fn print(
    write: impl FnOnce(&mut dyn Write, Terminal) -> io::Result<()>,
) -> Result<(), Failure> {
    let stdout = io::stdout();
    let has_colour = AutoStream::choice(&stdout) != ColorChoice::Never;
    let size = terminal_size::terminal_size_of(&stdout);
    let width = Some(size.map_or(PIPED_COLUMNS, |size| usize::from(size.0.0)));
    let stream: Box<dyn Write> =
        if has_colour { Box::new(AutoStream::auto(stdout)) } else { Box::new(stdout) };
    let mut out = BufWriter::with_capacity(1 << 16, stream);
    match write(&mut out, Terminal { has_colour, width }).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(format!("the report could not be written: {error}").into())
        }
        _ => Ok(()),
    }
}

fn say(label: &str, style: Style, message: &str) {
    let message = message.replace('\t', " ");
    let lines: Vec<_> = message.split('\n').map(printable).collect();
    // With standard error gone there is nobody left to tell.
    let _ = writeln!(anstream::stderr(), "{style}{label}{style:#}{}", lines.join("\n"));
}

pub fn complain(message: &str) {
    say("error: ", AnsiColor::Red.on_default().bold(), message);
}

pub fn warn<'a>(messages: impl IntoIterator<Item = &'a String>) {
    const MOST: usize = 20;
    let (mut messages, style) = (messages.into_iter(), AnsiColor::Yellow.on_default().bold());
    messages.by_ref().take(MOST).for_each(|message| say("warning: ", style, &printable(message)));
    if let more @ 1.. = messages.count() {
        say("warning: ", style, &format!("and {more} more, which --format json lists"));
    }
}

pub fn inform(message: &str) {
    say("", Style::new(), message);
}

pub fn with_progress<T>(progress: &Progress, work: impl FnOnce() -> T) -> T {
    if !io::stderr().is_terminal() {
        return work();
    }
    let (running, finished) = mpsc::channel::<()>();
    let draw = move || {
        let is_running = |wait| finished.recv_timeout(wait) == Err(RecvTimeoutError::Timeout);
        if !is_running(PATIENCE) {
            return;
        }
        let style = ProgressStyle::with_template("{spinner} {bar:30} {percent}% {elapsed}");
        let bar =
            ProgressBar::new(1).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        while is_running(REFRESH) {
            let (done, expected) = progress.position();
            bar.set_length(expected.max(1));
            bar.set_position(done);
            bar.tick();
        }
        bar.finish_and_clear();
    };
    std::thread::scope(|scope| {
        scope.spawn(draw);
        let _running = running;
        work()
    })
}
