//! Finds the macros that only discard their argument, as `#define UNUSED(x) (void)(x)` does.

use std::collections::BTreeSet;

use foldhash::HashMap;

use crate::patch::text::{FileId, Sources, trivia};

/// For each macro, the file of each definition, and whether that definition discards.
pub struct Discards(HashMap<String, Vec<(FileId, bool)>>);

impl Discards {
    pub fn find(sources: &Sources) -> Self {
        let mut definitions: HashMap<String, Vec<_>> = HashMap::default();
        for file in sources.ids().filter(|&file| sources[file].kind.is_c_family()) {
            let text = &sources[file].text;
            for start in memchr::memmem::find_iter(text, "define") {
                let line = String::from_utf8_lossy(&text[start..trivia::line_end(text, start)]);
                let words: Vec<&str> = trivia::words(&line).take(6).collect();
                let ["define", name, ref rest @ ..] = words[..] else { continue };
                let discards = matches!(rest, [given, "void", used] if given == used)
                    && !line.contains(['*', '\\']);
                definitions.entry(name.to_owned()).or_default().push((file, discards));
            }
        }
        Self(definitions)
    }

    /// Whether the files `in_sight` define this macro, and every such definition discards.
    pub fn has(&self, name: &str, in_sight: &BTreeSet<FileId>) -> bool {
        let definitions = self.0.get(name).into_iter().flatten();
        let mut seen = definitions.filter(|(file, _)| in_sight.contains(file)).peekable();
        seen.peek().is_some() && seen.all(|&(_, discards)| discards)
    }
}
