//! Cuts the deepest parts out of a saved report.
//!
//! serde_json refuses what nests over 128 levels, as the entry of a class with 70 levels of bases
//! does. No comparison looks that far down: each base is compared in an entry of its own.

/// A comparison opens this many levels of parts.
pub const LEVELS: usize = 50;
/// Each level of parts is an array of objects, inside the report, its `types` and an entry.
const DEPTH: usize = 3 + 2 * LEVELS;

/// A valid JSON text, with every array emptied that lies inside more than `DEPTH` others or objects.
pub fn shallow(json: &str) -> String {
    let (mut kept, mut kept_from) = (String::with_capacity(json.len()), 0);
    let (mut depth, mut cut_at, mut is_in_string) = (0usize, None, false);
    let mut bytes = json.bytes().enumerate();
    while let Some((position, byte)) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' => is_in_string = !is_in_string,
            _ if is_in_string => {}
            b'[' | b'{' => {
                if byte == b'[' && depth > DEPTH && cut_at.is_none() {
                    kept += &json[kept_from..=position];
                    cut_at = Some(depth);
                }
                depth += 1;
            }
            b']' | b'}' => {
                depth = depth.saturating_sub(1);
                if cut_at == Some(depth) {
                    (kept_from, cut_at) = (position, None);
                }
            }
            _ => {}
        }
    }
    kept + &json[kept_from..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_deepest_arrays_are_emptied() {
        let inside = |depth, text| format!("{}{text}{}", "[".repeat(depth), "]".repeat(depth));
        let text = r#"["\"]", {"a": [1]}], "[é""#;
        assert_eq!(shallow(&inside(DEPTH - 2, text)), inside(DEPTH - 2, text));
        assert_eq!(shallow(&inside(DEPTH + 1, text)), inside(DEPTH + 1, r#"[], "[é""#));
    }
}
