//! Reads `--counts`: type names and live object counts, as a spreadsheet or a script saves them.

use std::path::{Path, PathBuf};

use super::slabinfo::{self, Cache};
use crate::advice::ObjectCount;
use crate::input::{self, Error};

const SHAPE: &str =
    "Give one type name and one whole number in each row, such as `shop::Crate,1200`.";
const PLACEMENTS: [&str; 2] = ["inline", "allocated"];
/// Words in the heading of a column of counts, and of a column of sizes.
const COUNT_WORDS: &str = "count counts objects objs instances live number num blocks allocations";
const SIZE_WORDS: &str = "byte bytes size sizes sizeof memory mem rss kb kib mb mib gb gib";

#[derive(Clone, Debug, Default)]
pub struct Counts {
    pub path: PathBuf,
    pub rows: Vec<(String, ObjectCount)>,
    /// From `/proc/slabinfo`, in place of `rows`.
    pub caches: Vec<Cache>,
    /// The first cell of each leading row that was taken for a title.
    pub titles: Vec<String>,
}

impl Counts {
    pub fn read(path: &Path) -> Result<Self, Error> {
        parse(path, &input::read_text(path)?).map_err(|cause| Error::new(path, cause, SHAPE))
    }

    /// Writes each type's objects that have a block to themselves, and its other objects.
    pub fn to_csv<'a>(counts: impl IntoIterator<Item = (&'a str, (u64, u64))>) -> String {
        let mut text = "type,count,placement\n".to_owned();
        for (name, (alone, inline)) in counts {
            for (count, placement) in [(alone, "allocated"), (inline, "inline")] {
                if count > 0 {
                    text += &format!("{},{count},{placement}\n", as_text_cell(name));
                }
            }
        }
        text
    }
}

/// A spreadsheet takes a cell that starts with one of these for a formula, unless `'` stands first.
const FORMULA_MARKS: [char; 4] = ['=', '+', '-', '@'];

/// A name is quoted if it holds what any spreadsheet splits cells at.
fn as_text_cell(name: &str) -> String {
    let name = name.replace(char::is_control, " ");
    let guard = if name.trim_start().starts_with(FORMULA_MARKS) { "'" } else { "" };
    match name.contains([',', ';', '|', '"']) {
        true => format!("\"{guard}{}\"", name.replace('"', "\"\"")),
        false => format!("{guard}{name}"),
    }
}

