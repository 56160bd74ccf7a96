//! Groups what `diff` and `check` found by its cause, for the formats that people read.

use foldhash::{HashMap, HashSet};

use crate::schema::{Change, SourceEntry, Violation};

/// What is said about one type, and about the holders that changed only because of it.
pub struct Group<'a, T> {
    /// Never empty. Where nothing is said about the cause itself, its first holder stands here.
    pub own: Vec<&'a T>,
    pub holders: Vec<&'a T>,
}

pub trait Finding {
    /// The type's present name, and its source.
    fn subject(&self) -> (Option<&str>, Option<&SourceEntry>);
    fn causes(&self) -> &[String];
}

impl Finding for Change {
    fn subject(&self) -> (Option<&str>, Option<&SourceEntry>) {
        (Some(&self.name), self.source.as_ref())
    }

    fn causes(&self) -> &[String] {
        &self.caused_by
    }
}

impl Finding for Violation {
    fn subject(&self) -> (Option<&str>, Option<&SourceEntry>) {
        (self.renamed_to.as_deref().or(self.name.as_deref()), self.source.as_ref())
    }

    fn causes(&self) -> &[String] {
        &self.caused_by
    }
}

/// Makes one group for each finding that no other type caused, in the order given. With `merges`,
/// all the findings about one type share a group.
pub fn by_cause<'a, T: Finding>(findings: &[&'a T], merges: bool) -> Vec<Group<'a, T>> {
    let own = findings.iter().filter(|finding| finding.causes().is_empty());
    let with_own: HashSet<&str> = own.filter_map(|finding| finding.subject().0).collect();
    let mut groups: Vec<Group<T>> = Vec::new();
    let (mut by_name, mut holders) = (HashMap::<&str, usize>::default(), Vec::new());
    for &finding in findings {
        let causes = || finding.causes().iter().map(String::as_str);
        let cause = causes().find(|cause| with_own.contains(cause)).or(causes().next());
        let name = cause.or(finding.subject().0);
        let known = name.and_then(|name| by_name.get(name).copied());
        match (cause, known) {
            (Some(cause), _) if known.is_some() || with_own.contains(cause) => {
                holders.push((cause, finding));
            }
            (None, Some(at)) if merges && groups[at].own[0].subject() == finding.subject() => {
                groups[at].own.push(finding);
            }
            _ => {
                by_name.extend(name.filter(|_| known.is_none()).map(|name| (name, groups.len())));
                groups.push(Group { own: vec![finding], holders: Vec::new() });
            }
        }
    }
    for (cause, holder) in holders {
        groups[by_name[cause]].holders.push(holder);
    }
    groups
}
