//! Finds the executable and the libraries that a snapshot has mapped, by their build IDs.

use std::ops::Range;
use std::path::{Path, PathBuf};

use object::LittleEndian as LE;
use object::elf::{self, FileHeader64, ProgramHeader64};
use object::read::elf::{FileHeader, ProgramHeader};

use super::memory::{Memory, Span};
use super::snapshot::{FileMapping, Snapshot};
use crate::dwarf::runtime::{Module, Process};
use crate::input::{self, Bytes, DebugInfo, Error, ErrorKind, Input, Options};
use crate::load::{Loaded, Loader};
use crate::schema::AllocatorKind;

/// A core keeps this much of each ELF file, which is where its build ID stands.
const HEADER_BYTES: u64 = 4096;

/// The C library's own types are nothing that a user can change, and reading them takes time.
const C_RUNTIME: [&str; 9] =
    ["ld-", "libc.", "libc-", "libm.", "libmvec.", "libdl.", "libpthread.", "librt.", "libgcc_s."];

/// Words in the names of the libraries that replace `malloc`.
const ALLOCATORS: [(&str, AllocatorKind); 4] = [
    ("jemalloc", AllocatorKind::Jemalloc),
    ("tcmalloc", AllocatorKind::Tcmalloc),
    ("mimalloc", AllocatorKind::Mimalloc),
    ("ld-musl", AllocatorKind::Musl),
];

#[derive(Default)]
pub struct Modules {
    /// The executable comes first.
    pub loaded: Vec<Module>,
    /// Parallel to `loaded`.
    paths: Vec<PathBuf>,
    /// Parallel to `loaded`: the paths by which the process knows them.
    recorded_paths: Vec<PathBuf>,
    /// The modules that have debug info, by their positions in `loaded`, until `load` reads them.
    inputs: Vec<(usize, Input)>,
    /// The allocator that is linked into the executable.
    linked_allocator: Option<AllocatorKind>,
    pub damage: Vec<String>,
}

/// A file that the user gave, to stand in for one whose path the snapshot records.
struct StandIn<'a> {
    path: &'a Path,
    image: Bytes,
    is_used: bool,
}

impl Modules {
    pub fn open(snapshot: &Snapshot, given: &[PathBuf], options: &Options) -> Result<Self, Error> {
        let memory = Memory::new(snapshot);
        let stand_in = |path| Ok(StandIn { path, image: Bytes::map(path)?, is_used: false });
        let mut stand_ins: Vec<StandIn> =
            given.iter().map(PathBuf::as_path).map(stand_in).collect::<Result<_, Error>>()?;
        let mut modules = Self::default();
        for position in first_mappings(snapshot)? {
            let mapping = &snapshot.files[position];
            let is_executable = modules.loaded.is_empty();
            if modules.loaded.iter().any(|known| known.addresses.contains(&mapping.addresses.start))
            {
                continue;
            }
            let header = memory.get(mapping.addresses.start, HEADER_BYTES);
            if !is_executable && header.is_some_and(|header| segments(header).is_none()) {
                continue;
            }
            let found = find_file(snapshot, mapping, header, &mut stand_ins);
            match found.map(|(path, image)| (path, place(snapshot, mapping, image))) {
                Ok((path, Some(module))) => {
                    modules.loaded.push(module);
                    modules.paths.push(path);
                    modules.recorded_paths.push(mapping.path.clone());
                }
                Ok((path, None)) if is_executable => return Err(not_loaded(&path, snapshot)),
                Err(error) if is_executable => return Err(error),
                Err(error) if header.is_some() => {
                    modules.damage.push(format!("{}: {}", error.path.display(), error.cause));
                }
                // The process has mapped it as data.
                _ => {}
            }
        }
        if let Some(unused) = stand_ins.iter().find(|stand_in| !stand_in.is_used) {
            return Err(not_loaded(unused.path, snapshot));
        }
        modules.open_debug_info(options, snapshot.root.as_deref())?;
        Ok(modules)
    }

