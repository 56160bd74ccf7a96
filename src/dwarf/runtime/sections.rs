//! Loads one module's DWARF sections, with those of its dwz file and its split units.

use std::path::{Path, PathBuf};

use gimli::{DwarfPackageSections, DwarfSections, EndianSlice, LittleEndian, SectionId};

use crate::input::{self, Bytes, DebugInfo, Error, Input, Options, SplitUnit};

pub type Reader<'d> = EndianSlice<'d, LittleEndian>;

pub struct Sections {
    /// The position of its module in the process.
    pub module: usize,
    /// The file that holds the debug info, and so the full symbol table.
    pub path: PathBuf,
    pub file: Bytes,
    pub own: DwarfSections<Bytes>,
    pub supplement: Option<DwarfSections<Bytes>>,
    pub package: Option<DwarfPackageSections<Bytes>>,
    /// Each `.dwo` file, with the ID of its skeleton unit.
    pub split: Vec<(gimli::DwoId, DwarfSections<Bytes>)>,
}

pub fn reader(bytes: &Bytes) -> Reader<'_> {
    EndianSlice::new(bytes, LittleEndian)
}

pub fn text(bytes: Reader) -> String {
    bytes.to_string_lossy().into_owned()
}

/// Gives gimli the sections of one file. `name` is how that file names them.
fn loader(
    path: &Path,
    name: fn(SectionId) -> Option<&'static str>,
) -> Result<impl FnMut(SectionId) -> Result<Bytes, Error>, Error> {
    use SectionId::{DebugAranges, DebugMacinfo, DebugMacro, DebugNames};
    let file = Bytes::map(path)?;
    Ok(move |id| match (id, name(id)) {
        (DebugAranges | DebugMacinfo | DebugMacro | DebugNames, _) | (_, None) => {
            Ok(Bytes::default())
        }
        (_, Some(name)) => input::section(path, &file, name),
    })
}

impl Sections {
    pub fn load(module: usize, input: &Input, options: &Options) -> Result<Self, Error> {
        let plain = |path| DwarfSections::load(loader(path, |id| Some(id.name()))?);
        let path = input.debug_file.as_ref().unwrap_or(&input.path);
        let supplement = match &input.debug {
            DebugInfo::Dwarf { supplement: Some(file), .. } if file.path.is_file() => {
                Some(plain(&file.path)?)
            }
            _ => None,
        };
        let mut sections = Self {
            module,
            path: path.clone(),
            file: Bytes::map(path)?,
            own: plain(path)?,
            supplement,
            package: None,
            split: Vec::new(),
        };
        sections.load_split(input, options)?;
        Ok(sections)
    }

    fn load_split(&mut self, input: &Input, options: &Options) -> Result<(), Error> {
        let skeletons = self.skeletons();
        if skeletons.is_empty() {
            return Ok(());
        }
        if let Some(package) = input::find_package(input, options)? {
            let sections = loader(&package.path, SectionId::dwo_name)?;
            let load = DwarfPackageSections::load(with_gimli_errors(sections));
            self.package = Some(load.map_err(|error| Error::damaged(&package.path, error))?);
            return Ok(());
        }
        for unit in skeletons {
            let places = input::split_candidates(&unit, input, options);
            if let Some((id, path)) = unit.id.zip(places.iter().find(|place| place.is_file())) {
                let sections = DwarfSections::load(loader(path, SectionId::dwo_name)?)?;
                self.split.push((gimli::DwoId(id), sections));
            }
        }
        Ok(())
    }

    fn skeletons(&self) -> Vec<SplitUnit> {
        let dwarf = self.own.borrow(reader);
        let skeleton = |header| {
            let unit = dwarf.unit(header).ok()?;
            let name = dwarf.attr_string(&unit, unit.dwo_name().ok()??).ok()?;
            Some(SplitUnit {
                name: text(name).into(),
                build_folder: unit.comp_dir.map(text).unwrap_or_default().into(),
                id: Some(unit.dwo_id?.0),
            })
        };
        dwarf.units().map_while(Result::ok).filter_map(skeleton).collect()
    }
}

/// gimli's loader of packages wants an error type that its own errors convert to.
fn with_gimli_errors(
    mut load: impl FnMut(SectionId) -> Result<Bytes, Error>,
) -> impl FnMut(SectionId) -> Result<Bytes, Box<dyn std::error::Error>> {
    move |id| Ok(load(id)?)
}
