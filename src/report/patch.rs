//! What `fix` prints: the diff, and a list of what became of each type.

use std::io::{Result, Write};

use anstyle::{AnsiColor, Style};
use itertools::Itertools;

use super::{Format, Terminal, json, printable};
use crate::patch::Patch;
use crate::phrases::memory;
use crate::schema::{EditCause, EditStatus, Measured, PatchReport, TypeEdit, UncheckedUse};

/// `terminal` is none for a pipe or a file, which gets the exact bytes that `git apply` needs.
pub fn patch(
    out: &mut dyn Write,
    patch: &Patch,
    format: Format,
    terminal: Option<Terminal>,
) -> Result<()> {
    if format == Format::Json {
        return json::document(out, &patch.report);
    }
    let Some(terminal) = terminal else { return out.write_all(&patch.diff) };
    for line in patch.report.patch.lines() {
        let style = match line.as_bytes() {
            _ if !terminal.has_colour => Style::new(),
            [b'-', b'-', b'-', b' ', ..] | [b'+', b'+', b'+', b' ', ..] => Style::new().bold(),
            [b'-', ..] => AnsiColor::Red.on_default(),
            [b'+', ..] => AnsiColor::Green.on_default(),
            [b'@', ..] => AnsiColor::Cyan.on_default(),
            _ => Style::new(),
        };
        let columns: Vec<_> = line.split('\t').map(printable).collect();
        writeln!(out, "{style}{}{style:#}", columns.join("\t"))?;
    }
    Ok(())
}

/// For standard error: one line for each type, and one for all.
pub fn patch_summary(report: &PatchReport) -> Vec<String> {
    let with = |status| report.edits.iter().filter(move |edit| edit.status == status);
    let statuses = [
        (EditStatus::Patched, "patched"),
        (EditStatus::Reverted, "reverted"),
        (EditStatus::Skipped, "skipped"),
    ];
    let (mut lines, mut counts) = (Vec::new(), Vec::new());
    for (status, word) in statuses {
        for edit in with(status) {
            lines.push(format!("{word} {}", describe(edit)));
            if status == EditStatus::Patched {
                lines.extend(edit.unchecked.iter().map(|UncheckedUse { file, line, reason }| {
                    format!("  not checked: {file}:{line}: {reason}")
                }));
            }
        }
        if let count @ 1.. = with(status).count() {
            counts.push(format!("{count} {word}"));
        }
    }
    let is_measured = with(EditStatus::Patched).any(|edit| edit.measured_size.is_some());
    let next = match (report.patch.is_empty(), report.written) {
        (true, _) => "No file needs to change.",
        (false, false) => {
            "No file was changed: add --write, or --build 'COMMAND' to check the result too."
        }
        (false, true) if is_measured => "The files are edited, and the command passed.",
        (false, true) => "The files are edited. Build and test them.",
    };
    let counts = if counts.is_empty() {
        "No type here has an edit that is worth making".to_owned()
    } else {
        counts.join(", ")
    };
    let mut public = with(EditStatus::Skipped).filter(|edit| edit.cause == Some(EditCause::Public));
    let weights = || report.edits.iter().map(|edit| edit.saves_bytes);
    let largest = weights().max().flatten();
    if let Some(largest) = public.find(|edit| largest.is_some() && edit.saves_bytes == largest) {
        let (name, bytes) = (&largest.name, memory(largest.saves_bytes.unwrap_or(0)));
        lines.push(format!("The largest saving, {bytes}, lies in the public type {name}. Naming it accepts a change of the ABI."));
    }
    lines.extend(report.measured.as_ref().filter(|_| !report.patch.is_empty()).map(measured));
    lines.push(format!("{counts}. {next}"));
    lines.iter().map(|line| printable(line).into_owned()).collect()
}

fn measured(Measured { before, after }: &Measured) -> String {
    let (old, new) = (before.resident_bytes, after.resident_bytes);
    format!(
        "peak memory {} -> {} ({:+}%); CPU time {:.2} -> {:.2} s",
        memory(old),
        memory(new),
        ((new as f64 / old.max(1) as f64 - 1.0) * 100.0).round() as i64,
        before.cpu_seconds,
        after.cpu_seconds
    )
}

fn describe(edit: &TypeEdit) -> String {
    let sizes = edit.new_size.map(|new| format!("{} -> {new} bytes", edit.old_size));
    let measured = edit.measured_size.map(|size| format!("measured {size}"));
    let sizes: Vec<String> = sizes.into_iter().chain(measured).collect();
    let limit = match (&edit.held_back_by, &edit.order_changed_by) {
        (Some(reason), _) => Some(format!("held back by {reason}")),
        (None, Some(reason)) => Some(format!("not in the suggested order, since {reason}")),
        (None, None) => None,
    };
    let weight = edit.saves_bytes.map(|bytes| match edit.status {
        EditStatus::Patched => format!("{}; frees {}", edit.changes.join(", "), memory(bytes)),
        _ => format!("would free {}", memory(bytes)),
    });
    let facts = [
        Some(sizes.join(", ")).filter(|sizes| !sizes.is_empty()),
        weight,
        edit.reason.clone(),
        limit,
    ];
    format!("{}: {}", edit.name, facts.into_iter().flatten().join("; "))
}
