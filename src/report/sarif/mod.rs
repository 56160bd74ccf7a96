//! SARIF 2.1.0, for code scanning.

mod locator;

use std::io::{Result, Write};

use foldhash::HashMap;
use serde_json::{Value, json};

use super::failures::{Group, by_cause};
use super::printable;
use crate::advice::Tier;
use crate::model::names;
use crate::phrases::{self, sentence};
use crate::query::{Findings, Listed, SortedBy};
use crate::schema::{Change, InputEntry, Outcome, SourceEntry, Status, TypeEntry};
use locator::Locator;

/// GitHub keeps no more results than this from a run. With the limit on a message, they also
/// stay under its 10 MB.
const RESULTS: usize = 5000;
const MESSAGE_CHARS: usize = 1000;

/// Id, level and description.
const RULES: [(&str, &str, &str); 14] = [
    ("reorder", "warning", "Another member order makes the type smaller"),
    ("fix", "note", "An edit other than reordering saves bytes"),
    ("padding", "note", "The type holds padding"),
    ("mismatch", "error", "The ABI rules do not explain the layout"),
    ("assumed", "note", "The layout rests on a fact that debug info does not record"),
    ("changed", "warning", "A layout changed"),
    ("baseline", "error", "A type is larger than in the baseline"),
    ("frozen", "error", "A layout differs from the baseline"),
    ("max-size", "error", "A type is over its size limit"),
    ("max-reclaimable", "error", "Reordering can save more than the budget"),
    ("no-padding", "error", "A type that must not hold padding does"),
    ("one-layout", "error", "One name has two layouts"),
    ("no-new-waste", "error", "A new or changed type could be smaller"),
    ("abi", "error", "A program built against the old library could break"),
];

struct Finding {
    rule: String,
    name: String,
    message: String,
    source: Option<SourceEntry>,
    accepted: Option<String>,
}

pub fn findings(out: &mut dyn Write, findings: &Findings) -> Result<()> {
    let is_about_verdicts = findings.sorted_by == SortedBy::Verdict;
    let is_result = |listed: &&Listed| match findings.sorted_by {
        SortedBy::Verdict => matches!(listed.status, Status::Mismatch | Status::Assumed),
        _ => {
            listed.status == Status::Mismatch
                || (listed.tier <= Tier::HasFix && !listed.is_repeat)
                || (findings.sorted_by == SortedBy::Patterns && listed.tier == Tier::Padded)
        }
    };
    let listed: Vec<Listed> = findings.listed.iter().filter(is_result).copied().collect();
    let entries = findings.describe_all(&listed[..listed.len().min(RESULTS)]);
    let results = entries.into_iter().map(|entry| of_type(entry, is_about_verdicts)).collect();
    let head = &findings.head;
    write(out, results, listed.len(), &head.inputs, head.damage(), &head.warnings)
}

fn of_type(entry: TypeEntry, is_about_verdicts: bool) -> Finding {
    let size = entry.size;
    let (rule, message) = match (entry.verdict.status, &entry.advice, entry.fixes.first()) {
        (Status::Mismatch, ..) => ("mismatch", phrases::verdict(&entry, 4)),
        _ if is_about_verdicts => ("assumed", phrases::verdict(&entry, 4)),
        (_, Some(advice), _) => {
            let edit = phrases::edit(advice, 8);
            ("reorder", format!("{size} → {} bytes if you {edit}", advice.size))
        }
        (_, _, Some(fix)) => {
            ("fix", format!("{}, which saves {} bytes", fix.detail, fix.saving(size)))
        }
        _ => (
            "padding",
            format!("{} of its {size} bytes is padding", phrases::amount(entry.bits.padding())),
        ),
    };
    Finding { rule: rule.into(), name: entry.name, message, source: entry.source, accepted: None }
}

