//! Finds the named types that another type leads to or mentions.

use foldhash::HashSet;
use gimli::constants as dw;

use super::decoder::Decoder;
use super::naming::is_nameless;
use super::types::record_kind;
use crate::dwarf::fault::{Fault, Result};
use crate::dwarf::index::{Die, MAX_DEPTH};
use crate::dwarf::raw::{Attr, Role};
use crate::model::{Link, Mention, NamedType};

/// The record or enum under any typedefs, qualifiers, arrays and pointers.
fn named_entry(mut next: Option<Die<'_>>) -> Result<Option<NamedType<Die<'_>>>> {
    let mut pointers = 0u8;
    for _ in 0..MAX_DEPTH {
        let Some(die) = next else { break };
        match die.abbrev.role {
            Role::Record | Role::Enumeration => {
                return Ok(Some(NamedType { target: die, pointers }));
            }
            Role::FunctionType => break,
            _ if die.tag() == dw::DW_TAG_ptr_to_member_type => break,
            _ => pointers = pointers.saturating_add(die.is_pointer().into()),
        }
        next = die.ty()?;
    }
    // Go lets a pointer type point to itself, so a chain without an end is no damage.
    Ok(None)
}

impl Decoder<'_> {
    pub fn named_type(&mut self, ty: Option<Die>) -> Result<Option<NamedType<Link>>> {
        let Some(NamedType { target, pointers }) = named_entry(ty)? else { return Ok(None) };
        Ok(Some(NamedType { target: self.link_to(target)?, pointers }))
    }

    /// Appends one item for each type argument of a template or a pack.
    pub fn template_arguments(
        &mut self,
        template: Die,
        arguments: &mut Vec<Option<NamedType<Link>>>,
    ) -> Result<()> {
        template.for_each_child(|child| {
            match child.tag() {
                dw::DW_TAG_template_type_parameter => arguments.push(self.named_type(child.ty()?)?),
                dw::DW_TAG_GNU_template_parameter_pack if child.tag() == template.tag() => {
                    return Err(Fault::Misplaced(child.tag()));
                }
                dw::DW_TAG_GNU_template_parameter_pack => {
                    self.template_arguments(child, arguments)?
                }
                _ => {}
            }
            Ok(())
        })
    }

    /// The typedefs, records and enums that stand in a type's spelling.
    pub fn mentions(&mut self, ty: Option<Die>) -> Result<Vec<Mention<Link>>> {
        let (mut mentions, mut seen) = (Vec::new(), HashSet::default());
        let mut waiting = vec![(ty, true)];
        while let Some((ty, is_by_value)) = waiting.pop() {
            let Some(die) = ty.filter(|die| seen.insert((die.address(), is_by_value))) else {
                continue;
            };
            if matches!(die.abbrev.role, Role::Record | Role::Enumeration | Role::Typedef) {
                mentions.push(self.mention(die, is_by_value)?);
                continue;
            }
            let inner_by_value = match die.tag() {
                dw::DW_TAG_subroutine_type => {
                    let parameters = die.parameters()?.written.into_iter().rev();
                    waiting.extend(parameters.map(|parameter| (Some(parameter), false)));
                    false
                }
                dw::DW_TAG_ptr_to_member_type => {
                    let class = die.reference(Attr::ContainingType)?;
                    waiting.push((class.map(Die::behind_stub).transpose()?, false));
                    false
                }
                // C wants an array's element complete, even behind a pointer.
                dw::DW_TAG_array_type => true,
                _ => is_by_value && !die.is_pointer(),
            };
            waiting.push((die.ty()?, inner_by_value));
        }
        Ok(mentions)
    }

    fn mention(&mut self, die: Die, is_by_value: bool) -> Result<Mention<Link>> {
        let is_named = die.node().namer != 0
            || !is_nameless(die.name()?)
            || !is_nameless(die.declaration()?.name()?);
        Ok(Mention {
            target: self.link_to(die)?,
            name: if is_named { self.namer.qualified(die)? } else { String::new() },
            kind: (die.abbrev.role != Role::Typedef).then(|| record_kind(&die)),
            is_by_value,
        })
    }
}
