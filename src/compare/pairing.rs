//! Decides which old type is which new one.

use std::collections::BTreeMap;

use crate::model::names;
use crate::schema::TypeEntry;

/// At least one side is there.
pub type Pair<'a> = (Option<&'a TypeEntry>, Option<&'a TypeEntry>);

/// `is_same` says that two entries have one layout. `is_mixed`: two compilers spelled the names.
pub fn pairs<'a>(
    old: &'a [TypeEntry],
    new: &'a [TypeEntry],
    is_mixed: bool,
    is_same: impl Fn(&TypeEntry, &TypeEntry) -> bool,
) -> Vec<Pair<'a>> {
    let has_several_targets =
        [old, new].iter().any(|side| side.iter().any(|it| it.target != side[0].target));
    let key = |entry: &'a TypeEntry, name: String| {
        (name, if has_several_targets { entry.target.as_str() } else { "" })
    };
    let file_name =
        |entry: &'a TypeEntry| entry.source.as_ref().and_then(|it| it.file.rsplit('/').next());
    let line = |entry: &TypeEntry| entry.source.as_ref().map(|it| it.line);
    let by_name = |entry| key(entry, names::canonical(&entry.name));

    let mut pairing =
        Pairing { old: old.iter().collect(), new: new.iter().collect(), paired: Vec::new() };
    // C lets several types have one name, so the surest matches go first.
    pairing.pair(by_name, |a, b| file_name(a) == file_name(b) && is_same(a, b));
    pairing.pair(by_name, |a, b| file_name(a) == file_name(b));
    pairing.pair(by_name, &is_same);
    pairing.pair(by_name, |_, _| true);
    if is_mixed {
        // Compilers write a template's values differently: `(Colour)1`, `Colour::red`.
        let by_template =
            |entry| key(entry, names::without_arguments(&names::canonical(&entry.name)));
        pairing.pair(by_template, |a, b| {
            (file_name(a), line(a)) == (file_name(b), line(b)) && is_same(a, b)
        });
    }
    let Pairing { old, new, mut paired } = pairing;
    paired.extend(
        old.into_iter()
            .map(|it| (Some(it), None))
            .chain(new.into_iter().map(|it| (None, Some(it)))),
    );
    paired
}

struct Pairing<'a> {
    old: Vec<&'a TypeEntry>,
    new: Vec<&'a TypeEntry>,
    paired: Vec<Pair<'a>>,
}

impl<'a> Pairing<'a> {
    fn pair<K: Ord>(
        &mut self,
        key: impl Fn(&'a TypeEntry) -> K,
        fits: impl Fn(&'a TypeEntry, &'a TypeEntry) -> bool,
    ) {
        let mut waiting: BTreeMap<K, Vec<&TypeEntry>> = BTreeMap::new();
        self.old.drain(..).for_each(|old| waiting.entry(key(old)).or_default().push(old));
        self.new.retain(|&new| {
            let Some(candidates) = waiting.get_mut(&key(new)) else { return true };
            let found = candidates.iter().position(|&old| fits(old, new));
            self.paired.extend(found.map(|at| (Some(candidates.remove(at)), Some(new))));
            found.is_none()
        });
        self.old.extend(waiting.into_values().flatten());
    }
}
