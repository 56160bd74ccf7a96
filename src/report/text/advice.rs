//! What to change in a type, and `suggest`, which adds the declaration to paste.

use foldhash::HashSet;

use super::page::{Cell, plain};
use super::{Page, Tone, fit, heading};
use crate::query::{Findings, Listed, Tier};
use crate::report::phrases::{self, counted, number, place, resized, sentence, some_of};
use crate::schema::{Advice, Fix, Resized, Rewrite, TypeEntry};

/// Types that `suggest` prints when none is named.
const TYPES: usize = 10;
/// Unless the type is named, a longer declaration shows only the lines around its moves.
const LONG_DECLARATION: usize = 24;

pub fn suggest(page: &mut Page, findings: &Findings) {
    let (query, summary) = (findings.query, &findings.head.summary);
    let is_named = !query.types.is_empty();
    if is_named {
        heading::notes(page, &findings.head.inputs)
    } else {
        heading::heading(page, &findings.head)
    }
    let has_edit = |listed: &&Listed| listed.tier <= Tier::HasFix;
    let names_few = is_named && findings.listed.len() <= TYPES.max(query.types.len());
    let wanted: Vec<Listed> = findings
        .listed
        .iter()
        .filter(|listed| names_few || (has_edit(listed) && !listed.is_repeat))
        .copied()
        .collect();
    let (shown, rest) =
        wanted.split_at(query.top.unwrap_or(TYPES.max(query.types.len())).min(wanted.len()));
    for entry in findings.describe_all(shown) {
        page.gap();
        page.say(
            Tone::Title,
            format!("{} {}   {}", entry.kind, page.name(&entry.name, 10), place(&entry.source))
                .trim_end(),
        );
        edits(page, &entry, names_few || query.all);
    }
    page.gap();
    if wanted.is_empty() {
        page.say(
            Tone::Good,
            format!("Nothing to suggest for {}.", counted(summary.examined, "type")),
        );
    } else if !rest.is_empty() {
        page.say(Tone::Faint, format!("… and {} more (--top N lists more)", number(rest.len())));
    }
    if !names_few && let Some(not_searched) = phrases::not_searched(summary) {
        page.line(sentence(&not_searched));
    }
}

pub fn edits(page: &mut Page, entry: &TypeEntry, is_in_full: bool) {
    if let Some(advice) = &entry.advice {
        reordering(page, entry, advice, is_in_full);
    } else if let Some(reason) = entry.no_advice
        && !entry.kind.is_layered()
    {
        page.say(Tone::Faint, sentence(phrases::no_advice(reason)));
    }
    entry.fixes.iter().for_each(|fix| other_fix(page, entry, fix));
}

fn reordering(page: &mut Page, entry: &TypeEntry, advice: &Advice, is_in_full: bool) {
    let lines = if advice.cache_lines_saved > 0 {
        format!(", {} fewer", counted(advice.cache_lines_saved, "cache line"))
    } else {
        String::new()
    };
    let proof = if advice.optimal { "the least possible" } else { "the least found" };
    let edit = sentence(&phrases::edit(advice, usize::MAX));
    page.say(
        Tone::Good,
        format!(
            "{}: {} → {} bytes{lines} ({proof}).",
            edit.trim_end_matches('.'),
            entry.size,
            advice.size
        ),
    );
    if let Some(rewrite) = &advice.declaration {
        page.verbatim(side_by_side(rewrite, advice, page.terminal.width, is_in_full));
    }
    if let Some(one) = &advice.one_move {
        page.line(format!("  With one move, {}: {} bytes.", phrases::step(&one.step), one.size));
    }
    if advice.other_instances > 0 {
        page.line(format!(
            "  The edit reaches {} of this template, and makes none larger.",
            counted(advice.other_instances, "other instance")
        ));
    }
    if advice.total_bytes > entry.size - advice.size {
        page.line(format!(
            "  It saves {} in all, over the objects in globals or in --counts.",
            counted(advice.total_bytes, "byte")
        ));
    }
    consequences(
        page,
        &advice.knock_on,
        &advice.targets,
        &phrases::assumptions(&advice.assumes, 4),
    );
    advice.risks.iter().for_each(|risk| page.say(Tone::Faint, format!("  Risk: {}.", risk.detail)));
}

fn other_fix(page: &mut Page, entry: &TypeEntry, fix: &Fix) {
    let sizes = if fix.size == entry.size {
        String::new()
    } else {
        format!(": {} → {} bytes", entry.size, fix.size)
    };
    let lead = if entry.advice.is_some() { "or " } else { "" };
    page.say(Tone::Good, sentence(&format!("{lead}{}{sizes}", fix.detail)));
    consequences(page, &fix.knock_on, &fix.targets, &phrases::assumptions(&fix.assumes, 4));
}

fn consequences(page: &mut Page, knock_on: &[Resized], targets: &[Resized], assumed: &str) {
    let short = |holder: &Resized| {
        resized(&Resized { name: page.name(&holder.name, 40), ..holder.clone() })
    };
    let (others, targets) =
        (some_of(knock_on.iter().map(short), 6), some_of(targets.iter().map(resized), usize::MAX));
    for (label, said) in [
        ("Types that hold it", others.as_str()),
        ("On other targets", &targets),
        ("This assumes", assumed),
    ] {
        if !said.is_empty() {
            page.line(format!("  {label}: {said}."));
        }
    }
}

/// Where the two do not fit, the advised declaration stands alone.
fn side_by_side(
    rewrite: &Rewrite,
    advice: &Advice,
    width: Option<usize>,
    is_in_full: bool,
) -> Vec<Vec<Cell>> {
    let moved: HashSet<&str> = advice.moves.iter().map(|step| step.member.as_str()).collect();
    let is_moved =
        |member: &Option<String>| member.as_deref().is_some_and(|name| moved.contains(name));
    let column = |lines: &[String], members: &[Option<String>], tone: Tone, sign: &str| {
        let is_kept = |at: usize| {
            let near = at.saturating_sub(2)..(at + 3).min(lines.len());
            is_in_full
                || lines.len() <= LONG_DECLARATION
                || members[at].is_none()
                || members[near].iter().any(is_moved)
        };
        let cell = |at: usize| {
            if is_moved(&members[at]) {
                Some(tone.of(format!("{sign} {}", lines[at])))
            } else if is_kept(at) {
                Some(plain(format!("  {}", lines[at])))
            } else {
                is_kept(at - 1).then(|| Tone::Faint.of("      …"))
            }
        };
        (0..lines.len()).filter_map(cell).collect::<Vec<Cell>>()
    };
    let old = column(&rewrite.old, &rewrite.old_members, Tone::Waste, "-");
    let new = column(&rewrite.new, &rewrite.new_members, Tone::Good, "+");
    let widest =
        |cells: &[Cell]| cells.iter().map(|cell| fit::width(cell.text())).max().unwrap_or(0);
    let left = widest(&old) + 2;
    if left + widest(&new) + 4 > width.unwrap_or(160) {
        return new.into_iter().map(|cell| vec![plain("  "), cell]).collect();
    }
    let row = |at: usize| {
        let [old, new] = [&old, &new].map(|side| side.get(at).cloned().unwrap_or_default());
        let gap = plain(" ".repeat(left - fit::width(old.text())));
        vec![plain("  "), old, gap, Tone::Faint.of("│ "), new]
    };
    (0..old.len().max(new.len())).map(row).collect()
}
