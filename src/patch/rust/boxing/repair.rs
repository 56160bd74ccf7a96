//! Builds with one type's boxes until rustc accepts every use, and takes back the boxes that it cannot.

use super::code::{Code, function_of};
use super::diagnostics::{Diagnostic, diagnostics};
use super::patterns::{self, Mode, Pattern};
use super::probe::Probe;
use super::site::{Mends, Site};
use super::slots::{Kind, Slot, Target};
use super::{Boxed, bindings, options, variants};
use crate::input::Error;
use crate::patch::builder::Builder;
use crate::patch::study::{Cause, Obstacle};
use crate::patch::text::{Edit, FileId, Node, Origin, edited_files};

/// rustc checks types before borrows, and a library before its tests, so errors come in waves.
const MOST_BUILDS: usize = 40;

/// What one slot's box changes.
#[derive(Default)]
pub struct Uses<'a> {
    pub sites: Vec<Site<'a>>,
    pub patterns: Vec<Pattern<'a>>,
    /// The uses of names that a pattern inside a macro binds to a box.
    pub variables: Vec<Node<'a>>,
}

/// A site, and how far through its forms the builds have led.
struct Attempt<'a> {
    slot: Slot<'a>,
    site: Site<'a>,
    form: usize,
    /// What rustc said of the first form.
    first_error: Option<String>,
}

impl Attempt<'_> {
    fn edits(&self) -> &[Edit] {
        self.site.forms.get(self.form).map_or(&[], Vec::as_slice)
    }

    fn obstacle(&self, code: &Code) -> Option<Obstacle> {
        let place = self.site.anchor.place();
        if self.form >= self.site.forms.len() {
            let said = self.first_error.as_ref().map(|error| format!(", and rustc says: {error}"));
            let detail = format!(
                "this use needs `{}` unboxed{}",
                self.slot.name(),
                said.unwrap_or_default()
            );
            return Some(Cause::LastingUse.at(place).citing(detail));
        }
        let is_locked = !self.edits().is_empty() && !code.sources[place.file].is_editable;
        is_locked.then(|| Cause::NotEditable.at(place))
    }
}

pub fn repair<'a>(
    code: &Code<'a>,
    probe: &Probe<'a>,
    target: &mut Target<'a>,
    builder: &mut Builder,
) -> Result<Result<Boxed, Obstacle>, Error> {
    let (mut attempts, mut builds) = (Vec::new(), 0);
    while !target.slots.is_empty() {
        attempts = carried_over(attempts_for(code, probe, &target.slots), attempts);
        if attempts.iter().any(|attempt| attempt.obstacle(code).is_some()) {
            let obstacle = |slot: &Slot<'a>| {
                attempts.iter().filter(|own| own.slot == *slot).find_map(|own| own.obstacle(code))
            };
            if !target.box_whole_options(|slot| obstacle(slot).is_some()) {
                target.refuse(obstacle);
            }
            continue;
        }
        let declared = target.slots.iter().flat_map(Slot::edits);
        let edits: Vec<Edit> =
            declared.chain(attempts.iter().flat_map(|own| own.edits().to_vec())).collect();
        if target.slots[0].kind == Kind::Await {
            return Ok(Ok(target.boxed_by(edits)));
        }
        let files = edited_files(code.sources, &edits);
        let purpose = format!("with boxes in {}", target.item.field_text("name"));
        let built = builder.run(code.sources, &files, &purpose)?;
        let errors: Vec<_> =
            diagnostics(&built.output).into_iter().filter(|own| own.is_error).collect();
        // A failure that is not rustc's is left to the proof, which takes the whole type back.
        if built.is_success || errors.is_empty() {
            return Ok(Ok(target.boxed_by(edits)));
        }
        builds += 1;
        let mut blamed: Vec<(usize, &str)> = Vec::new();
        let mut stray = None;
        for error in &errors {
            let spot = error.locate(code.sources, &files, &edits);
            let own = spot.map(|spot| at_fault(code, &attempts, error, spot)).unwrap_or_default();
            stray = stray.or(own.is_empty().then_some(error));
            blamed.extend(own.into_iter().map(|at| (at, error.message)));
        }
        blamed.sort_by_key(|&(at, _)| at);
        blamed.dedup_by_key(|&mut (at, _)| at);
        // An error that is near no site may follow from one that is, so it counts only when alone.
        if builds == MOST_BUILDS || (blamed.is_empty() && !target.box_whole_options(|_| true)) {
            let error = stray.unwrap_or(&errors[0]);
            refuse_for(target, error, &built.output, builds == MOST_BUILDS);
        }
        for (at, message) in blamed {
            attempts[at].form += 1;
            attempts[at].first_error.get_or_insert_with(|| message.to_owned());
        }
    }
    Ok(Err(target.obstacle()))
}

