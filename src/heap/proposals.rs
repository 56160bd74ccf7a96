//! Gathers proposed hints in rounds, since each hint may uncover the evidence for more, and writes
//! them as a config file.

use itertools::Itertools;
use toml::Value;

use super::hints::Settings;
use super::trace::Proposal;

const MAX_ROUNDS: usize = 8;

/// The first line of every file that `--write-hints` writes.
pub const HINTS_BANNER: &str = "# Hints that padscan proposes.";

/// `propose` traces under some hints, and `is_sound` tells whether hints can be resolved.
pub fn gather(
    given: &Settings,
    propose: impl Fn(&Settings) -> Option<Vec<Proposal>>,
    is_sound: impl Fn(&Settings) -> bool,
) -> Vec<Proposal> {
    let (mut settings, mut accepted) = (given.clone(), Vec::<Proposal>::new());
    for _ in 0..MAX_ROUNDS {
        let mut has_grown = false;
        for proposal in propose(&settings).unwrap_or_default() {
            let known = accepted.iter().position(|known| known.key == proposal.key);
            let merged = match known {
                _ if given.hints.contains_key(&proposal.key) => None,
                Some(known) => with_more_cases(&accepted[known], &proposal),
                None => Some(proposal),
            };
            let Some(merged) = merged else { continue };
            let mut trial = settings.clone();
            trial.hints.insert(merged.key.clone(), merged.hint.clone());
            if is_sound(&trial) {
                accepted.retain(|known| known.key != merged.key);
                accepted.push(merged);
                (settings, has_grown) = (trial, true);
            }
        }
        if !has_grown {
            break;
        }
    }
    accepted.sort_by_key(|proposal| std::cmp::Reverse(proposal.bytes));
    accepted
}

/// None unless both have the same tag, and the later has cases that the earlier lacks.
fn with_more_cases(earlier: &Proposal, later: &Proposal) -> Option<Proposal> {
    let (mut hint, known) = (later.hint.clone(), earlier.hint.get("cases")?.as_table()?);
    let cases = hint.get_mut("cases")?.as_table_mut()?;
    cases.extend(known.clone());
    let is_more = cases.len() > known.len() && earlier.hint.get("tag") == later.hint.get("tag");
    is_more.then(|| Proposal { key: later.key.clone(), hint, bytes: earlier.bytes + later.bytes })
}

/// The given hints and the proposed ones. `spell` words a number of bytes.
pub fn hints_file(given: &Settings, proposals: &[Proposal], spell: fn(u64) -> String) -> String {
    let line = |key: &str, hint: &Value| format!("{} = {}\n", Value::from(key), spelled(hint));
    let mut text = format!(
        "{HINTS_BANNER}\n# Each rests on what one heap looked like, so check it against the source.\n\n[heap.hints]\n"
    );
    text.extend(given.hints.iter().map(|(key, hint)| line(key, hint)));
    for Proposal { key, hint, bytes } in proposals {
        text += &format!("\n# It explains {}, and whatever that leads to.\n", spell(*bytes));
        text += &line(key, hint);
    }
    text
}

/// On one line, with the tag before its cases and the cases in the order of their numbers.
fn spelled(hint: &Value) -> String {
    let Some(table) = hint.as_table() else { return hint.to_string() };
    let mut entries = Vec::from_iter(table);
    entries.sort_by_key(|(key, _)| (*key == "cases", key.parse::<u64>().ok()));
    let entry = |(key, value): (&String, &Value)| {
        let is_bare =
            !key.is_empty() && key.chars().all(|next| next.is_ascii_alphanumeric() || next == '_');
        let key = if is_bare { key.clone() } else { Value::from(&key[..]).to_string() };
        format!("{key} = {}", spelled(value))
    };
    format!("{{ {} }}", entries.into_iter().map(entry).join(", "))
}
