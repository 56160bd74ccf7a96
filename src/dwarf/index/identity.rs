//! Structural hashes, which recognise a repeated type before anything is decoded or allocated.
//!
//! A type's identity covers its place in the source, its member functions and all that it holds by
//! value. Past a pointer only names count, so a unit that defines the pointee agrees with one that
//! merely declares it. Within one file a string counts by its offset, so that the string table is
//! not even read.

use std::sync::atomic::Ordering::Relaxed;

use gimli::constants as dw;

use super::die::{Die, View};
use super::line_table::LineTable;
use super::root::{self, Root};
use super::tables::{Node, NodeFlags};
use crate::dwarf::fault::{Fault, Result};
use crate::dwarf::raw::{
    Attr, Class, Reader, Role, hash_inline_string, hash_string_offset, hash_text, mix,
};
use crate::model::limits;

/// A type takes a few entries for each level that it nests: typedefs, qualifiers, arrays.
pub const MAX_DEPTH: usize = 4 * limits::NESTING;

#[inline(always)]
pub(super) fn with_number(hash: u64, attr: Attr, number: u64) -> u64 {
    mix(hash ^ attr as u64, number)
}

#[inline(always)]
pub(super) fn with_scope(hash: u64, view: &View, node: &Node, depth: usize) -> Result<u64> {
    Ok(if node.parent == 0 { hash } else { mix(hash, view.name_hash_of(node.parent, depth)?) })
}

/// Each hash is worked out once for each node.
impl View<'_> {
    #[inline(always)]
    pub(super) fn identity_of(&self, position: u32, depth: usize) -> Result<u64> {
        match self.index.tables.memos[position as usize].identity.load(Relaxed) {
            0 => self.note_identity(position, depth),
            known => Ok(known),
        }
    }

    #[inline(always)]
    pub(super) fn name_hash_of(&self, position: u32, depth: usize) -> Result<u64> {
        match self.index.tables.memos[position as usize].name.load(Relaxed) {
            0 => self.note_name_hash(position, depth),
            known => Ok(known),
        }
    }

    #[inline(never)]
    fn note_identity(&self, position: u32, depth: usize) -> Result<u64> {
        let depth = deeper(depth)?;
        let hash = match self.plain_identity(position, depth)? {
            Some(hash) => hash | 1,
            None => self.die(position).work_out_identity(depth)? | 1,
        };
        self.index.tables.memos[position as usize].identity.store(hash, Relaxed);
        Ok(hash)
    }

    #[inline(never)]
    fn note_name_hash(&self, position: u32, depth: usize) -> Result<u64> {
        let depth = deeper(depth)?;
        let hash = match self.plain_name_hash(position, depth)? {
            Some(hash) => hash | 1,
            None => self.die(position).work_out_name(depth)? | 1,
        };
        self.index.tables.memos[position as usize].name.store(hash, Relaxed);
        Ok(hash)
    }

    /// Each unit numbers its files differently, so a file counts by its path.
    #[inline]
    pub(super) fn file_hash(&self, file: Option<u64>) -> u64 {
        let View { dwarf, unit, index } = *self;
        let read = || {
            let root = Root::read(dwarf, unit, &index.abbrevs)?;
            // Thousands of type units or partial units can share one table, and they hold no repeats.
            let table =
                if root.names_its_compiler() { LineTable::read(dwarf, unit, &root)? } else { None };
            Ok(table
                .map(|table| table.path_hashes(root.build_folder(), !dwarf.has_many_files))
                .unwrap_or_default())
        };
        let Some(file) = file else { return 0 };
        // The worker reports a damaged table.
        let hashes = index.file_hashes.get_or_init(read).as_deref().unwrap_or_default();
        hashes.get(file as usize).copied().unwrap_or(0)
    }

    /// Adds the members, bases and functions of the entry at `owner`.
    pub(super) fn with_parts(&self, owner: u32, mut hash: u64, depth: usize) -> Result<u64> {
        let (tables, is_cpp) = (&self.index.tables, self.index.dialect.is_cpp());
        let (end, mut next) = (tables.nodes[owner as usize].end, owner + 1);
        while next < end {
            let (position, node) = (next, &tables.nodes[next as usize]);
            next = node.end;
            match node.role {
                Role::Function if is_cpp => hash = self.die(position).with_method(hash)?,
                Role::Part if node.run.is_empty() => {
                    hash = self.die(position).with_part(hash, depth)?
                }
                Role::Part => {
                    for member in tables.run_of(node) {
                        let ty =
                            self.identity_of(tables.find(member.type_offset.into())?, depth)?;
                        hash = mix(hash, member.hash.wrapping_add(ty.rotate_left(17)));
                    }
                }
                _ => {}
            }
        }
        Ok(hash)
    }
}