/// Takes back the slots whose box the build's output names, or all of them if it names none.
fn refuse_for(target: &mut Target, error: &Diagnostic, output: &str, is_last_build: bool) {
    let is_named =
        |slot: &Slot| !is_last_build && output.contains(&format!("Box<{}", slot.payload.text()));
    let names_none = !target.slots.iter().any(is_named);
    let obstacle = Cause::LastingUse.nowhere().citing(format!("rustc says: {error}"));
    target.refuse(|slot| (names_none || is_named(slot)).then(|| obstacle.clone()));
}

fn uses_of<'a>(code: &Code<'a>, probe: &Probe<'a>, slot: &Slot<'a>) -> Uses<'a> {
    let mut uses = Uses::default();
    for name in probe.uses(code, slot) {
        match slot.kind {
            Kind::Variant(_, key) => variants::add_use(name, key, slot.option.is_some(), &mut uses),
            Kind::Option => options::add_use(name, &mut uses),
            Kind::Await => {}
        }
    }
    uses
}

pub fn changed_patterns<'a>(
    code: &Code<'a>,
    probe: &Probe<'a>,
    slot: &Slot<'a>,
) -> Vec<Pattern<'a>> {
    uses_of(code, probe, slot).patterns
}

fn attempts_for<'a>(code: &Code<'a>, probe: &Probe<'a>, slots: &[Slot<'a>]) -> Vec<Attempt<'a>> {
    let (mut sites, mut patterns, mut slot_of_pattern) = (Vec::new(), Vec::new(), Vec::new());
    for slot in slots {
        let uses = uses_of(code, probe, slot);
        let of_variables =
            uses.variables.iter().map(|&own| bindings::site(code, own, Mode::Unknown));
        sites.extend(uses.sites.into_iter().chain(of_variables).map(|site| (*slot, site)));
        slot_of_pattern.extend(uses.patterns.iter().map(|_| *slot));
        patterns.extend(uses.patterns);
    }
    let of_patterns = patterns::sites(code, &patterns).into_iter();
    sites.extend(of_patterns.map(|(pattern, site)| (slot_of_pattern[pattern], site)));
    let mut unique: Vec<(Slot, Site)> = Vec::new();
    for (slot, site) in sites {
        // Several alternatives of one pattern lead to the same sites.
        if !unique.iter().any(|(_, earlier)| *earlier == site) {
            unique.push((slot, site));
        }
    }
    let mut attempts: Vec<Attempt> = Vec::new();
    for (slot, site) in unique {
        match attempts.iter_mut().find(|earlier| earlier.site.shares_a_variable_with(&site)) {
            Some(earlier) => earlier.site = Site::handed_on(site.anchor),
            None => attempts.push(Attempt { slot, site, form: 0, first_error: None }),
        }
    }
    attempts
}

/// A site that is the same as before goes on from the form that it had reached.
fn carried_over<'a>(mut fresh: Vec<Attempt<'a>>, earlier: Vec<Attempt<'a>>) -> Vec<Attempt<'a>> {
    for old in earlier {
        if let Some(own) = fresh.iter_mut().find(|own| own.site == old.site) {
            (own.form, own.first_error) = (old.form, old.first_error);
        }
    }
    fresh
}

