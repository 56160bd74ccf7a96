//! Records what a gate could not judge, so that it never passes in silence.

use crate::phrases::{counted, some_of};
use crate::schema::{Gate, Outcome, Unjudged};

/// The note of one gate, or of `diff`.
pub struct Notes<'a> {
    pub outcome: &'a mut Outcome,
    pub gate: Option<Gate>,
}

impl<'a> Notes<'a> {
    pub fn of(gate: Gate, outcome: &'a mut Outcome) -> Self {
        Self { outcome, gate: Some(gate) }
    }

    /// `reason` completes the sentence "it could not judge these, since …".
    pub fn types<'n>(&mut self, names: impl IntoIterator<Item = &'n str>, reason: &str) {
        self.named("type", names, reason);
    }

    pub fn exports<'n>(&mut self, names: impl IntoIterator<Item = &'n str>, reason: &str) {
        self.named("export", names, reason);
    }

    pub fn unnamed_types(&mut self, count: usize, reason: &str) {
        self.add("type", count, Vec::new(), reason);
    }

    fn named<'n>(
        &mut self,
        subject: &'static str,
        names: impl IntoIterator<Item = &'n str>,
        reason: &str,
    ) {
        let mut names: Vec<String> = names.into_iter().map(str::to_owned).collect();
        names.sort_unstable_by(|one, other| (one.len(), one).cmp(&(other.len(), other)));
        names.dedup();
        self.add(subject, names.len(), names, reason);
    }

    fn add(&mut self, subject: &'static str, count: usize, names: Vec<String>, reason: &str) {
        if count == 0 {
            return;
        }
        let judge = self.gate.map_or("diff".to_owned(), |gate| format!("the {gate} gate"));
        let examples =
            if names.is_empty() { String::new() } else { format!(" ({})", some_of(&names, 3)) };
        let sentence = format!(
            "{judge} could not judge {}{examples}, since {reason}",
            counted(count, subject)
        );
        self.outcome.warnings.push(sentence);
        self.outcome.unjudged.push(Unjudged {
            gate: self.gate,
            subject,
            count,
            reason: reason.to_owned(),
            names,
        });
    }
}
