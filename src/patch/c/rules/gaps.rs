//! Finds the code that libclang did not analyse.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::targets::Targets;
use crate::patch::c::facts::{Extent, Key, Linked, Site};
use crate::patch::c::project::{Project, key_of};
use crate::patch::c::punctuation::{Token, directive_words, tokens};
use crate::patch::text::{FileId, FileKind, Place, Sources, Span};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum GapKind {
    /// Every unit left it out, by an `#if`.
    Disabled,
    /// A file that no unit includes, that does not parse, or that a source is generated from.
    Unparsed,
    Assembly,
}

pub struct Gap {
    pub file: FileId,
    pub span: Span,
    pub kind: GapKind,
}

pub fn find(project: &Project, linked: &Linked, sources: &Sources) -> Vec<Gap> {
    let analysed = || linked.units.iter().filter(|unit| unit.error.is_none());
    let read: HashSet<Key> = analysed().flat_map(|unit| &unit.files).map(|file| file.key).collect();
    let whole = |file: FileId| {
        let source = &sources[file];
        let kind =
            if source.kind == FileKind::Assembly { GapKind::Assembly } else { GapKind::Unparsed };
        let matters = kind == GapKind::Assembly || project.concerned.contains(&file);
        let is_gap = matters && !read.contains(&key_of(sources, file));
        is_gap.then_some(Gap { file, span: 0..source.text.len(), kind })
    };
    let gap = |extent: Extent, kind| {
        let file = project.file(extent.start.file)?;
        sources[file].text.get(extent.span()).map(|_| Gap { file, span: extent.span(), kind })
    };
    let compiled: HashSet<Site> = analysed().flat_map(|unit| &unit.compiled).copied().collect();
    let compiled: BTreeSet<Site> = compiled.into_iter().collect();
    let is_compiled = |extent: &Extent| {
        compiled.range(extent.start..).next().is_some_and(|&site| extent.contains(site))
    };
    let skipped: BTreeSet<Extent> = analysed().flat_map(|unit| &unit.skipped).copied().collect();
    let disabled = skipped.into_iter().filter(|extent| !is_compiled(extent));
    let disabled = disabled.filter_map(|extent| gap(extent, GapKind::Disabled));
    let assembly: BTreeSet<Extent> = analysed().flat_map(|unit| &unit.assembly).copied().collect();
    let assembly = assembly.into_iter().filter_map(|extent| gap(extent, GapKind::Assembly));
    let disabled =
        disabled.filter(|gap| !is_never_compiled(&sources[gap.file].text, gap.span.clone()));
    sources.ids().filter_map(whole).chain(disabled).chain(assembly).collect()
}

/// `#if 0` makes a comment.
fn is_never_compiled(text: &[u8], span: Span) -> bool {
    let mut directives = tokens(text, span).filter(|token| token.first == b'#');
    let is_off = |first: Token| {
        let words = tokens(text, first.span.start + 1..first.span.end);
        words.map(|word| &text[word.span]).eq([&b"if"[..], b"0"])
    };
    directives.next().is_some_and(is_off)
        && directives.all(|directive| directive_words(text, &directive)[0] != "elif")
}

/// A unit of the binary that could not be analysed may do anything with the types that it sees.
pub fn doubt_unparsed_units(targets: &mut Targets) {
    let (project, sources) = (targets.project, targets.sources);
    let mut errors: HashMap<FileId, Vec<(Place, String)>> = HashMap::default();
    for unit in project.units.iter().filter(|unit| unit.is_in_binary) {
        let Some(((site, message), main)) = unit.error.as_ref().zip(project.file(unit.main_file))
        else {
            continue;
        };
        let place = project.place(sources, *site).unwrap_or(Place { file: main, offset: 0 });
        let reason = format!(
            "{} could not be analysed ({message}); give its flags in a compile_commands.json or with --cc",
            sources[main].name
        );
        let mut seen = project.includes.below(main);
        seen.extend(unit.files.iter().filter_map(|file| project.file(file.key)));
        seen.into_iter()
            .for_each(|file| errors.entry(file).or_default().push((place, reason.clone())));
    }
    for declared in targets.declared() {
        let study = &mut declared.study;
        for (place, reason) in errors.get(&study.body.file).into_iter().flatten() {
            study.doubt(*place, reason);
        }
        if !declared.is_analysed && study.doubts.is_empty() {
            study.doubt(study.body.place(study.body.head.start), project.why_unseen());
        }
        // This doubt is a truer reason than any obstacle that was read from the text alone.
        if !declared.is_analysed && !declared.wanted.is_named {
            study.refuse_if_unproven();
        }
    }
}
