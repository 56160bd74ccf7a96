//! Builds a unit's index in one pass over its entries.

use std::hash::BuildHasher;
use std::sync::OnceLock;

use gimli::constants as dw;

use super::root::Root;
use super::tables::{Index, Memo, Node, NodeFlags, PlainMember, Tables};
use super::unit::Unit;
use super::units::Dwarf;
use crate::dwarf::fault::{Fault, Result};
use crate::dwarf::raw::{
    AbbrevTable, Attr, Class, CompiledAbbrev, Kind, Reader, Role, StringOffsets,
};
use crate::model::{Compiler, Dialect, Language, limits};

/// Whether to jump over entries that hardly ever hold a type, such as a function type's parameters.
#[derive(Clone, Copy, PartialEq)]
pub enum SiblingSkipping {
    On,
    Off,
}

/// `tables` only lends its memory.
pub fn build_index(
    dwarf: &Dwarf,
    unit: &Unit<'_>,
    tables: Tables,
    skipping: SiblingSkipping,
) -> Result<Index> {
    let abbrevs = unit.abbrevs()?;
    let root = Root::read(dwarf, unit, &abbrevs)?;
    let (dialect, string_offsets_base) = (root.dialect(), root.string_offsets_base());
    let takes_short_cuts = !dwarf.has_many_files && !unit.is_supplementary;
    let short_cut = takes_short_cuts
        .then_some(StringOffsets { section: unit.string_offsets, base: string_offsets_base });
    let mut scanner = Scanner { unit, abbrevs: &abbrevs, dialect, short_cut, skipping, tables };
    scanner.scan()?;
    scanner.lend_typedef_names();
    let tables = scanner.tables;
    let dialect_hash = foldhash::quality::FixedState::default().hash_one(dialect);
    let (first_index, file_hashes) = (root.first_index(), OnceLock::new());
    Ok(Index {
        abbrevs,
        dialect,
        dialect_hash,
        first_index,
        string_offsets_base,
        takes_short_cuts,
        file_hashes,
        tables,
    })
}

struct Scanner<'a> {
    unit: &'a Unit<'a>,
    abbrevs: &'a AbbrevTable,
    dialect: Dialect,
    short_cut: Option<StringOffsets<'a>>,
    skipping: SiblingSkipping,
    tables: Tables,
}

/// The nearest node around the entries being read.
#[derive(Clone, Copy)]
struct Scope {
    node: u32,
    role: Role,
}

/// An entry whose children are being read.
struct Open {
    outer: Scope,
    is_node: bool,
}

