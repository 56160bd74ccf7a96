//! Closures and futures. rustc calls their types `{closure_env#0}`, `{async_fn_env#0}` and so on.

use gimli::constants as dw;

use crate::dwarf::decode::lines::Files;
use crate::dwarf::decode::naming::text;
use crate::dwarf::fault::Result;
use crate::dwarf::index::Die;
use crate::dwarf::raw::{Attr, Role};
use crate::model::{ClosureKind, Record};

/// A closure's function is looked for among this many entries of its scope.
const NEIGHBOURS: usize = 256;

/// `closure` and `#0}` for `{closure_env#0}<T>`.
fn kind_and_number(name: &[u8]) -> Option<(&[u8], &[u8])> {
    let name = name.strip_prefix(b"{")?;
    let name = &name[..=memchr::memchr(b'}', name)?];
    let mark = memchr::memmem::find(name, b"_env#")?;
    Some((&name[..mark], &name[mark + "_env".len()..]))
}

fn members(record: Die<'_>) -> impl Iterator<Item = Die<'_>> {
    record.children().filter(|child| child.tag() == dw::DW_TAG_member)
}

/// Sets `closure` and the source, and names a future's states, which rustc only numbers.
pub fn recognise(die: Die, record: &mut Record, files: &mut Files) -> Result<()> {
    let Some((kind, number)) = kind_and_number(die.name()?) else { return Ok(()) };
    let Some(variants) = die.children().find(|child| child.tag() == dw::DW_TAG_variant_part) else {
        record.closure = Some(ClosureKind::Closure);
        let function = [b"{", kind, number].concat();
        for entry in die.scope().iter().flat_map(Die::children).take(NEIGHBOURS) {
            if entry.abbrev.role == Role::Function && entry.name()?.starts_with(&function) {
                record.source = files.source_of(entry)?;
                break;
            }
        }
        return Ok(());
    };
    record.closure = Some(ClosureKind::Future);
    let states: Vec<Die> = variants.children().flat_map(members).collect();
    for (member, state) in record.members.iter_mut().zip(&states) {
        if let Some(ty) = state.ty()? {
            member.name = text(ty.name()?);
        }
    }
    // The first state is the one before any poll, and lies at the function's own line.
    if let Some(&unresumed) = states.first() {
        record.source = files.source_of(unresumed)?;
    }
    Ok(())
}

/// None unless `record` is a state of a future. A state lists its locals, then the arguments.
///
/// LLVM writes the first of two members with one name in place of the second. So an argument that
/// is also held as a local is taken from the first state, and a shadowed local is lost. The
/// flag tells whether one is.
pub fn members_of_state(record: Die<'_>) -> Result<Option<(Vec<Die<'_>>, bool)>> {
    let Some(future) = record.scope().filter(|scope| scope.abbrev.role == Role::Record) else {
        return Ok(None);
    };
    if kind_and_number(future.name()?).is_none() {
        return Ok(None);
    }
    let unresumed = future.children().find(|child| child.abbrev.role == Role::Record);
    let arguments: Vec<Die> = unresumed.into_iter().flat_map(members).collect();
    let mut listed: Vec<Die> = members(record).collect();
    let Some(locals) = listed.len().checked_sub(arguments.len()) else { return Ok(None) };
    for (member, argument) in listed[locals..].iter().zip(&arguments) {
        if member.name()? != argument.name()? {
            return Ok(None);
        }
    }
    listed.truncate(locals);
    let (mut distinct, mut seen) = (Vec::new(), foldhash::HashSet::default());
    for local in listed {
        if seen.insert((local.name()?, local.constant(Attr::MemberLocation))) {
            distinct.push(local);
        }
    }
    let has_lost_some = distinct.len() < locals;
    distinct.extend(arguments);
    Ok(Some((distinct, has_lost_some)))
}
