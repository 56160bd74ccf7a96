//! Finds the headers that a program's plugins are built with. Their types are the program's interface.

use foldhash::HashSet;

use super::targets::Targets;
use crate::patch::c::facts::{Key, Note, notes_of};
use crate::patch::c::project::{Project, key_of};
use crate::patch::study::{Cause, Rule};
use crate::patch::text::{FileId, Sources, trivia};

pub struct Plugins {
    /// The sources of the plugins, with all that they include. It is `None` if none was found.
    files: Option<HashSet<Key>>,
    /// The source file of each unit.
    main_files: HashSet<Key>,
    /// The program loads no library, or the source of a plugin was found.
    pub are_known: bool,
    sources: Vec<FileId>,
}

impl Plugins {
    /// A plugin's source is no part of the binary, and has a name that the binary looks up.
    pub fn find(project: &Project, sources: &Sources) -> Self {
        let units = || project.units.iter().filter(|unit| unit.is_in_binary);
        let notes = || units().flat_map(|unit| &unit.notes);
        let names: HashSet<&str> = notes_of!(notes(), Note::LooksUp).map(String::as_str).collect();
        let in_binary: HashSet<Key> =
            units().flat_map(|unit| &unit.files).map(|file| file.key).collect();
        let is_plugin = |&file: &FileId| {
            let source = &sources[file];
            source.kind.is_compiled()
                && !names.is_empty()
                && !in_binary.contains(&key_of(sources, file))
                && trivia::words(&String::from_utf8_lossy(&source.text))
                    .any(|word| names.contains(word))
        };
        let plugins: Vec<FileId> = sources.ids().filter(is_plugin).collect();
        let files = plugins.iter().flat_map(|&plugin| project.includes.below(plugin));
        let may_load = notes().any(|note| matches!(note, Note::LoadsLibraries))
            || units().any(|unit| unit.error.is_some());
        Self {
            files: (!plugins.is_empty()).then(|| files.map(|file| key_of(sources, file)).collect()),
            main_files: project.units.iter().map(|unit| unit.main_file).collect(),
            are_known: !may_load || !plugins.is_empty(),
            sources: plugins,
        }
    }

    pub fn include(&self, file: Key) -> bool {
        self.files.as_ref().is_some_and(|files| files.contains(&file))
    }

    /// Where no plugin's source was found, a plugin may include any header.
    pub fn may_include(&self, file: Key) -> bool {
        self.include(file) || (self.files.is_none() && !self.main_files.contains(&file))
    }

    pub(super) fn restrict(&self, targets: &mut Targets) {
        let (project, sources) = (targets.project, targets.sources);
        let seen: Vec<_> =
            self.sources.iter().map(|&plugin| (plugin, project.includes.below(plugin))).collect();
        for declared in targets.declared().filter(|declared| !declared.wanted.is_named) {
            if let Some((plugin, _)) =
                seen.iter().find(|(_, files)| files.contains(&declared.study.body.file))
            {
                let obstacle = Cause::Public
                    .nowhere()
                    .citing(format!("the plugin {} includes its header", sources[*plugin].name));
                declared.study.restrict(Rule::Frozen, obstacle);
            }
        }
    }
}
