//! Sentences and titled lists of them, which the scripts show as they are.

use serde::Serialize;

use super::links::Links;
use crate::report::text::Tone;

#[derive(Serialize)]
pub struct Section {
    title: String,
    lines: Vec<Line>,
}

#[derive(Serialize)]
pub struct Line {
    text: String,
    tone: Tone,
    /// A name that stands before the text.
    #[serde(skip_serializing_if = "Option::is_none")]
    subject: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    link: Option<usize>,
}

impl Line {
    pub fn new(tone: Tone, text: impl Into<String>) -> Self {
        Self { text: text.into(), tone, subject: None, link: None }
    }

    pub fn plain(text: impl Into<String>) -> Self {
        Self::new(Tone::Plain, text)
    }

    pub fn about(self, subject: &str) -> Self {
        Self { subject: Some(subject.to_owned()), ..self }
    }

    pub fn about_type(self, name: &str, target: &str, links: &mut Links) -> Self {
        Self { link: Some(links.to(name, target)), ..self.about(name) }
    }
}

/// None if it would be empty.
pub fn section(title: impl Into<String>, lines: impl IntoIterator<Item = Line>) -> Option<Section> {
    let lines: Vec<Line> = lines.into_iter().collect();
    (!lines.is_empty()).then(|| Section { title: title.into(), lines })
}