/// The positions of the attempts that wrote what an error points at, or else of the nearest ones in
/// its function that can mend it.
fn at_fault(
    code: &Code,
    attempts: &[Attempt],
    error: &Diagnostic,
    spot: (FileId, Origin),
) -> Vec<usize> {
    let such_that = |holds: &dyn Fn(&Attempt) -> bool| -> Vec<usize> {
        (0..attempts.len()).filter(|&at| holds(&attempts[at])).collect()
    };
    let (root, offset) = match (spot, code.root(spot.0)) {
        ((_, Origin::Edit(edit)), _) => return such_that(&|own| own.edits().contains(edit)),
        ((_, Origin::Source(offset)), Some(root)) => (root, offset),
        _ => return Vec::new(),
    };
    let node = root.tree.node_at(offset);
    let function = function_of(node);
    let mut around = [node].into_iter().chain(node.ancestors()).take_while(|&own| own != function);
    let nearest = around.find_map(|outer| {
        let can_mend = |own: &Attempt| match own.site.mends {
            Mends::Types => !error.is_about_a_move || own.site.anchor == node,
            Mends::Moves => error.is_about_a_move && own.form + 1 < own.site.forms.len(),
            Mends::Both => true,
        };
        let is_inside = |own: &Attempt| {
            own.site.anchor.tree.file == spot.0
                && outer.span().contains(&own.site.anchor.span().start)
        };
        let near = such_that(&|own| is_inside(own) && can_mend(own));
        let has_more = |&&at: &&usize| attempts[at].form + 1 < attempts[at].site.forms.len();
        let hopeful: Vec<usize> = near.iter().filter(has_more).copied().collect();
        [hopeful, near].into_iter().find(|found| !found.is_empty())
    });
    nearest.unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::patch::by_name::parse_all;
    use crate::patch::rust::boxing::slots::Key;
    use crate::patch::text::{FileKind, Grammar, Sources};

    /// The body of a function after `E::V` has got a box, with the first form of each site.
    fn first_forms(body: &str) -> String {
        let folder = tempfile::tempdir().unwrap();
        let text = format!("enum E {{ V(Big), W }}\nfn f(e: E) {{ {body} }}");
        std::fs::write(folder.path().join("a.rs"), text).unwrap();
        let sources = Sources::read(folder.path()).unwrap();
        let trees = parse_all(&sources, FileKind::Rust, Grammar::Rust);
        let code = Code::new(&sources, &trees);
        let payload = code.words("Big").next().unwrap();
        let declaration = payload.enclosing(&["enum_variant"]).unwrap();
        let kind = Kind::Variant(0, Key::Position { at: 0, of: 1 });
        let slot = Slot { member: 0, kind, declaration, payload, option: None };
        let attempts = attempts_for(&code, &Probe::default(), &[slot]);
        let edits =
            slot.edits().into_iter().chain(attempts.iter().flat_map(|own| own.edits().to_vec()));
        let edited = edited_files(&sources, &Vec::from_iter(edits)).into_values().next().unwrap();
        let words =
            String::from_utf8(edited).unwrap().split_whitespace().collect::<Vec<_>>().join(" ");
        let body = words.strip_prefix("enum E { V(Box<Big>), W } fn f(e: E) { ").unwrap();
        body.strip_suffix(" }").unwrap().to_owned()
    }

    #[test]
    fn each_use_of_a_variant_keeps_its_meaning() {
        for (before, after) in [
            ("g(E::V(make()));", "g(E::V(Box::new(make())));"),
            ("all.map(E::V);", "all.map(|value| E::V(Box::new(value)));"),
            (
                "if let E::V(big) = &e { big.n; g(big); }",
                "if let E::V(big) = &e { big.n; g(big.as_ref()); }",
            ),
            ("if let E::V(big) = e { g(E::V(big)); }", "if let E::V(big) = e { g(E::V(big)); }"),
            (
                "match &e { E::V(Big { n }) => g(n), _ => {} }",
                "match &e { E::V(boxed) => { let Big { n } = boxed.as_ref(); g(n) } _ => {} }",
            ),
            (
                "matches!(&e, E::V(Big { n }) if *n > 1);",
                "matches!(&e, E::V(boxed) if matches!(&**boxed, Big { n } if *n > 1));",
            ),
        ] {
            assert_eq!(first_forms(before), after);
        }
    }
}
