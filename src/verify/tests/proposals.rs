//! What the search proposes, and in which order. The verdict shows only the proposal that won.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::recorded::{judged, named, path};
use crate::abi;
use crate::verify::difference::first_difference;
use crate::verify::guesses::guess;
use crate::verify::hypotheses::hypotheses;
use crate::verify::random::Random;
use crate::verify::trial::Trial;
use crate::verify::{HiddenFact, Verified};

/// Unnamed bit-fields are spelled `SIZE:WIDTH`.
fn spelled(fact: &HiddenFact) -> String {
    let HiddenFact::UnnamedBits { before, fields } = fact else { return format!("{fact:?}") };
    let fields = fields.iter().map(|field| format!(" {}:{}", field.type_bytes, field.width));
    format!("before {before}{}", fields.collect::<String>())
}

/// For each type that needs a hidden fact: its first difference, and the hypotheses with their costs.
fn proposals(verified: &Verified) -> String {
    let (trial, program, mut text) = (Trial::new(verified), &verified.program, String::new());
    let mut ids: Vec<_> = program.ids().collect();
    ids.sort_by_key(|&id| &program[id].name);
    for id in ids {
        let (record, declaration) = (&program[id], &program[id].declaration);
        let plain = abi::lay_out(declaration, verified.target, verified).unwrap();
        let Some(difference) = first_difference(record, declaration, &plain) else { continue };
        writeln!(text, "{}: {} for {}", record.name, difference.actual, difference.predicted)
            .unwrap();
        for hypothesis in hypotheses(&trial, id, declaration, &plain, difference) {
            for (about, fact) in hypothesis {
                let about = &program[about];
                write!(text, "  {} {} ({})", about.name, spelled(&fact), fact.cost(about)).unwrap();
            }
            text.push('\n');
        }
    }
    text
}

/// The file records padscan's own choices, and no layout. `PADSCAN_BLESS=1` rewrites it.
#[test]
fn the_hypotheses_are_as_recorded() {
    let objects =
        ["hidden", "itanium", "microsoft", "mingw", "stacked-itanium", "stacked-microsoft"];
    let section = |name| format!("# {name}.o\n{}", proposals(&judged(&format!("{name}.o"))));
    let found = objects.map(section).join("\n");
    if std::env::var_os("PADSCAN_BLESS").is_some() {
        std::fs::write(path("hypotheses.txt"), &found).unwrap();
    }
    let recorded = std::fs::read_to_string(path("hypotheses.txt")).unwrap();
    for (found, recorded) in found.lines().zip(recorded.lines()) {
        assert_eq!(found, recorded);
    }
    assert_eq!(found.lines().count(), recorded.lines().count());
}

#[test]
fn a_guess_is_something_that_the_source_could_say() {
    for (object, name, expected) in [
        ("hidden.o", "Plain", "Aligned MemberPacked Pack Packed UnnamedBits"),
        ("itanium.o", "Empty", "NonPod Pack Packed UnnamedBits"),
        ("itanium.o", "Unproven", "Aligned MemberPacked Pack Packed Pod UnnamedBits"),
        ("itanium.o", "Head", "MemberPacked NoUniqueAddress NonPod Pack Packed UnnamedBits"),
        ("microsoft.o", "Reserved", "Aligned EmptyBases Pack UnnamedBits"),
        ("microsoft.o", "Displaced", "Aligned EmptyBases MemberAligned Pack UnnamedBits Vtordisp"),
    ] {
        let (verified, mut random) = (judged(object), Random::default());
        let (trial, id) = (Trial::new(&verified), named(&verified, name));
        let kind = |fact| format!("{fact:?}").chars().take_while(|c| c.is_alphabetic()).collect();
        let kinds: BTreeSet<String> =
            (0..1000).filter_map(|_| guess(&mut random, &trial, id)).map(kind).collect();
        assert_eq!(Vec::from_iter(kinds).join(" "), expected, "{name}");
    }
}
