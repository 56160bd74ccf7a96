//! How often each rule held against a real compiler.

use super::page::plain;
use super::{Kind, Page, Table, Tone};
use crate::conform::{Reproducer, Tally};
use crate::report::Terminal;
use crate::report::phrases::{bytes_and_bits, counted, number};

pub fn conformance(tally: &Tally, terminal: Terminal) -> Page {
    let mut page = Page::new(terminal);
    page.say(
        Tone::Title,
        format!(
            "{}: {}, seed {}, {} in {}",
            tally.compiler,
            tally.target,
            tally.seed,
            counted(tally.types, "type"),
            tally.languages.join(" and ")
        ),
    );
    page.gap();
    let mut table =
        Table::new([("rule", Kind::Word), ("exercised", Kind::Number), ("held", Kind::Number)]);
    for row in &tally.rules {
        let tone = if row.held < row.exercised { Tone::Bad } else { Tone::Plain };
        table.rows.push(vec![
            tone.of(row.rule),
            plain(number(row.exercised)),
            tone.of(number(row.held)),
        ]);
    }
    page.table(table);
    tally.reproducers.iter().for_each(|it| reproducer(&mut page, it));
    page.gap();
    match tally.disagreed {
        0 => page.say(
            Tone::Good,
            format!("The compiler and the rules agree on {}.", counted(tally.types, "type")),
        ),
        count => page.say(
            Tone::Bad,
            format!(
                "They disagree on {}; {} more hold one of those, and were not judged.",
                counted(count, "type"),
                number(tally.not_judged)
            ),
        ),
    }
    page
}

fn reproducer(page: &mut Page, it: &Reproducer) {
    page.gap();
    page.say(Tone::Bad, format!("A disagreement, shrunk to {}:", it.file));
    page.verbatim(it.source.lines().map(|line| vec![plain(format!("    {line}"))]).collect());
    let mut table =
        Table::new([("", Kind::Word), ("rules", Kind::Number), ("compiler", Kind::Number)]);
    for fact in &it.layout {
        let tone =
            if Some(fact.predicted_bits) == fact.actual_bits { Tone::Plain } else { Tone::Bad };
        let actual = fact.actual_bits.map_or("missing".to_owned(), bytes_and_bits);
        table.rows.push(vec![
            tone.of(&fact.subject),
            tone.of(bytes_and_bits(fact.predicted_bits)),
            tone.of(actual),
        ]);
    }
    page.table(table);
    page.gap();
    page.line("To see it again:");
    page.verbatim(
        it.commands.iter().map(|command| vec![plain(format!("    {command}"))]).collect(),
    );
}
