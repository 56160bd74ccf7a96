//! Structural hashes, which recognise a repeated type before anything is decoded or allocated.
//!
//! A type's identity covers its place in the source, its member functions and all that it holds by
//! value. Past a pointer only names count, so a unit that defines the pointee agrees with one that
//! merely declares it. Within one file a string counts by its offset, so that the string table is
//! not even read.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use gimli::constants as dw;

use super::die::{Die, View};
use super::line_table::LineTable;
use super::root::{self, Root};
use super::tables::NodeFlags;
use crate::dwarf::fault::{Fault, Result};
use crate::dwarf::raw::{Attr, Class, Reader, Role, hash_text, mix};
use crate::model::limits;

/// A type takes a few entries for each level that it nests: typedefs, qualifiers, arrays.
pub const MAX_DEPTH: usize = 4 * limits::NESTING;

#[inline(always)]
fn remembered(
    memo: &AtomicU64,
    depth: usize,
    work_out: impl FnOnce() -> Result<u64>,
) -> Result<u64> {
    match memo.load(Relaxed) {
        0 if depth > MAX_DEPTH => Err(Fault::TooDeep),
        0 => {
            let hash = work_out()? | 1;
            memo.store(hash, Relaxed);
            Ok(hash)
        }
        known => Ok(known),
    }
}