    fn open_debug_info(&mut self, options: &Options, root: Option<&Path>) -> Result<(), Error> {
        let mut executable_error = None;
        for (position, (module, path)) in self.loaded.iter_mut().zip(&self.paths).enumerate() {
            let recorded = &self.recorded_paths[position];
            let name = recorded.file_name().unwrap_or_default().to_string_lossy();
            let mut options = Options { has_other_inputs: true, ..options.clone() };
            options
                .debug_dirs
                .extend(root.into_iter().flat_map(|root| debug_folders(root, recorded)));
            let is_allocator = ALLOCATORS.iter().any(|(word, _)| name.contains(word));
            if position > 0
                && (is_allocator || C_RUNTIME.iter().any(|prefix| name.starts_with(prefix)))
            {
                continue;
            }
            match input::open(path, &options) {
                Ok(inputs) => {
                    let with_dwarf = inputs.into_iter().find_map(|input| match &input.debug {
                        DebugInfo::Dwarf { images, .. } => {
                            Some((images.first()?.symbols.clone(), input))
                        }
                        _ => None,
                    });
                    let Some((debug_file, input)) = with_dwarf else { continue };
                    if position == 0 {
                        let evidence = input.linkage.allocator.as_ref();
                        self.linked_allocator = evidence.map(|evidence| evidence.allocator);
                    }
                    module.debug_file = Some(debug_file);
                    self.inputs.push((position, input));
                }
                Err(error) if position == 0 => executable_error = Some(error),
                // With a `--debug-file`, a library without debug info is told that it does not match.
                Err(error)
                    if error.kind == ErrorKind::NoTypes || !options.debug_files.is_empty() => {}
                Err(error) => self.damage.push(format!("{}: {}", path.display(), error.cause)),
            }
        }
        let has_types = !self.inputs.is_empty();
        match executable_error {
            Some(error) if !has_types || error.kind != ErrorKind::NoTypes => return Err(error),
            Some(error) => self.damage.push(format!("{}: {}", error.path.display(), error.cause)),
            None if !has_types => {
                let cause = "neither it nor any of its libraries has DWARF";
                return Err(Error::no_types(self.executable(), cause, "Build it with -g."));
            }
            None => {}
        }
        Ok(())
    }

    /// Reads the types of the modules, and with them the process's variables and vtables.
    pub fn load(&mut self, snapshot: &Snapshot, loader: &Loader) -> Result<Loaded, Error> {
        let inputs = std::mem::take(&mut self.inputs);
        let memory_of = |snapshot| Memory::new(snapshot).with_fallback(self.spans());
        let snapshots = Vec::from_iter([snapshot].into_iter().chain(&snapshot.other_moments));
        let memories: Vec<Memory> = snapshots.iter().copied().map(memory_of).collect();
        let moments = snapshots.iter().zip(&memories).map(|(snapshot, memory)| Process {
            machine: snapshot.machine,
            modules: &self.loaded,
            threads: &snapshot.threads,
            memory,
        });
        loader.load_process(&Vec::from_iter(moments), inputs)
    }

    pub fn executable(&self) -> &Path {
        &self.paths[0]
    }

    /// Each module's file name, as the process knows it.
    pub fn names(&self) -> impl Iterator<Item = String> {
        let paths = self.recorded_paths.iter();
        paths.map(|path| path.file_name().unwrap_or_default().to_string_lossy().into_owned())
    }

    pub fn segment_pages(&self) -> impl Iterator<Item = Range<u64>> {
        self.loaded.iter().flat_map(|module| segment_pages(&module.image, module.addresses.start))
    }

    /// The allocator that replaces glibc's, whether it is linked in or preloaded.
    pub fn allocator(&self) -> Option<AllocatorKind> {
        let is_loaded =
            |&(word, _): &(&str, _)| self.names().skip(1).any(|name| name.contains(word));
        let linked = self.linked_allocator.filter(|&kind| kind != AllocatorKind::Glibc);
        ALLOCATORS.into_iter().find(is_loaded).map(|(_, kind)| kind).or(linked)
    }

