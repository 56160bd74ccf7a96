//! Writes the file: the frame, then each type's sheet as it comes, then the index and the scripts.

use std::io::{Result, Write};

use rayon::prelude::*;

use super::blocks::{self, escape};
use super::index::{Index, Item, SHEETS_IN_A_CHUNK};
use super::links::Links;
use super::sheet::Sheet;
use crate::report::json::Style;
use crate::report::phrases::some_of;
use crate::report::printable;
use crate::report::text::Page;

const STYLES: [&str; 6] = [
    include_str!("style/base.css"),
    include_str!("style/list.css"),
    include_str!("style/overview.css"),
    include_str!("style/detail.css"),
    include_str!("style/change.css"),
    include_str!("style/picture.css"),
];

/// Each module stands after those that it imports.
const SCRIPTS: [&str; 18] = [
    include_str!("script/dom.js"),
    include_str!("script/gradual.js"),
    include_str!("script/figures.js"),
    include_str!("script/data.js"),
    include_str!("script/address.js"),
    include_str!("script/search.js"),
    include_str!("script/list.js"),
    include_str!("script/sections.js"),
    include_str!("script/treemap.js"),
    include_str!("script/overview.js"),
    include_str!("script/picture.js"),
    include_str!("script/map.js"),
    include_str!("script/strip.js"),
    include_str!("script/members.js"),
    include_str!("script/layout.js"),
    include_str!("script/change.js"),
    include_str!("script/detail.js"),
    include_str!("script/main.js"),
];

/// Sheets that wait to be turned into JSON on all cores.
const WAITING: usize = 32 * SHEETS_IN_A_CHUNK;

/// What stands at the top of every view.
pub struct Banner<'a> {
    pub files: String,
    /// What kind of report it is, such as "Predicted".
    pub badge: &'a str,
    pub about: String,
    pub damage: Vec<String>,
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
        let [files, badge, about, damage] =
            [&banner.files, banner.badge, &banner.about, &some_of(banner.damage, 5)]
                .map(|text| escape(&printable(text)));
        writeln!(out, "{}<title>{files} · padscan</title>", include_str!("head.html"))?;
        writeln!(out, "<style>\n{}</style>\n</head>\n<body>\n<header>", STYLES.concat())?;
        writeln!(out, "<div><h1><span>padscan</span> {files}</h1>")?;
        writeln!(out, "<span class=\"badge\">{badge}</span><p class=\"about\">{about}</p>")?;
        if !damage.is_empty() {
            let warning = "<summary>This report is not whole</summary>";
            writeln!(out, "<details class=\"damage bad\">{warning}{damage}</details>")?;
        }
        writeln!(out, "</div>\n{}<template id=\"text\">", include_str!("body.html"))?;
        blocks::write(out, text)?;
        writeln!(out, "</template>")?;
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
        let texts: Vec<_> = chunks
            .map(|(chunk, sheets)| data(&format!("sheets-{}", first + chunk), &sheets))
            .collect();
        texts.into_iter().try_for_each(|text| self.out.write_all(&text?))
    }

    pub fn finish(mut self, index: Index) -> Result<()> {
        self.write_chunks()?;
        self.out.write_all(&data("index", &index.of(self.items))?)?;
        // Inline modules cannot import each other, so they are joined into one.
        let lines = SCRIPTS.iter().flat_map(|script| script.lines());
        let joined: Vec<&str> = lines.filter(|line| !line.starts_with("import ")).collect();
        writeln!(self.out, "<script type=\"module\">\n{}", joined.join("\n"))?;
        writeln!(self.out, "</script>\n</body>\n</html>")
    }
}

fn data(id: &str, value: &impl serde::Serialize) -> Result<Vec<u8>> {
    let mut text = format!("<script type=\"application/json\" id=\"{id}\">").into_bytes();
    Style::InHtml.append(&mut text, value)?;
    text.extend(b"</script>\n");
    Ok(text)
}
