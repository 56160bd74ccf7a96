//! Writes the file: the frame, then each type's sheet as it comes, then the index and the scripts.

use std::collections::BTreeMap;
use std::io::{Result, Write};

use askama::Template;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use rayon::prelude::*;

use super::index::{Index, Item, SHEETS_IN_A_CHUNK};
use super::links::Links;
use super::sheet::Sheet;
use crate::phrases::some_of;
use crate::report::json::Style;
use crate::report::printable;
use crate::report::text::{Block, Cell, Kind, Page};

const STYLES: [&str; 6] = [
    include_str!("style/base.css"),
    include_str!("style/list.css"),
    include_str!("style/overview.css"),
    include_str!("style/detail.css"),
    include_str!("style/change.css"),
    include_str!("style/picture.css"),
];

macro_rules! script {
    ($name:literal) => {
        (concat!("padscan/", $name), include_str!(concat!("script/", $name)))
    };
}

/// Each JavaScript module's source, after the name by which the others import it.
const SCRIPTS: [(&str, &str); 18] = [
    script!("dom.js"),
    script!("gradual.js"),
    script!("figures.js"),
    script!("data.js"),
    script!("address.js"),
    script!("search.js"),
    script!("list.js"),
    script!("sections.js"),
    script!("treemap.js"),
    script!("overview.js"),
    script!("picture.js"),
    script!("map.js"),
    script!("strip.js"),
    script!("members.js"),
    script!("layout.js"),
    script!("change.js"),
    script!("detail.js"),
    script!("main.js"),
];

/// The ASCII characters that cannot stand for themselves in a `data:` URL.
const RESERVED_IN_URL: &AsciiSet = &CONTROLS.add(b'%').add(b'#');

/// This many sheets are collected, and then turned into JSON on all cores.
const WAITING: usize = 32 * SHEETS_IN_A_CHUNK;

/// What stands at the top of every view.
pub struct Banner<'a> {
    pub files: String,
    /// What kind of report it is, such as "Predicted".
    pub badge: &'a str,
    /// For a report that passes or fails.
    pub passed: Option<bool>,
    pub about: String,
    pub damage: Vec<String>,
}

#[derive(Template)]
#[template(path = "page.html")]
struct PageStart<'a> {
    files: &'a str,
    badge: &'a str,
    verdict: &'a str,
    about: &'a str,
    damage: &'a str,
    text: &'a Page,
}

fn tone_class(cell: &Cell) -> String {
    format!("{:?}", cell.tone).to_lowercase()
}

fn kind_class(kind: &Kind) -> &'static str {
    match kind {
        Kind::Number => "number",
        Kind::Name | Kind::Path => "name",
        Kind::Word | Kind::Prose => "",
    }
}

pub struct Document<'a> {
    out: &'a mut dyn Write,
    pub links: Links,
    items: Vec<Item>,
    waiting: Vec<Sheet>,
}

impl<'a> Document<'a> {
    /// `text` stands on the first screen.
    pub fn start(
        out: &'a mut dyn Write,
        banner: Banner,
        text: &Page,
        links: Links,
    ) -> Result<Self> {
        let damage = some_of(banner.damage, 5);
        let [files, badge, about, damage] =
            &[&banner.files, banner.badge, &banner.about, &damage].map(printable);
        let verdict = banner.passed.map_or("", |passed| if passed { "good" } else { "bad" });
        PageStart { files, badge, verdict, about, damage, text }.write_into(out)?;
        Ok(Self { out, links, items: Vec::new(), waiting: Vec::new() })
    }

    pub fn add(&mut self, item: Item, sheet: Sheet) -> Result<()> {
        self.items.push(item);
        self.waiting.push(sheet);
        if self.waiting.len() == WAITING { self.write_chunks() } else { Ok(()) }
    }

    fn write_chunks(&mut self) -> Result<()> {
        let first = (self.items.len() - self.waiting.len()) / SHEETS_IN_A_CHUNK;
        let chunks = self.waiting.par_drain(..).chunks(SHEETS_IN_A_CHUNK).enumerate();
        let json = |(chunk, sheets)| data(&format!("sheets-{}", first + chunk), &sheets);
        let texts: Vec<_> = chunks.map(json).collect();
        texts.into_iter().try_for_each(|text| self.out.write_all(&text?))
    }

    pub fn finish(mut self, index: Index) -> Result<()> {
        self.write_chunks()?;
        self.out.write_all(&data("index", &index.of(self.items))?)?;
        self.out.write_all(&import_map()?)?;
        writeln!(self.out, "<script type=\"module\">import \"padscan/main.js\";</script>")?;
        writeln!(self.out, "</body>\n</html>")
    }
}

/// Holds each module as a `data:` URL, so that the modules can import each other within one file.
fn import_map() -> Result<Vec<u8>> {
    let url =
        |source| format!("data:text/javascript,{}", utf8_percent_encode(source, RESERVED_IN_URL));
    let imports = BTreeMap::from(SCRIPTS.map(|(name, source)| (name, url(source))));
    json_element("type=\"importmap\"", &serde_json::json!({ "imports": imports }))
}

fn data(id: &str, value: &impl serde::Serialize) -> Result<Vec<u8>> {
    json_element(&format!("type=\"application/json\" id=\"{id}\""), value)
}

fn json_element(attributes: &str, value: &impl serde::Serialize) -> Result<Vec<u8>> {
    let mut text = format!("<script {attributes}>").into_bytes();
    Style::InHtml.append(&mut text, value)?;
    text.extend(b"</script>\n");
    Ok(text)
}