    pub fn with_debug_info(&self) -> impl Iterator<Item = &Path> {
        let modules = self.loaded.iter().zip(&self.paths);
        modules.filter(|(module, _)| module.debug_file.is_some()).map(|(_, path)| path.as_path())
    }

    /// Each module's code and constants, as its file has them.
    pub fn spans(&self) -> Vec<Span<'_>> {
        let mut spans = Vec::new();
        for Module { image, bias, .. } in &self.loaded {
            for segment in loadable(image) {
                let start = segment.p_vaddr(LE).wrapping_add(*bias);
                spans.extend(segment.data(LE, &**image).map(|bytes| Span::read_only(start, bytes)));
            }
        }
        spans
    }
}

/// Where a module's debug file may be, in the file system that the process sees.
fn debug_folders(root: &Path, module: &Path) -> [PathBuf; 3] {
    let folder = module.parent().and_then(|folder| folder.strip_prefix("/").ok());
    let folder = root.join(folder.unwrap_or(Path::new("")));
    [folder.join(".debug"), folder, root.join("usr/lib/debug")]
}

/// The pages of the modules' segments, as far as the snapshot holds their headers.
pub fn module_addresses(snapshot: &Snapshot, memory: &Memory) -> impl Iterator<Item = Range<u64>> {
    let starts =
        snapshot.files.iter().filter(|file| file.offset == 0).map(|file| file.addresses.start);
    starts
        .flat_map(|start| segment_pages(memory.get(start, HEADER_BYTES).unwrap_or_default(), start))
}

/// Other mappings can lie in the gaps between a module's segments.
fn segment_pages(image: &[u8], start: u64) -> impl Iterator<Item = Range<u64>> {
    let base =
        loadable(image).next().map(|first| first.p_vaddr(LE).wrapping_sub(first.p_offset(LE)));
    loadable(image).filter_map(move |segment| {
        let from = start.checked_add(segment.p_vaddr(LE).checked_sub(base?)?)?;
        Some(from & !4095..from.checked_add(segment.p_memsz(LE))?.checked_next_multiple_of(4096)?)
    })
}

fn not_loaded(path: &Path, snapshot: &Snapshot) -> Error {
    let origin = snapshot.origin.display();
    let cause = format!("it does not match {origin}, which has no such build of it loaded");
    Error::new(path, cause, "Pass the very files that the process ran.")
}

/// The positions of the mappings that start a file, with the executable's first.
fn first_mappings(snapshot: &Snapshot) -> Result<Vec<usize>, Error> {
    let files = &snapshot.files;
    let mut firsts: Vec<usize> = (0..files.len()).filter(|&at| files[at].offset == 0).collect();
    let running = files.iter().find(|file| file.addresses.contains(&snapshot.entry));
    let executable = running
        .and_then(|running| firsts.iter().position(|&first| files[first].path == running.path));
    let executable = executable.ok_or_else(|| {
        Error::new(&snapshot.origin, "it does not say which executable ran", "Dump it again.")
    })?;
    firsts[..=executable].rotate_right(1);
    Ok(firsts)
}

fn segments(image: &[u8]) -> Option<&[ProgramHeader64<LE>]> {
    let segments = FileHeader64::<LE>::parse(image).ok()?.program_headers(LE, image).ok()?;
    (!segments.is_empty()).then_some(segments)
}

fn loadable(image: &[u8]) -> impl Iterator<Item = &ProgramHeader64<LE>> {
    let all = segments(image).unwrap_or_default().iter();
    all.filter(|segment| segment.p_type(LE) == elf::PT_LOAD)
}

fn build_id(image: &[u8]) -> Option<&[u8]> {
    let notes = segments(image)?.iter().filter_map(|segment| segment.notes(LE, image).ok()?);
    let mut notes = notes.flat_map(|notes| notes.map_while(Result::ok));
    let id = notes
        .find(|note| note.name() == elf::ELF_NOTE_GNU && note.n_type(LE) == elf::NT_GNU_BUILD_ID);
    Some(id?.desc())
}