impl Die<'_> {
    pub fn identity(&self) -> Result<u64> {
        self.identity_at(0)
    }

    /// Whether a type that has been hashed holds this one by value.
    pub fn is_held(&self) -> bool {
        self.memo().identity.load(Relaxed) != 0
    }

    /// Equal for a type's definition and its declarations.
    pub fn name_hash(&self) -> Result<u64> {
        self.name_hash_at(0)
    }

    fn identity_at(&self, depth: usize) -> Result<u64> {
        remembered(&self.memo().identity, depth, || self.work_out_identity(depth + 1))
    }

    fn name_hash_at(&self, depth: usize) -> Result<u64> {
        remembered(&self.memo().name, depth, || self.work_out_name(depth + 1))
    }

    /// The hot path: nearly every member's type is in this unit and already hashed.
    #[inline(always)]
    fn type_identity(&self, depth: usize) -> Result<u64> {
        let Some(reference) = self.value(Attr::Type) else { return Ok(0) };
        let index = self.view.index;
        if reference.class == Class::UnitRef
            && let Ok(node) = index.tables.find(reference.number)
            && let known @ 1.. = index.tables.memos[node as usize].identity.load(Relaxed)
        {
            return Ok(known);
        }
        self.view.follow(reference)?.identity_at(depth)
    }

    #[inline(always)]
    fn type_name_hash(&self, attr: Attr, depth: usize) -> Result<u64> {
        let Some(reference) = self.value(attr) else { return Ok(0) };
        let tables = &self.view.index.tables;
        if reference.class == Class::UnitRef
            && let Ok(node) = tables.find(reference.number)
            && let known @ 1.. = tables.memos[node as usize].name.load(Relaxed)
        {
            return Ok(known);
        }
        self.view.follow(reference)?.name_hash_at(depth)
    }

    #[inline(always)]
    fn own_name_hash(&self) -> Result<u64> {
        self.text_hash(Attr::Name)
    }

    /// Zero if it lacks the attribute.
    #[inline(always)]
    pub fn text_hash(&self, attr: Attr) -> Result<u64> {
        let Some(name) = self.value(attr) else { return Ok(0) };
        let View { dwarf, unit, index } = self.view;
        let (section, offset) = root::string_place(dwarf, unit, index.string_offsets_base, name)?;
        if name.class == Class::InlineString {
            let text = section[offset..].iter().take_while(|&&byte| byte != 0);
            return Ok(text.fold(1, |hash, &byte| mix(hash, byte.into())));
        }
        if dwarf.has_many_files {
            return Ok(hash_text(Reader::new(section, offset).string()?));
        }
        let is_shared = unit.is_supplementary || name.class == Class::SupplementString;
        Ok(offset as u64 * 4
            + 2 * u64::from(is_shared)
            + u64::from(name.class == Class::LineString)
            + 4)
    }

    #[inline(always)]
    fn with_numbers<const N: usize>(&self, mut hash: u64, attrs: [Attr; N]) -> u64 {
        if !self.abbrev.has_any(attrs) {
            return hash;
        }
        for attr in attrs {
            hash = match self.value(attr) {
                None => continue,
                Some(value) if value.class == Class::Constant => {
                    mix(hash ^ attr as u64, value.number)
                }
                Some(_) => mix(hash ^ attr as u64, hash_text(self.block(attr).unwrap_or_default())),
            };
        }
        hash
    }

    fn work_out_identity(&self, depth: usize) -> Result<u64> {
        if let Some(definition) = self.reference(Attr::Signature)? {
            return definition.identity_at(depth);
        }
        if self.is_pointer() || self.abbrev.role == Role::FunctionType {
            return Ok(self.with_numbers(self.name_hash_at(depth)?, [Attr::ByteSize]));
        }
        let is_named = self.is_named_by_scope() || self.tag() == dw::DW_TAG_ptr_to_member_type;
        let name = if is_named {
            self.name_hash_at(depth)?
        } else {
            self.with_operands(
                self.with_numbers(mix(self.tag().0.into(), self.own_name_hash()?), [Attr::Vector]),
                depth,
            )?
        };
        let hash = self.with_numbers(name, [Attr::ByteSize, Attr::Alignment]);
        Ok(match self.tag() {
            _ if self.is_defined_record() => {
                let hash = mix(mix(hash, self.view.index.dialect_hash), self.tag().0.into());
                let hash = self.with_numbers(mix(hash, self.file_hash()), [Attr::Line]);
                self.with_parts(hash, depth)?
            }
            _ if self.abbrev.role == Role::Record => name,
            dw::DW_TAG_ptr_to_member_type => hash,
            dw::DW_TAG_enumeration_type => {
                self.with_enumerators(mix(hash, self.type_identity(depth)?))?
            }
            _ => mix(hash, self.type_identity(depth)?),
        })
    }

    /// Each unit numbers its files differently, so a file counts by its name.
    fn file_hash(&self) -> u64 {
        let View { dwarf, unit, index } = self.view;
        let read = || {
            let root = Root::read(dwarf, unit, &index.abbrevs)?;
            // Thousands of type units or partial units can share one table, and they hold no repeats.
            let table =
                if root.names_its_compiler() { LineTable::read(dwarf, unit, &root)? } else { None };
            Ok(table.map(|table| table.name_hashes(!dwarf.has_many_files)).unwrap_or_default())
        };
        let Some(file) = self.constant(Attr::File) else { return 0 };
        // The worker reports a damaged table.
        let hashes = index.file_hashes.get_or_init(read).as_deref().unwrap_or_default();
        hashes.get(file as usize).copied().unwrap_or(0)
    }

    /// Leaves out the functions that a unit describes only if it uses them.
    #[inline]
    fn with_method(&self, hash: u64) -> Result<u64> {
        if self.abbrev.has(Attr::Virtuality) {
            let hash = mix(mix(hash, self.own_name_hash()?), self.text_hash(Attr::LinkageName)?);
            return Ok(self.with_numbers(hash, [Attr::Virtuality, Attr::VtableSlot]));
        }
        if self.abbrev.has(Attr::Artificial) || self.is(NodeFlags::FUNCTION_TEMPLATE) {
            return Ok(hash);
        }
        let hash = mix(hash, self.own_name_hash()?);
        // Only `= default` inside the class counts, and one outside shows in a single unit.
        let is_defaulted =
            self.abbrev.has(Attr::Defaulted) && self.constant(Attr::Defaulted) == Some(1);
        Ok(self.with_numbers(hash ^ u64::from(is_defaulted), [Attr::Deleted, Attr::Explicit]))
    }

    fn with_enumerators(&self, mut hash: u64) -> Result<u64> {
        self.for_each_child(|child| {
            hash = child.with_numbers(mix(hash, child.own_name_hash()?), [Attr::ConstValue]);
            Ok(())
        })?;
        Ok(hash)
    }

    fn with_parts(&self, mut hash: u64, depth: usize) -> Result<u64> {
        let (index, end, mut next) = (self.view.index, self.node().end, self.position + 1);
        while next < end {
            let (position, node) = (next, &index.tables.nodes[next as usize]);
            next = node.end;
            if node.role == Role::Function && index.dialect.is_cpp() {
                hash = self.view.die(position).with_method(hash)?;
            }
            if node.role != Role::Part {
                continue;
            }
            let run = index.tables.run_of(node);
            for member in run {
                let ty = index.tables.find(member.type_offset.into())?;
                let ty = match index.tables.memos[ty as usize].identity.load(Relaxed) {
                    0 => self.view.die(ty).identity_at(depth)?,
                    known => known,
                };
                hash = mix(hash, member.hash.wrapping_add(ty.rotate_left(17)));
            }
            if !run.is_empty() {
                continue;
            }
            let part = self.view.die(position);
            if part.abbrev.has_any([Attr::Declaration, Attr::External]) {
                continue;
            }
            hash = mix(mix(hash, part.own_name_hash()?), part.type_identity(depth)?);
            hash = part.with_numbers(hash, [Attr::MemberLocation]);
            hash = part.with_numbers(
                hash,
                [
                    Attr::BitSize,
                    Attr::BitOffset,
                    Attr::DataBitOffset,
                    Attr::Alignment,
                    Attr::Access,
                    Attr::DiscriminantValue,
                ],
            );
            if part.abbrev.has_children {
                hash = part.with_parts(hash, depth + 1)?;
            }
        }
        Ok(hash)
    }

    fn work_out_name(&self, depth: usize) -> Result<u64> {
        if self.abbrev.has_any([Attr::Signature, Attr::Origin]) {
            let named = self.behind_stub()?.declaration()?;
            if !std::ptr::eq(named.node(), self.node()) && !named.abbrev.has(Attr::Origin) {
                // A type unit's declaration may lead back to the definition that points at it.
                return named.name_in_scope(depth);
            }
        }
        self.name_in_scope(depth)
    }

    fn is_named_by_scope(&self) -> bool {
        matches!(
            self.abbrev.role,
            Role::Record | Role::Typedef | Role::Enumeration | Role::Function
        ) || self.tag() == dw::DW_TAG_namespace
    }

    fn name_in_scope(&self, depth: usize) -> Result<u64> {
        if self.node().namer != 0 {
            return Ok(mix(self.view.die(self.node().namer).name_hash_at(depth)?, 1));
        }
        let kind =
            if self.abbrev.role == Role::Record { dw::DW_TAG_structure_type } else { self.tag() };
        let mut hash = mix(kind.0.into(), self.own_name_hash()?);
        if self.is_named_by_scope() {
            if let Some(scope) = self.scope() {
                hash = mix(hash, scope.name_hash_at(depth)?);
            }
            return if self.has_simple_template_name()? {
                self.with_operands(hash, depth)
            } else {
                Ok(hash)
            };
        }
        // Rust and Go spell a pointer out in its name, and Go lets one point to itself.
        if self.abbrev.has(Attr::Name) {
            return Ok(hash);
        }
        hash = mix(hash, self.type_name_hash(Attr::Type, depth)?);
        hash = mix(hash, self.type_name_hash(Attr::ContainingType, depth)?);
        if self.abbrev.role == Role::FunctionType {
            self.for_each_child(|parameter| {
                hash = mix(hash, parameter.type_name_hash(Attr::Type, depth)?);
                Ok(())
            })?;
        }
        self.with_operands(self.with_numbers(hash, [Attr::Vector]), depth)
    }

    /// Array bounds and template arguments.
    fn with_operands(&self, mut hash: u64, depth: usize) -> Result<u64> {
        for child in self.children() {
            hash = match child.abbrev.role {
                Role::TemplateParameter => {
                    let hash = mix(hash, child.type_name_hash(Attr::Type, depth)?);
                    let hash = mix(hash, child.text(Attr::TemplateName)?.map_or(0, hash_text));
                    child.with_operands(child.with_numbers(hash, [Attr::ConstValue]), depth + 1)?
                }
                _ if child.tag() == dw::DW_TAG_subrange_type => child
                    .with_numbers(mix(hash, 1), [Attr::Count, Attr::UpperBound, Attr::LowerBound]),
                _ => hash,
            };
        }
        Ok(hash)
    }

    /// Whether `-gsimple-template-names` left the arguments out of its name.
    pub fn has_simple_template_name(&self) -> Result<bool> {
        let dialect = &self.view.index.dialect;
        Ok(self.is_template()
            && !dialect.is_gcc()
            && dialect.is_cpp()
            && memchr::memchr(b'<', self.name()?).is_none())
    }
}
