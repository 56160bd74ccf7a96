//! Reads what a function's mangled name says: whose function it is, and how a thunk moves `this`.

use crate::abi::vtables::{Adjustment, Stored};

/// What compilers put into the slot of a pure or a deleted function.
pub fn is_placeholder(symbol: &str) -> bool {
    ["cxa_pure_virtual", "cxa_deleted_virtual", "purecall"].iter().any(|name| symbol.contains(name))
}

/// The adjustment of an Itanium thunk, and whether it converts the result too.
pub fn itanium(symbol: &str) -> (Adjustment, bool) {
    fn number(text: &mut &str) -> Option<i64> {
        let (digits, rest) = text.split_once('_')?;
        *text = rest;
        digits.replacen('n', "-", 1).parse().ok()
    }
    let parse = || {
        let rest = symbol.strip_prefix("_ZT")?;
        let (kind, mut text) = rest.strip_prefix('c').unwrap_or(rest).split_at_checked(1)?;
        let fixed = number(&mut text)?;
        let stored = if kind == "v" { Some(Stored::CallOffset(number(&mut text)?)) } else { None };
        Some((Adjustment { fixed, stored }, rest.starts_with('c')))
    };
    parse().unwrap_or_default()
}

/// The adjustment of an MSVC thunk. It follows the function's qualified name, which ends in `@`.
pub fn msvc(symbol: &str) -> Adjustment {
    let ends_name = |&(at, _): &(usize, &str)| {
        symbol[..at].ends_with(|last: char| last == '@' || last.is_ascii_digit())
    };
    let mut rests = symbol.match_indices('@').filter(ends_name).map(|(at, _)| &symbol[at + 1..]);
    rests.find_map(msvc_adjustment).unwrap_or_default()
}

fn msvc_adjustment(text: &str) -> Option<Adjustment> {
    let (adjustment, rest) = if let Some(text) = text.strip_prefix("$R") {
        let ([vbptr, entry, vtordisp, fixed], rest) = msvc_numbers(text.get(1..)?)?;
        (Adjustment { fixed, stored: Some(Stored::VtordispEx { vtordisp, vbptr, entry }) }, rest)
    } else if let Some(text) = text.strip_prefix('$') {
        let ([vtordisp, back], rest) = msvc_numbers(text.strip_prefix(['0', '2', '4'])?)?;
        (Adjustment { fixed: -back, stored: Some(Stored::Vtordisp(vtordisp)) }, rest)
    } else {
        let ([back], rest) = msvc_numbers(text.strip_prefix(['G', 'O', 'W'])?)?;
        (Adjustment { fixed: -back, stored: None }, rest)
    };
    // The qualifiers of `this` and the calling convention follow.
    let rest =
        rest.trim_start_matches(['E', 'F', 'G', 'H', 'I']).strip_prefix(['A', 'B', 'C', 'D'])?;
    rest.starts_with(['A', 'E', 'G', 'I', 'Q']).then_some(adjustment)
}

/// A digit stands for the next number, and any other number is hexadecimal in `A` to `P`.
fn msvc_numbers<const N: usize>(mut text: &str) -> Option<([i64; N], &str)> {
    let mut numbers = [0; N];
    for number in &mut numbers {
        if let Some(digit) = text.chars().next()?.to_digit(10) {
            (*number, text) = (i64::from(digit) + 1, &text[1..]);
            continue;
        }
        let (digits, rest) =
            text.split_once('@').filter(|(digits, _)| (1..=8).contains(&digits.len()))?;
        let push = |value: u32, digit: u8| {
            matches!(digit, b'A'..=b'P').then(|| value << 4 | u32::from(digit - b'A'))
        };
        (*number, text) = (i64::from(digits.bytes().try_fold(0, push)? as i32), rest);
    }
    Some((numbers, text))
}