/// Without a build ID, the sizes and addresses of the segments are the best evidence.
fn is_same_build(header: &[u8], image: &[u8]) -> bool {
    let table = |image| segments(image).map(object::bytes_of_slice);
    build_id(header).map_or_else(|| table(header) == table(image), |id| build_id(image) == Some(id))
}

/// `header` is the file's first page as the process had it, where the snapshot holds that.
fn find_file(
    snapshot: &Snapshot,
    mapping: &FileMapping,
    header: Option<&[u8]>,
    stand_ins: &mut [StandIn],
) -> Result<(PathBuf, Bytes), Error> {
    let has_its_name = |path: &Path| path.file_name() == mapping.path.file_name();
    for stand_in in stand_ins.iter_mut() {
        let StandIn { path, image, .. } = stand_in;
        match header {
            Some(header) if is_same_build(header, image) => {}
            Some(header) if has_its_name(path) => {
                return Err(other_build(path, image, header, snapshot));
            }
            None if has_its_name(path) => {}
            _ => continue,
        }
        stand_in.is_used = true;
        return Ok((stand_in.path.to_owned(), stand_in.image.clone()));
    }
    let beside_core = snapshot.origin.with_file_name(mapping.path.file_name().unwrap_or_default());
    let mut refusal = None;
    for path in [&mapping.path].into_iter().chain(&mapping.other_paths).chain([&beside_core]) {
        let Ok(image) = Bytes::map(path) else { continue };
        match header {
            Some(header) if !is_same_build(header, &image) => {
                refusal.get_or_insert_with(|| other_build(path, &image, header, snapshot));
            }
            _ => return Ok((path.clone(), image)),
        }
    }
    let unmatched = stand_ins.iter().find(|stand_in| !stand_in.is_used);
    let missing = || match unmatched.zip(header) {
        Some((given, header)) if mapping_is_executable(snapshot, mapping) => {
            other_build(given.path, &given.image, header, snapshot)
        }
        _ => {
            let cause = format!("{} has it loaded, and it is not here", snapshot.origin.display());
            Error::new(&mapping.path, cause, "Name a copy of it after the core.")
        }
    };
    Err(refusal.unwrap_or_else(missing))
}

fn mapping_is_executable(snapshot: &Snapshot, mapping: &FileMapping) -> bool {
    let mut same_file = snapshot.files.iter().filter(|other| other.path == mapping.path);
    same_file.any(|other| other.addresses.contains(&snapshot.entry))
}

fn other_build(path: &Path, image: &[u8], header: &[u8], snapshot: &Snapshot) -> Error {
    let spell = |image| match build_id(image) {
        Some(id) => id.iter().map(|byte| format!("{byte:02x}")).collect(),
        None => "none".to_owned(),
    };
    let (origin, ours, theirs) = (snapshot.origin.display(), spell(image), spell(header));
    let cause = format!("it does not match {origin}: its build ID is {ours}, and {theirs} ran");
    Error::new(path, cause, "Name the very file that the process ran after the core.")
}

/// None unless the file's segments are mapped as a loader would map them.
fn place(snapshot: &Snapshot, first: &FileMapping, image: Bytes) -> Option<Module> {
    let lowest = loadable(&image).next()?;
    let base = lowest.p_vaddr(LE).wrapping_sub(lowest.p_offset(LE));
    let bias = first.addresses.start.wrapping_sub(base);
    let last = loadable(&image).filter(|segment| segment.p_filesz(LE) > 0).last()?;
    let address = last.p_vaddr(LE).wrapping_add(bias);
    let mapping = snapshot.files.iter().find(|file| file.addresses.contains(&address))?;
    let offset = mapping.offset.wrapping_add(address - mapping.addresses.start);
    let ends =
        loadable(&image).map(|segment| segment.p_vaddr(LE).wrapping_add(segment.p_memsz(LE)));
    let addresses = first.addresses.start..ends.max()?.wrapping_add(bias);
    (offset == last.p_offset(LE)).then_some(Module { image, bias, addresses, debug_file: None })
}
