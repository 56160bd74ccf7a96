//! One section of the audit as a table, with a row for each type.

use crate::advice::Tier;
use crate::phrases::{self, counted, number, place};
use crate::query::Listed;
use crate::report::text::page::{Cell, plain};
use crate::report::text::{Kind, Table, Tone};
use crate::schema::{Advice, AllocatorKind, Fix, NoAdvice, Resized, Risk, TypeEntry};

/// Moves, or edits, that a row spells out.
const SPELLED: usize = 2;

pub struct Row {
    pub listed: Listed,
    pub entry: TypeEntry,
}

pub struct Rows<'a> {
    pub rows: &'a [Row],
    pub tier: Tier,
    /// A row stands for all instances of its template.
    pub folds_repeats: bool,
}

/// The change that a row names, and its figures.
#[derive(Default)]
struct RowEdit {
    words: String,
    remarks: Vec<String>,
    saves: Option<u64>,
    /// What one object costs afterwards, if it is allocated alone.
    allocated_size: Option<u64>,
    total: Option<u64>,
}

impl Rows<'_> {
    pub fn table(&self) -> Table {
        let mut table = Table::new([
            ("total", Kind::Number),
            ("saves", Kind::Number),
            ("heap", Kind::Number),
            ("size", Kind::Number),
            ("padding", Kind::Number),
            ("type", Kind::Name),
            ("where", Kind::Path),
            (if self.tier <= Tier::HasFix { "change" } else { "note" }, Kind::Prose),
        ]);
        let has_totals = self.has_totals();
        table.rows.extend(self.rows.iter().map(|row| self.cells(row, has_totals)));
        table
    }

    /// Whether any type has objects enough for its total to say more than its own saving.
    pub fn has_totals(&self) -> bool {
        self.rows.iter().any(|row| {
            let RowEdit { total, saves, .. } = self.change(row);
            total.is_some() && (row.entry.is_counted() || total > saves)
        })
    }

    fn cells(&self, row: &Row, has_totals: bool) -> Vec<Cell> {
        let (entry, change) = (&row.entry, self.change(row));
        let allocation = entry.allocation.filter(|cost| cost.allocator != AllocatorKind::None);
        let heap =
            allocation.zip(change.allocated_size).map(|(now, then)| now.size.saturating_sub(then));
        let figure = |bytes: Option<u64>| {
            let tone = if bytes == Some(0) { Tone::Faint } else { Tone::Good };
            tone.of(bytes.map(number).unwrap_or_default())
        };
        let remarks = change.remarks.join(", ");
        let words = if remarks.is_empty() || change.words.is_empty() {
            change.words + &remarks
        } else {
            format!("{} ({remarks})", change.words)
        };
        vec![
            figure(if has_totals { change.total } else { None }),
            figure(change.saves),
            figure(heap),
            plain(entry.size),
            Tone::Waste.of(phrases::bytes_and_bits(entry.bits.padding())),
            Tone::Title.of(&entry.name),
            Tone::Faint.of(place(&entry.source)),
            plain(words),
        ]
    }

    fn change(&self, Row { listed, entry }: &Row) -> RowEdit {
        let fixes = entry.fixes.iter().filter(|fix| fix.edits.is_empty() != listed.leads_with_edit);
        let fix = fixes.rev().max_by_key(|fix| fix.saving(entry.size));
        let mut change = match (&entry.advice, fix) {
            _ if self.tier > Tier::HasFix => RowEdit { words: note(entry), ..RowEdit::default() },
            (Some(advice), _) if !listed.leads_with_edit => self.reordering(entry, advice),
            (_, Some(fix)) => other_fix(entry, fix),
            (Some(advice), None) => self.reordering(entry, advice),
            (None, None) => RowEdit { words: note(entry), ..RowEdit::default() },
        };
        if self.tier == Tier::Shrinks && !entry.is_counted() {
            change.remarks.splice(..0, entry.usage.as_ref().map(phrases::usage));
        }
        if listed.twins > 0 {
            change.remarks.push(format!("stands for {}", counted(listed.twins + 1, "twin")));
        }
        if listed.pads > 0 {
            change.remarks.push(format!("also pads {}", counted(listed.pads, "holder")));
        }
        if !entry.tail_reuse.is_empty() {
            change.remarks.push("reuses tail padding".to_owned());
        }
        change
    }

    fn reordering(&self, entry: &TypeEntry, advice: &Advice) -> RowEdit {
        let mut remarks = dangers(&advice.risks);
        if let Some(cautious) = &advice.cautious {
            remarks.push(format!("saves {} without that risk", entry.size - cautious.size));
        }
        if advice.other_instances > 0 && self.folds_repeats {
            remarks.push(counted(advice.other_instances + 1, "instance"));
        }
        remarks.extend(knock_on(&advice.knock_on));
        if advice.cache_lines_saved > 0 {
            remarks.push(format!("saves {}", counted(advice.cache_lines_saved, "cache line")));
        }
        let edited =
            entry.fixes.iter().filter(|fix| !fix.edits.is_empty()).map(|fix| fix.size).min();
        if let Some(size) = edited.filter(|&size| size < advice.size) {
            remarks.push(format!("edits save {} more", number(advice.size - size)));
        }
        let counted = entry.allocation.and_then(|cost| cost.total_bytes);
        RowEdit {
            words: phrases::edit(advice, SPELLED),
            remarks,
            saves: Some(entry.size - advice.size),
            allocated_size: entry.allocation.and_then(|cost| cost.advised_size),
            total: counted.or((advice.total_bytes > 0).then_some(advice.total_bytes)),
        }
    }
}