pub fn outcome(out: &mut dyn Write, outcome: &Outcome) -> Result<()> {
    let (accepted, failed): (Vec<_>, Vec<_>) =
        outcome.violations.iter().partition(|violation| violation.accepted.is_some());
    let groups = [failed, accepted].into_iter().flat_map(|list| by_cause(&list, true));
    let violations = groups.map(|Group { own, holders }| Finding {
        rule: own[0].gate.to_string(),
        name: own[0].name.clone().unwrap_or("all types".to_owned()),
        message: phrases::failure(&own, &holders, 8),
        source: own[0].member_source.clone().or(own[0].source.clone()),
        accepted: own[0].accepted.clone(),
    });
    let changes = outcome.paired_changes().into_iter().filter(|_| outcome.gates.is_empty());
    let mut results: Vec<Finding> = violations.chain(changes.map(of_change)).collect();
    let count = results.len();
    results.truncate(RESULTS);
    write(out, results, count, &outcome.inputs, outcome.damage(), &outcome.warnings)
}

fn of_change(change: &Change) -> Finding {
    let sizes =
        change.old_size.zip(change.new_size).map(|(old, new)| format!("{old} → {new} bytes; "));
    Finding {
        rule: "changed".into(),
        name: change.name.clone(),
        message: sizes.unwrap_or_default() + &phrases::change(change, 8),
        source: change.member_source().or(change.source.clone()),
        accepted: None,
    }
}

/// Square brackets would make a link, and braces a placeholder.
fn message(text: &str) -> Value {
    let text: String = printable(text).chars().take(MESSAGE_CHARS).collect();
    json!({"text": text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}")})
}

fn write<'a>(
    out: &mut dyn Write,
    findings: Vec<Finding>,
    count: usize,
    inputs: &[InputEntry],
    damage: impl Iterator<Item = &'a String>,
    warnings: &[String],
) -> Result<()> {
    let rule = |(id, level, text): &(&str, &str, &str)| {
        json!({"id": id, "shortDescription": {"text": text}, "fullDescription": {"text": sentence(text)},
               "help": {"text": "`padscan show FILE TYPE` explains every byte of a type."}, "defaultConfiguration": {"level": level}})
    };
    let notice = |level: &str, text: &str| json!({"level": level, "message": message(text)});
    let mut notices: Vec<Value> = damage.take(100).map(|damage| notice("error", damage)).collect();
    let is_whole = notices.is_empty();
    notices.extend(warnings.iter().take(100).map(|warning| notice("warning", warning)));
    notices.extend((count > findings.len()).then(|| {
        notice("warning", &format!("only the first {RESULTS} of {count} results are listed"))
    }));

    let (locator, mut repeats) = (Locator::new(), HashMap::<String, usize>::default());
    let results = findings.iter().map(|finding| {
        let position = RULES.iter().position(|rule| rule.0 == finding.rule).unwrap_or(0);
        let identity =
            format!("{}:{:08x}", finding.rule, crc32fast::hash(names::canonical(&finding.name).as_bytes()));
        let repeat = repeats.entry(identity.clone()).and_modify(|count| *count += 1).or_default();
        let name: String = finding.name.chars().take(MESSAGE_CHARS / 3).collect();
        let mut result = json!({
            "ruleId": finding.rule, "ruleIndex": position, "level": RULES[position].1,
            "message": message(&format!("{name}: {}.", finding.message)),
            "locations": [{
                "physicalLocation": locator.locate(&finding.name, finding.source.as_ref(), &inputs[0].path),
                "logicalLocations": [{"kind": "type", "fullyQualifiedName": printable(&name)}],
            }],
            "partialFingerprints": {"padscan/v1": format!("{identity}:{repeat}")},
        });
        if let Some(reason) = &finding.accepted {
            // GitHub ignores suppressions, and would fail a pull request on an error.
            result["level"] = json!("note");
            result["suppressions"] = json!([{"kind": "external", "justification": reason}]);
        }
        result
    });
    let run = json!({
        "tool": {"driver": {"name": "padscan", "semanticVersion": env!("CARGO_PKG_VERSION"), "rules": RULES.iter().map(rule).collect::<Vec<_>>()}},
        "invocations": [{"executionSuccessful": is_whole, "toolExecutionNotifications": notices}],
        "results": results.collect::<Vec<_>>(),
    });
    let schema = "https://json.schemastore.org/sarif-2.1.0.json";
    super::json::document(out, &json!({"$schema": schema, "version": "2.1.0", "runs": [run]}))
}