#[inline(always)]
fn deeper(depth: usize) -> Result<usize> {
    if depth > MAX_DEPTH { Err(Fault::TooDeep) } else { Ok(depth + 1) }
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

    #[inline(always)]
    fn identity_at(&self, depth: usize) -> Result<u64> {
        self.view.identity_of(self.position, depth)
    }

    #[inline(always)]
    fn name_hash_at(&self, depth: usize) -> Result<u64> {
        self.view.name_hash_of(self.position, depth)
    }

    #[inline(always)]
    fn type_identity(&self, depth: usize) -> Result<u64> {
        self.reference(Attr::Type)?.map_or(Ok(0), |ty| ty.identity_at(depth))
    }

    #[inline(always)]
    fn type_name_hash(&self, attr: Attr, depth: usize) -> Result<u64> {
        self.reference(attr)?.map_or(Ok(0), |ty| ty.name_hash_at(depth))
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
            return Ok(hash_inline_string(Reader::new(section, offset).string()?));
        }
        if dwarf.has_many_files {
            return Ok(hash_text(Reader::new(section, offset).string()?));
        }
        let is_shared = unit.is_supplementary || name.class == Class::SupplementString;
        let table = 2 * u64::from(is_shared) + u64::from(name.class == Class::LineString);
        Ok(hash_string_offset(offset as u64) + table)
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
                    with_number(hash, attr, value.number)
                }
                Some(_) => with_number(hash, attr, hash_text(self.block(attr).unwrap_or_default())),
            };
        }
        hash
    }

    #[inline(never)]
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
                let hash = mix(hash, self.view.file_hash(self.constant(Attr::File)));
                self.view.with_parts(self.position, self.with_numbers(hash, [Attr::Line]), depth)?
            }
            _ if self.abbrev.role == Role::Record => name,
            dw::DW_TAG_ptr_to_member_type => hash,
            dw::DW_TAG_enumeration_type => {
                self.with_enumerators(mix(hash, self.type_identity(depth)?))?
            }
            _ => mix(hash, self.type_identity(depth)?),
        })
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

    /// Adds a member, base or variant that is not plain.
    fn with_part(&self, hash: u64, depth: usize) -> Result<u64> {
        use Attr::{Access, Alignment, BitOffset, BitSize, DataBitOffset, DiscriminantValue};
        if self.abbrev.has_any([Attr::Declaration, Attr::External]) {
            return Ok(hash);
        }
        let hash = mix(mix(hash, self.own_name_hash()?), self.type_identity(depth)?);
        let rare = [BitSize, BitOffset, DataBitOffset, Alignment, Access, DiscriminantValue];
        let hash = self.with_numbers(self.with_numbers(hash, [Attr::MemberLocation]), rare);
        self.view.with_parts(self.position, hash, depth + 1)
    }

    #[inline(never)]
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
        let named = mix(kind.0.into(), self.own_name_hash()?);
        if self.is_named_by_scope() {
            let hash = with_scope(named, &self.view, self.node(), depth)?;
            return if self.has_simple_template_name()? {
                self.with_operands(hash, depth)
            } else {
                Ok(hash)
            };
        }
        // Rust and Go spell a pointer out in its name, and Go lets one point to itself.
        if self.abbrev.has(Attr::Name) {
            return Ok(named);
        }
        let mut hash = mix(kind.0.into(), self.type_name_hash(Attr::Type, depth)?);
        if self.abbrev.has(Attr::ContainingType) {
            hash = mix(hash, self.type_name_hash(Attr::ContainingType, depth)?);
        }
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
