//! Reads virtual base offsets from the vbtable that a class's own vbptr points to.

use super::class::Class;
use super::fields::{self, Entry};
use super::symbols::Symbols;
use super::types::Types;

/// Classes that share one vbptr, past which the table's name is not worked out.
const CHAIN: usize = 6;
const BASES: usize = 256;

/// Each virtual base's type index and offset. None unless the table is known for certain.
pub fn offsets(
    types: &Types,
    symbols: &Symbols,
    class: &Class,
    entries: &[Entry],
) -> Option<Vec<(u32, u64)>> {
    if symbols.vbtables.is_empty() {
        return None;
    }
    let chain = sharers(types, class, entries)?;
    // Where a base is repeated, one name could be the table of either copy.
    let mut bases = Vec::new();
    list_bases(types, entries, &mut bases)?;
    if chain[1..].iter().any(|name| bases.iter().filter(|base| base.mangled == *name).count() > 1) {
        return None;
    }
    // A class with several tables names each by some of the bases on the way to its vbptr.
    let mut names = Vec::new();
    for chosen in 0..1usize << chain.len() {
        let path: Vec<&[u8]> =
            (0..chain.len()).filter(|at| chosen >> at & 1 == 1).map(|at| chain[at]).collect();
        names.extend(symbol(chain[0], path.iter().copied()));
        names.extend(symbol(chain[0], path.iter().rev().copied()));
    }
    names.sort_unstable();
    names.dedup();
    let [table] =
        names.iter().filter_map(|name| symbols.vbtables.get(&name[..])).collect::<Vec<_>>()[..]
    else {
        return None;
    };
    let mut offsets = Vec::new();
    for entry in entries {
        if let Entry::VirtualBase { class: base, vbptr, table_index, .. } = *entry {
            let distance = i32::from_le_bytes(
                *table.get(usize::try_from(table_index).ok()?.checked_mul(4)?..)?.first_chunk()?,
            );
            offsets.push((
                base,
                vbptr.checked_add_signed(distance.into()).filter(|&offset| offset <= class.size)?,
            ));
        }
    }
    Some(offsets)
}

struct ListedBase<'a> {
    mangled: &'a [u8],
    is_virtual: bool,
}

/// Lists each base once for each path to it.
fn list_bases<'a>(
    types: &Types<'a>,
    entries: &[Entry],
    found: &mut Vec<ListedBase<'a>>,
) -> Option<()> {
    for entry in entries {
        if let Entry::Base { class, .. } | Entry::VirtualBase { class, is_direct: true, .. } =
            *entry
        {
            if found.len() >= BASES {
                return None;
            }
            let (_, base) = types.definition(class)?;
            found.push(ListedBase {
                mangled: base.unique.get(4..).unwrap_or_default(),
                is_virtual: matches!(entry, Entry::VirtualBase { .. }),
            });
            list_bases(types, &fields::entries(types.table, base.fields).ok()?, found)?;
        }
    }
    Some(())
}

/// The mangled names of the class, and of the bases whose vbptr it shares.
fn sharers<'a>(
    types: &Types<'a>,
    class: &Class<'a>,
    entries: &[Entry<'a>],
) -> Option<Vec<&'a [u8]>> {
    let mangled = |class: &Class<'a>| class.unique.strip_prefix(b".?A")?.get(1..);
    let (mut chain, mut entries) = (vec![mangled(class)?], entries.to_vec());
    while chain.len() < CHAIN {
        let with_vbptr = |entry: &Entry| {
            let Entry::Base { class, .. } = *entry else { return None };
            let (_, base) = types.definition(class)?;
            let inner = fields::entries(types.table, base.fields).ok()?;
            // clang lists no indirect virtual base that is also a direct base, so all bases are asked.
            let mut above = Vec::new();
            list_bases(types, &inner, &mut above)?;
            above.iter().any(|base| base.is_virtual).then_some((base, inner))
        };
        let Some((base, inner)) = entries.iter().find_map(with_vbptr) else { break };
        chain.push(mangled(&base)?);
        entries = inner;
    }
    Some(chain)
}

/// None where a template or a local scope would make the back-references hard to follow.
fn symbol<'a>(class: &'a [u8], path: impl Iterator<Item = &'a [u8]>) -> Option<Vec<u8>> {
    let components = |name: &'a [u8]| {
        let is_simple = |part: &&[u8]| {
            part.first().is_some_and(|first| *first != b'?' && !first.is_ascii_digit())
        };
        let all: Vec<&[u8]> = name.strip_suffix(b"@@")?.split(|&byte| byte == b'@').collect();
        all.iter().all(is_simple).then_some(all)
    };
    let (mut symbol, mut known) = ([b"??_8", class, b"7B"].concat(), components(class));
    for base in path {
        let known = known.as_mut()?;
        for component in components(base)? {
            match known.iter().take(10).position(|earlier| *earlier == component) {
                Some(number) => symbol.push(b'0' + number as u8),
                None => {
                    symbol.extend([component, b"@"].concat());
                    known.push(component);
                }
            }
        }
        symbol.push(b'@');
    }
    symbol.push(b'@');
    Some(symbol)
}
