//! Three-way merges between a file's original text, its patched text, and the user's later version.

use similar::{Algorithm, DiffTag, MergeResolution, TextMerge};

/// `edited` without the changes that lead from `original` to `patched`. None if the user's own
/// changes touch the same lines.
pub fn without_patch(edited: &[u8], original: &[u8], patched: &[u8]) -> Option<Vec<u8>> {
    // Each byte becomes one character, so that any encoding survives.
    let [base, ours, theirs]: [String; 3] =
        [patched, edited, original].map(|text| text.iter().copied().map(char::from).collect());
    let merge = TextMerge::from_lines(base.as_str(), ours.as_str(), theirs.as_str());
    let mut merged = String::new();
    for region in merge.regions() {
        match region.resolution() {
            MergeResolution::Conflict => return None,
            MergeResolution::Theirs => {
                merged.extend(region.theirs_range().filter_map(|line| merge.theirs_line(line)));
            }
            _ => merged.extend(region.ours_range().filter_map(|line| merge.ours_line(line))),
        }
    }
    Some(merged.chars().map(|byte| byte as u8).collect())
}

/// Whether `edited` holds the whole patch. An editor that had the file open may save it without.
pub fn has_patch(edited: &[u8], original: &[u8], patched: &[u8]) -> bool {
    // Taking out the reverse patch applies the patch, which changes nothing if it is there.
    match without_patch(edited, patched, original) {
        Some(with_patch) => with_patch == edited,
        None => !is_nearer_to_original(edited, original, patched),
    }
}

/// Tells which text the user started from, where the lines themselves no longer do.
pub fn is_nearer_to_original(edited: &[u8], original: &[u8], patched: &[u8]) -> bool {
    distance(edited, original) < distance(edited, patched)
}

/// The number of words that only one of the texts has in that place.
fn distance(one: &[u8], other: &[u8]) -> usize {
    let [one, other] = [one, other].map(|text| {
        let words = text.split(|&byte| !byte.is_ascii_alphanumeric() && byte != b'_');
        words.filter(|word| !word.is_empty()).collect::<Vec<_>>()
    });
    let steps = similar::capture_diff_slices(Algorithm::Myers, &one, &other);
    let changes = steps.iter().filter(|step| step.tag() != DiffTag::Equal);
    changes.map(|step| step.old_range().len() + step.new_range().len()).sum()
}
