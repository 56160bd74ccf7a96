//! A unified diff of bytes, so that every encoding and line end survives `git apply`.

use similar::{Algorithm, DiffTag};

use super::Span;

const CONTEXT_LINES: usize = 3;

pub fn unified_diff(name: &str, old: &[u8], new: &[u8]) -> Vec<u8> {
    let [old, new] =
        [old, new].map(|text| text.split_inclusive(|&byte| byte == b'\n').collect::<Vec<_>>());
    // A tab ends a name that has a space in it.
    let end = if name.contains(' ') { "\t" } else { "" };
    let mut out = format!("--- a/{name}{end}\n+++ b/{name}{end}\n").into_bytes();
    let steps = similar::capture_diff_slices(Algorithm::Myers, &old, &new);
    for hunk in similar::group_diff_ops(steps, CONTEXT_LINES) {
        let (Some(first), Some(last)) = (hunk.first(), hunk.last()) else { continue };
        let before = numbered(first.old_range().start..last.old_range().end);
        let after = numbered(first.new_range().start..last.new_range().end);
        out.extend(format!("@@ -{before} +{after} @@\n").bytes());
        for step in &hunk {
            if step.tag() == DiffTag::Equal {
                write_lines(&mut out, b' ', &old[step.old_range()]);
            } else {
                write_lines(&mut out, b'-', &old[step.old_range()]);
                write_lines(&mut out, b'+', &new[step.new_range()]);
            }
        }
    }
    out
}

fn numbered(lines: Span) -> String {
    format!("{},{}", lines.start + usize::from(!lines.is_empty()), lines.len())
}

fn write_lines(out: &mut Vec<u8>, mark: u8, lines: &[&[u8]]) {
    for line in lines {
        out.push(mark);
        out.extend_from_slice(line);
        if !line.ends_with(b"\n") {
            out.extend_from_slice(b"\n\\ No newline at end of file\n");
        }
    }
}