fn other_fix(entry: &TypeEntry, fix: &Fix) -> RowEdit {
    let mut remarks = dangers(&fix.risks);
    if let Some(advice) = &entry.advice {
        remarks.push(format!("an order alone saves {}", entry.size - advice.size));
    }
    RowEdit {
        words: phrases::fix(fix, SPELLED),
        remarks,
        saves: Some(fix.saving(entry.size)),
        allocated_size: if fix.size < entry.size { Some(fix.allocated_size) } else { None },
        total: fix.total_bytes,
    }
}

fn dangers(risks: &[Risk]) -> Vec<String> {
    risks.iter().filter_map(phrases::danger).collect()
}

fn knock_on(holders: &[Resized]) -> Vec<String> {
    let shrunk = holders.iter().filter(|held| held.new_size < held.old_size).count();
    let remarks = [("also shrinks", shrunk), ("GROWS", holders.len() - shrunk)];
    let remarks = remarks.into_iter().filter(|&(_, count)| count > 0);
    remarks.map(|(verb, count)| format!("{verb} {}", counted(count, "type"))).collect()
}

/// For a type with nothing to change.
fn note(entry: &TypeEntry) -> String {
    let bits = &entry.bits;
    // Most Rust types have this reason, which the summary has given.
    let is_news = |reason: &NoAdvice| !reason.was_searched() && *reason != NoAdvice::CompilerOrders;
    if let Some(largest) = entry.future.as_ref().and_then(|future| future.chain.last()) {
        format!("its largest local is {}, of {}", largest.member, counted(largest.size, "byte"))
    } else if let Some(reason) = entry.no_advice.filter(is_news) {
        phrases::no_advice(reason).to_owned()
    } else if bits.nested_padding > bits.own_padding.max(bits.inherited_padding) {
        let padded = entry.parts.iter().filter(|part| part.padding_bits > 0);
        let worst = padded.max_by_key(|part| part.padding_bits);
        worst.map(|part| format!("most is inside {}", part.name)).unwrap_or_default()
    } else if bits.inherited_padding > bits.own_padding {
        "most is inside a base".to_owned()
    } else {
        String::new()
    }
}