impl Scanner<'_> {
    fn scan(&mut self) -> Result<()> {
        let (bytes, abbrevs) = (self.unit.bytes, self.abbrevs);
        if bytes.len() > u32::MAX as usize {
            return Err(Fault::UnitTooLarge(bytes.len() as u64));
        }
        self.tables.reset(bytes.len());
        let mut open: Vec<Open> = Vec::with_capacity(32);
        let mut scope = Scope { node: 0, role: Role::Other };
        let mut reader = Reader::new(bytes, self.unit.first_entry);
        while reader.at < bytes.len() {
            let offset = reader.at;
            let code = reader.unsigned()?;
            if code == 0 {
                scope = self.close(scope, open.pop());
                continue;
            }
            let (abbrev, attributes) = (abbrevs.get(code)?, reader);
            let position = self.tables.nodes.len() as u32;
            let node = Node {
                offset: offset as u32,
                abbrev: abbrev.slot,
                parent: scope.node,
                end: position + 1,
                namer: 0,
                code_length: (attributes.at - offset) as u8,
                flags: NodeFlags::empty(),
                role: abbrev.role,
                run: 0..0,
            };
            if abbrev.plain(Kind::Member).is_some()
                && let Some(end) = self.add_run(&node)
            {
                reader.at = end;
                continue;
            }
            abbrevs.skip(abbrev, &mut reader)?;
            // Most entries are leaves that need no more than this.
            if abbrev.is_plain_leaf && !open.is_empty() {
                self.tables.push(node);
                continue;
            }
            let is_node = self.is_indexed(abbrev, attributes, scope);
            if is_node {
                if open.is_empty() && position > 0 {
                    return Err(Fault::Misplaced(abbrev.tag));
                }
                self.add(node, abbrev);
            }
            if !abbrev.has_children {
                continue;
            }
            if let Some(sibling) = self.sibling_to_skip_to(abbrev, attributes, reader.at) {
                reader.at = sibling;
                continue;
            }
            if open.len() > limits::NESTING {
                return Err(Fault::TooDeep);
            }
            open.push(Open { outer: scope, is_node });
            if is_node {
                scope = Scope { node: position, role: abbrev.role };
            }
        }
        // Some producers leave out the terminator of the root, but none leaves out more.
        if reader.at > bytes.len() || open.len() > 1 || self.tables.nodes.is_empty() {
            return Err(Fault::Truncated);
        }
        let count = self.tables.nodes.len();
        self.tables.nodes[0].end = count as u32;
        self.tables.memos.resize_with(count, Memo::default);
        Ok(())
    }

    /// Ends a list of children, and returns the scope that follows.
    #[inline(always)]
    fn close(&mut self, scope: Scope, entry: Option<Open>) -> Scope {
        let Some(Open { outer, is_node }) = entry else { return scope };
        if is_node {
            self.tables.nodes[scope.node as usize].end = self.tables.nodes.len() as u32;
        }
        outer
    }

    /// Also marks the scope of a template parameter as a template.
    #[inline(always)]
    fn is_indexed(&mut self, abbrev: &CompiledAbbrev, attributes: Reader, scope: Scope) -> bool {
        match abbrev.role {
            Role::Ignored | Role::Opaque => false,
            // A clang module is no part of its types' names.
            Role::Module => !matches!(self.dialect.language, Language::C | Language::Cpp),
            Role::Variable => {
                scope.role != Role::Function || self.may_be_static(abbrev, attributes)
            }
            Role::TemplateParameter if scope.role == Role::Function => {
                let function = &mut self.tables.nodes[scope.node as usize];
                function.flags |= NodeFlags::FUNCTION_TEMPLATE;
                let outer = function.parent as usize;
                self.tables.nodes[outer].flags |= NodeFlags::HOLDS_FUNCTION_TEMPLATE;
                false
            }
            Role::TemplateParameter => {
                self.tables.nodes[scope.node as usize].flags |= NodeFlags::TEMPLATE;
                // Only clang can leave a template's arguments out of its name.
                self.dialect.compiler == Compiler::Clang && self.dialect.is_cpp()
            }
            _ => true,
        }
    }

    #[inline]
    fn may_be_static(&self, variable: &CompiledAbbrev, attributes: Reader) -> bool {
        self.abbrevs.value(variable, Attr::Location, attributes).is_some_and(|location| {
            let expression = attributes.data.get(location.number as usize..).unwrap_or_default();
            let operation = |at: u32| expression.get(at as usize).copied().map(gimli::DwOp);
            location.class == Class::Block
                && (matches!(
                    operation(0),
                    Some(dw::DW_OP_addr | dw::DW_OP_addrx | dw::DW_OP_GNU_addr_index)
                ) || matches!(
                    operation(location.length.wrapping_sub(1)),
                    Some(dw::DW_OP_form_tls_address | dw::DW_OP_GNU_push_tls_address)
                ))
        })
    }

    #[inline(always)]
    fn add(&mut self, node: Node, abbrev: &CompiledAbbrev) {
        let is_subject = match abbrev.role {
            Role::Record | Role::Enumeration | Role::Typedef | Role::Variable => true,
            Role::Function => abbrev.has(Attr::Code),
            _ => false,
        };
        if is_subject {
            self.tables.subjects.push(self.tables.nodes.len() as u32);
        }
        if matches!(abbrev.role, Role::Record | Role::Enumeration) && !abbrev.has(Attr::Name) {
            self.tables.nodes[node.parent as usize].flags |= NodeFlags::HOLDS_NAMELESS;
        }
        self.tables.push(node);
    }

    /// Adds one node for the plain members that start at `first`, and returns where they end.
    #[inline(never)]
    fn add_run(&mut self, first: &Node) -> Option<usize> {
        let (offsets, bytes, abbrevs) = (self.short_cut?, self.unit.bytes, self.abbrevs);
        let read = |offset| {
            let mut reader = Reader::new(bytes, offset);
            let format = abbrevs.format(reader.unsigned().ok()?, Kind::Member)?;
            Some((format, format.read(offsets, bytes, reader.at)?))
        };
        let members = &mut self.tables.members;
        let (start, mut offset) = (members.len() as u32, first.offset as usize);
        while let Some((format, member)) = read(offset) {
            let place =
                u64::from(member.get(format.access)) << 32 | u64::from(member.get(format.bytes));
            members.push(PlainMember {
                offset: offset as u32,
                type_offset: member.get(format.ty),
                hash: member.name.wrapping_mul(0x9fb2_1c65_1e98_df25) ^ place,
            });
            offset = member.end;
        }
        let run = start..members.len() as u32;
        if run.is_empty() {
            return None;
        }
        self.tables.push(Node { run, ..*first });
        Some(offset)
    }

    /// Where the next sibling starts, if the children at `children` need not be read.
    #[inline(always)]
    fn sibling_to_skip_to(
        &self,
        abbrev: &CompiledAbbrev,
        attributes: Reader,
        children: usize,
    ) -> Option<usize> {
        let holds_no_types = match abbrev.role {
            Role::Opaque | Role::Enumeration | Role::FunctionType => true,
            // Only in C++ can a function that is merely declared hold a type.
            Role::Function => self.dialect.language == Language::C && abbrev.has(Attr::Declaration),
            _ => false,
        };
        if !holds_no_types || self.skipping == SiblingSkipping::Off {
            return None;
        }
        let sibling = self.abbrevs.value(abbrev, Attr::Sibling, attributes)?;
        let is_ahead = (children as u64..self.unit.bytes.len() as u64).contains(&sibling.number);
        (sibling.class == Class::UnitRef && is_ahead).then_some(sibling.number as usize)
    }

    /// `typedef struct {…} name;`. The typedef must be in the record's scope, or a template's
    /// `value_type` would name the lambda that it was instantiated with.
    fn lend_typedef_names(&mut self) {
        for position in 0..self.tables.subjects.len() {
            let typedef = self.tables.subjects[position];
            let Node { parent: scope, role, .. } = self.tables.nodes[typedef as usize];
            if role != Role::Typedef
                || !self.tables.nodes[scope as usize].flags.contains(NodeFlags::HOLDS_NAMELESS)
            {
                continue;
            }
            let Some(named) = self.unqualified_type(typedef) else { continue };
            let node = &mut self.tables.nodes[named as usize];
            let is_nameless = matches!(node.role, Role::Record | Role::Enumeration)
                && !self.abbrevs.at(node.abbrev).has_any([Attr::Name, Attr::Signature]);
            if is_nameless && node.namer == 0 && node.parent == scope {
                node.namer = typedef;
            }
        }
    }

    /// A node's type in this unit, under `const` and `volatile`.
    fn unqualified_type(&self, mut position: u32) -> Option<u32> {
        for _ in 0..3 {
            let node = &self.tables.nodes[position as usize];
            let attributes = node.offset as usize + usize::from(node.code_length);
            let attributes = Reader::new(self.unit.bytes, attributes);
            let ty = self.abbrevs.value(self.abbrevs.at(node.abbrev), Attr::Type, attributes);
            position = self.tables.find(ty.filter(|ty| ty.class == Class::UnitRef)?.number).ok()?;
            let tag = self.abbrevs.at(self.tables.nodes[position as usize].abbrev).tag;
            if !matches!(tag, dw::DW_TAG_const_type | dw::DW_TAG_volatile_type) {
                return Some(position);
            }
        }
        None
    }
}