/// The marks between a row's cells. Those inside quotes or brackets are a part of a name.
fn separator_in(row: &str) -> char {
    let (mut depth, mut is_quoted, mut marks) = (0u32, false, Vec::new());
    for next in row.chars() {
        match next {
            '"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            '[' | '(' | '<' => depth += 1,
            ']' | ')' | '>' => depth = depth.saturating_sub(1),
            _ => marks.extend((depth == 0).then_some(next)),
        }
    }
    ['\t', ';', '|'].into_iter().find(|mark| marks.contains(mark)).unwrap_or(',')
}

fn parse(path: &Path, text: &str) -> Result<Counts, String> {
    if let Some(caches) = slabinfo::parse(text).transpose()?.filter(|all| !all.is_empty()) {
        return Ok(Counts { path: path.to_owned(), caches, ..Counts::default() });
    }
    let lines: Vec<&str> =
        text.split(['\n', '\r']).filter(|line| line.contains(char::is_alphanumeric)).collect();
    let last = lines.iter().rfind(|line| !line.starts_with('#')).copied().unwrap_or_default();
    let separator = separator_in(last);
    let (mut rows, mut titles, mut count_column) = (Vec::new(), Vec::new(), None);
    let mut size_heading = None::<String>;
    for line in lines.into_iter().filter(|line| !line.trim_start().starts_with('#')) {
        let cells = cells(line, separator)?;
        let numbers: Vec<u64> = cells.iter().filter_map(|cell| number(cell)).collect();
        let is_placement =
            |cell: &str| PLACEMENTS.iter().any(|word| word.eq_ignore_ascii_case(cell));
        let is_word = |cell: &&String| cell.contains(char::is_alphabetic) && number(cell).is_none();
        let mut words = cells.iter().filter(is_word);
        let name = words.clone().find(|cell| !is_placement(cell)).or_else(|| words.next());
        let has_figure =
            cells.iter().any(|cell| cell.starts_with(|c: char| c.is_ascii_digit() || c == '-'));
        let count = match (count_column, &numbers[..]) {
            (Some((column, width)), _) if cells.len() == width => {
                cells.get(column).and_then(|cell: &String| number(cell))
            }
            (_, [only]) => Some(*only),
            _ => None,
        };
        if has_figure && let Some(heading) = &size_heading {
            return Err(format!("its column `{heading}` holds sizes, and none holds counts"));
        }
        match name.zip(count) {
            Some((name, all)) => {
                let is_inline = cells.iter().any(|cell| cell.eq_ignore_ascii_case("inline"));
                let inline = if is_inline { all } else { 0 };
                let bare = name.strip_prefix('\'');
                let bare = bare.filter(|rest| rest.trim_start().starts_with(FORMULA_MARKS));
                rows.push((bare.unwrap_or(name).to_owned(), ObjectCount { all, inline }));
            }
            None if rows.is_empty() && !has_figure && count_column.is_none() => {
                count_column = counts_in(&cells).map(|column| (column, cells.len()));
                let sizes = cells.iter().find(|cell| has_word(cell, SIZE_WORDS));
                // A title has one cell, and may speak of sizes without heading a column of them.
                let heads_sizes = cells.len() > 1 && count_column.is_none();
                size_heading = if heads_sizes { sizes.cloned() } else { None };
                if count_column.is_none() {
                    titles.extend(name.cloned());
                }
            }
            None => {
                let row = line.trim();
                return Err(format!("the row `{row}` does not hold one name and one count"));
            }
        }
    }
    if rows.is_empty() {
        return Err("it holds no counts".to_owned());
    }
    Ok(Counts { path: path.to_owned(), rows, caches: Vec::new(), titles })
}

/// Words are runs of letters, and each capital after a small letter starts one.
fn has_word(heading: &str, words: &str) -> bool {
    let is_joined = |one: &u8, next: &u8| {
        let starts_word = one.is_ascii_lowercase() && next.is_ascii_uppercase();
        one.is_ascii_alphabetic() && next.is_ascii_alphabetic() && !starts_word
    };
    heading.as_bytes().chunk_by(is_joined).any(|own| is_one_of(own, words))
}

fn is_one_of(word: &[u8], words: &str) -> bool {
    words.split(' ').any(|listed| listed.as_bytes().eq_ignore_ascii_case(word))
}

/// The column of counts in a row of headings. One that is headed by a single word is preferred.
fn counts_in(headings: &[String]) -> Option<usize> {
    let is_plain = |cell: &String| is_one_of(cell.as_bytes(), COUNT_WORDS);
    let is_worded = |cell: &String| {
        headings.len() > 1 && has_word(cell, COUNT_WORDS) && !has_word(cell, SIZE_WORDS)
    };
    headings.iter().position(is_plain).or_else(|| headings.iter().rposition(is_worded))
}

fn cells(line: &str, separator: char) -> Result<Vec<String>, String> {
    let mut reader = csv::ReaderBuilder::new();
    reader.has_headers(false).delimiter(separator as u8);
    let record =
        reader.from_reader(line.trim_matches(' ').as_bytes()).into_records().next().transpose();
    let mut cells: Vec<String> = Vec::new();
    for cell in record.map_err(|error| error.to_string())?.iter().flatten() {
        match cells.last_mut() {
            // A script may leave the commas between template arguments unquoted.
            Some(open) if open.matches('<').count() > open.matches('>').count() => {
                *open += &format!(",{cell}")
            }
            _ => cells.push(cell.trim().trim_matches('"').to_owned()),
        }
    }
    while cells.pop_if(|cell| cell.is_empty()).is_some() {}
    // `uniq -c` puts the count first, and a space after it.
    if let [only] = &cells[..]
        && let Some((count, name)) =
            only.split_once(' ').filter(|(count, _)| number(count).is_some())
    {
        return Ok(vec![name.trim().to_owned(), count.to_owned()]);
    }
    Ok(cells)
}

/// A whole number, with or without separators between its thousands.
fn number(cell: &str) -> Option<u64> {
    let cell = cell.strip_suffix(".0").or(cell.strip_suffix(".00")).unwrap_or(cell);
    let groups: Vec<&str> = cell.split([',', '.', '_', '\'', ' ', '\u{a0}', '\u{202f}']).collect();
    if !cell.contains(['e', 'E']) {
        let is_grouped = groups[1..].iter().all(|group| group.len() == 3);
        return groups.concat().parse().ok().filter(|_| is_grouped);
    }
    // A spreadsheet writes a large number as 1.2E+07.
    let value: f64 = cell.parse().ok()?;
    (value >= 0.0 && value.fract() == 0.0).then_some(value as u64)
}

#[cfg(test)]
mod tests {
    fn parse(text: &str) -> Result<Vec<(String, u64)>, String> {
        let rows = super::parse("counts".as_ref(), text)?.rows.into_iter();
        Ok(rows.map(|(name, count)| (name, count.all)).collect())
    }

    #[test]
    fn ordinary_variants_read_alike() {
        let wanted = [("Map<int, char>".to_owned(), 12_000_000), ("Crate".to_owned(), 3)];
        for text in [
            "\"Map<int, char>\",12000000\nCrate,3\n",
            "Map<int, char>,12000000\r\n\r\nCrate , 3,\r\n,\r\n",
            "Heap census 2026\rType;Count\rMap<int, char>;12.000.000\rCrate;3",
            "COUNT\tbytes\tNAME\n1.2E+07\t9\tMap<int, char>\n3E+00\t7\tCrate\n",
            "# live objects\ntype,count\n\"Map<int, char>\",\"12,000,000\"\nCrate,3.0\n",
            "Live objects by size\nclass,liveBytes,Live objects\n\"Map<int, char>\",9,12000000\nCrate,7,3",
            " 12000000 Map<int, char>\n        3 Crate\n",
        ] {
            assert_eq!(parse(text).as_deref(), Ok(&wanted[..]), "{text:?}");
        }
    }

    #[test]
    fn written_names_are_no_formulas_and_are_read_back() {
        for name in
            ["=cmd|' /C calc'!A0", "+x", "-x", "@x", "Slot<[u8; 4]>", "a;=b", "Map<\"a\", b>"]
        {
            let text = super::Counts::to_csv([(name, (7, 0))]);
            let cell = text.lines().nth(1).unwrap().trim_start_matches('"');
            assert!(!cell.starts_with(super::FORMULA_MARKS), "{text}");
            assert_eq!(parse(&text), Ok(vec![(name.to_owned(), 7)]));
        }
        assert_eq!(parse("Slot<[u8; 4]>,7"), Ok(vec![("Slot<[u8; 4]>".to_owned(), 7)]));
    }

    #[test]
    fn a_row_may_say_that_its_objects_are_inline() {
        let text = "placement;type;count\nInline;Cell;7\nallocated;Cell;2\n;Row;1\n";
        let counts = super::parse("counts".as_ref(), text).unwrap();
        let rows = counts.rows.iter().map(|(name, count)| (&name[..], count.inline));
        assert_eq!(Vec::from_iter(rows), [("Cell", 7), ("Cell", 0), ("Row", 0)]);
    }

    #[test]
    fn a_row_that_could_be_misread_is_named() {
        for (text, cause) in [
            ("Crate,1,200\n", "`Crate,1,200`"),
            ("type,count\nCrate,1,200\n", "`Crate,1,200`"),
            ("Crate,-4\n", "`Crate,-4`"),
            ("Item,2\nCrate,many\n", "`Crate,many`"),
            ("type,count\nCrate,n/a\nItem,2\n", "`Crate,n/a`"),
            ("type,count\n", "no counts"),
            ("type,bytes\nCrate,2400\n", "`bytes` holds sizes"),
            ("Heap\nClass;Live size (KB)\nCrate;24\n", "`Live size (KB)` holds sizes"),
        ] {
            assert!(parse(text).unwrap_err().contains(cause), "{text:?}");
        }
    }
}
