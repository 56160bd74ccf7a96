//! How often each rule held against a real compiler.

use super::page::plain;
use super::{Kind, Page, Table, Tone};
use crate::phrases::{bytes_and_bits, counted, number, vtable_verdicts};
use crate::report::Terminal;
use crate::schema::{Conformance, Reproducer};

pub fn conformance(tally: &Conformance, terminal: Terminal) -> Page {
    let mut page = Page::new(terminal);
    let Conformance { compiler, target, seed, .. } = tally;
    let (types, languages) = (counted(tally.types, "type"), tally.languages.join(" and "));
    page.heading(format!("{compiler}: {target}, seed {seed}, {types} in {languages}"));
    page.gap();
    let mut table =
        Table::new([("rule", Kind::Word), ("exercised", Kind::Number), ("held", Kind::Number)]);
    for row in &tally.rules {
        let tone = if row.held < row.exercised { Tone::Bad } else { Tone::Plain };
        table.row([tone.of(row.rule), plain(number(row.exercised)), tone.of(number(row.held))]);
    }
    page.table(table);
    tally.reproducers.iter().for_each(|found| reproducer(&mut page, found));
    page.gap();
    if tally.hierarchies > 0 {
        let verdicts = vtable_verdicts(&tally.vtables);
        page.line(format!("Classes with vtables, in random hierarchies: {verdicts}."));
    }
    if tally.disagreed == 0 {
        page.say(Tone::Good, format!("The compiler and the rules agree on {types}."));
    } else {
        let others = format!("{} more hold one of those", number(tally.not_judged));
        let types = counted(tally.disagreed, "type");
        page.say(Tone::Bad, format!("They disagree on {types}; {others}, and were not judged."));
    }
    page
}

fn reproducer(page: &mut Page, found: &Reproducer) {
    page.gap();
    page.say(Tone::Bad, format!("A disagreement, shrunk to {}:", found.file));
    let indented = |line: &str| vec![plain(format!("    {line}"))];
    page.verbatim(found.source.lines().map(indented).collect());
    let mut table =
        Table::new([("", Kind::Word), ("rules", Kind::Number), ("compiler", Kind::Number)]);
    for measurement in &found.layout {
        let tone = if measurement.agrees() { Tone::Plain } else { Tone::Bad };
        let [predicted, actual] = [measurement.predicted_bits, measurement.actual_bits]
            .map(|bits| bits.map_or("missing".to_owned(), bytes_and_bits));
        table.row([tone.of(&measurement.subject), tone.of(predicted), tone.of(actual)]);
    }
    page.table(table);
    found.vtable_difference.iter().for_each(|said| page.say(Tone::Bad, said));
    page.gap();
    page.line("To see it again:");
    page.verbatim(found.commands.iter().map(|command| indented(command)).collect());
}
