//! One section of the audit as a table, with a row for each type.

use crate::query::Tier;
use crate::report::phrases::{self, counted, number, place};
use crate::report::text::page::{Cell, plain};
use crate::report::text::{Kind, Table, Tone};
use crate::schema::{Advice, NoAdvice, TypeEntry};

pub struct Rows<'a> {
    pub entries: &'a [TypeEntry],
    pub tier: Tier,
    /// A row stands for all instances of its template.
    pub folds_repeats: bool,
}

impl Rows<'_> {
    pub fn table(&self) -> Table {
        let mut table = Table::new([
            ("total", Kind::Number),
            ("saves", Kind::Number),
            ("size", Kind::Number),
            ("padding", Kind::Number),
            ("type", Kind::Name),
            ("where", Kind::Path),
            (if self.tier < Tier::Padded { "change" } else { "note" }, Kind::Prose),
        ]);
        let has_totals = self.has_totals();
        table.rows.extend(self.entries.iter().map(|entry| self.row(entry, has_totals)));
        table
    }

    /// Whether any type has objects enough for its total to say more than its own saving.
    pub fn has_totals(&self) -> bool {
        self.entries.iter().any(|entry| {
            entry
                .advice
                .as_ref()
                .is_some_and(|advice| advice.total_bytes > entry.size - advice.size)
        })
    }

    fn row(&self, entry: &TypeEntry, has_totals: bool) -> Vec<Cell> {
        let (mut total, mut remarks) = (String::new(), Vec::new());
        let fix = entry.fixes.iter().max_by_key(|fix| fix.saving(entry.size));
        let (saves, change) = match (&entry.advice, fix) {
            (Some(advice), _) => {
                if has_totals && advice.total_bytes > 0 {
                    total = number(advice.total_bytes);
                }
                remarks = self.remarks(advice);
                ((entry.size - advice.size).to_string(), phrases::edit(advice, 2))
            }
            (None, Some(fix)) => (fix.saving(entry.size).to_string(), fix.detail.clone()),
            (None, None) => (String::new(), why_no_advice(entry)),
        };
        if !entry.tail_reuse.is_empty() {
            remarks.push("reuses tail padding".to_owned());
        }
        let change = if remarks.is_empty() || change.is_empty() {
            change + &remarks.join(", ")
        } else {
            format!("{change} ({})", remarks.join(", "))
        };
        vec![
            Tone::Good.of(total),
            Tone::Good.of(saves),
            plain(entry.size),
            Tone::Waste.of(phrases::bytes_and_bits(entry.bits.padding())),
            Tone::Title.of(&entry.name),
            Tone::Faint.of(place(&entry.source)),
            plain(change),
        ]
    }

    fn remarks(&self, advice: &Advice) -> Vec<String> {
        let mut remarks = Vec::new();
        if advice.other_instances > 0 && self.folds_repeats {
            remarks.push(counted(advice.other_instances + 1, "instance"));
        }
        let shrunk = advice.knock_on.iter().filter(|held| held.new_size < held.old_size).count();
        if shrunk > 0 {
            remarks.push(format!("also shrinks {}", counted(shrunk, "type")));
        }
        if shrunk < advice.knock_on.len() {
            remarks.push(format!("GROWS {}", counted(advice.knock_on.len() - shrunk, "type")));
        }
        if advice.cache_lines_saved > 0 {
            remarks.push(format!("saves {}", counted(advice.cache_lines_saved, "cache line")));
        }
        remarks
    }
}

fn why_no_advice(entry: &TypeEntry) -> String {
    let bits = &entry.bits;
    // Most Rust types have this reason, which the summary has given.
    let is_news = |reason: &NoAdvice| !reason.was_searched() && *reason != NoAdvice::CompilerOrders;
    if let Some(reason) = entry.no_advice.filter(is_news) {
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
