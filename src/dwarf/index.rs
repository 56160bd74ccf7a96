//! One pass over a unit that lists its types, members and scopes, and decodes none of them.

use std::hash::BuildHasher;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use gimli::constants as dw;

use super::bytes::Reader;
use super::plan::{Attr, Class, Plan, Plans, Role};
use super::root::Root;
use super::units::{Dwarf, Unit};
use super::{Fault, Result};
use crate::model::{Compiler, Dialect, Language, limits};

/// An indexed entry. Nodes are in document order, and the root is node 0.
#[derive(Clone, Copy)]
pub struct Node {
    pub offset: u32,
    pub code: u32,
    /// The nearest enclosing node.
    pub parent: u32,
    /// The first node after its descendants.
    pub end: u32,
    /// The typedef that names it, if it is a record with no name of its own; else 0.
    pub namer: u32,
    pub code_length: u8,
    pub is_template: bool,
    /// A record or an enum with no name is declared directly inside it.
    has_nameless: bool,
    pub role: Role,
    /// One node stands for a run of plain members: this range of `Tables::members`.
    pub run: (u32, u32),
}

/// A member that `MemberPlan` could read.
#[derive(Clone, Copy)]
pub struct PlainMember {
    pub offset: u32,
    /// The offset of its type, and a hash of the rest.
    pub ty: u32,
    pub hash: u64,
}

/// Not every x86-64 processor can count bits, and a table is quicker than doing without.
static ONES: [u8; 256] = {
    let (mut table, mut byte) = ([0; 256], 0);
    while byte < 256 {
        table[byte] = byte.count_ones() as u8;
        byte += 1;
    }
    table
};

/// The nodes that start in 8 bytes of the unit.
#[derive(Clone, Copy, Default)]
#[repr(C, packed)]
struct Stretch {
    starts: u8,
    /// The position after the last of them.
    end: u32,
}

/// Hashes that are worked out once for each node; zero until then.
#[derive(Default)]
pub struct Memo {
    pub identity: AtomicU64,
    pub name: AtomicU64,
}

pub struct Index {
    pub plans: Arc<Plans>,
    pub dialect: Dialect,
    pub dialect_hash: u64,
    pub string_offsets_base: usize,
    pub tables: Tables,
}

/// The index's memory, which a worker carries from one unit to the next.
#[derive(Default)]
pub struct Tables {
    pub nodes: Vec<Node>,
    pub memos: Vec<Memo>,
    pub members: Vec<PlainMember>,
    /// The records, typedefs and variables.
    pub subjects: Vec<u32>,
    stretches: Vec<Stretch>,
}

/// Whether to jump over entries that hardly ever hold a type, such as a function type's parameters.
#[derive(Clone, Copy, PartialEq)]
pub enum Care {
    Quick,
    Thorough,
}

impl Index {
    pub fn build(dwarf: &Dwarf, unit: &Unit<'_>, mut tables: Tables, care: Care) -> Result<Self> {
        let plans = unit.plans()?;
        let root = Root::read(dwarf, unit, &plans)?;
        let (dialect, string_offsets_base) = (root.dialect(), root.string_offsets_base());
        // Across files a name counts by its text, which the short cut does not read.
        let short_cut =
            (!dwarf.has_many_files && !unit.is_supplementary).then_some(string_offsets_base);
        tables.scan(unit, &plans, dialect, short_cut, care)?;
        let dialect_hash = foldhash::quality::FixedState::default().hash_one(dialect);
        let mut index = Self { plans, dialect, dialect_hash, string_offsets_base, tables };
        index.lend_typedef_names(unit);
        Ok(index)
    }

    #[inline(always)]
    pub fn plan(&self, node: u32) -> &Plan {
        self.plans.known(self.tables.nodes[node as usize].code)
    }

    #[inline(always)]
    pub fn find(&self, offset: u64) -> Option<u32> {
        let stretch = self.tables.stretches.get((offset / 8) as usize)?;
        let from_here = stretch.starts >> (offset % 8);
        (from_here & 1 == 1).then(|| stretch.end - u32::from(ONES[usize::from(from_here)]))
    }

    fn local_type(&self, unit: &Unit, node: u32) -> Option<u32> {
        let Node { offset, code_length, .. } = self.tables.nodes[node as usize];
        let attributes = Reader::new(unit.bytes, offset as usize + usize::from(code_length));
        let value = self.plans.value(self.plan(node), Attr::Type, attributes)?;
        self.find(value.number).filter(|_| value.class == Class::UnitRef)
    }

    /// `typedef struct {…} name;`. The typedef must be in the record's scope, or a template's
    /// `value_type` would name the lambda that it was instantiated with.
    fn lend_typedef_names(&mut self, unit: &Unit) {
        for position in 0..self.tables.subjects.len() {
            let typedef = self.tables.subjects[position];
            let scope = self.tables.nodes[typedef as usize].parent;
            if self.tables.nodes[typedef as usize].role != Role::Typedef
                || !self.tables.nodes[scope as usize].has_nameless
            {
                continue;
            }
            let is_qualifier = |node: &u32| {
                matches!(self.plan(*node).tag, dw::DW_TAG_const_type | dw::DW_TAG_volatile_type)
            };
            let chain = std::iter::successors(self.local_type(unit, typedef), |node| {
                self.local_type(unit, Some(*node).filter(is_qualifier)?)
            });
            let Some(record) = chain.take(3).last() else { continue };
            let plan = self.plan(record);
            let is_nameless = matches!(plan.role, Role::Record | Role::Enumeration)
                && !plan.has_any([Attr::Name, Attr::Signature]);
            let node = &mut self.tables.nodes[record as usize];
            if is_nameless && node.namer == 0 && node.parent == scope {
                node.namer = typedef;
            }
        }
    }
}

impl Tables {
    fn scan(
        &mut self,
        unit: &Unit,
        plans: &Plans,
        dialect: Dialect,
        string_offsets_base: Option<usize>,
        care: Care,
    ) -> Result<()> {
        // Only clang can leave a template's arguments out of its name.
        let keeps_template_parameters = dialect.compiler == Compiler::Clang && dialect.is_cpp();
        let is_c = dialect.language == Language::C;
        self.nodes.clear();
        self.members.clear();
        self.subjects.clear();
        self.stretches.clear();
        if unit.bytes.len() > u32::MAX as usize {
            return Err(Fault::BadValue);
        }
        self.stretches.resize(unit.bytes.len() / 8 + 1, Stretch::default());
        // For each open entry: the scope around it, and whether it is a node.
        let mut open: Vec<(u32, Role, bool)> = Vec::with_capacity(32);
        let (mut scope, mut scope_role) = (0, Role::Other);
        let mut reader = Reader::new(unit.bytes, unit.first_entry);
        while reader.at < unit.bytes.len() {
            let offset = reader.at;
            let code = reader.unsigned()?;
            if code == 0 {
                let Some((outer, outer_role, is_node)) = open.pop() else { continue };
                if is_node {
                    self.nodes[scope as usize].end = self.nodes.len() as u32;
                }
                (scope, scope_role) = (outer, outer_role);
                continue;
            }
            let plan = plans.get(code)?;
            let attributes = reader;
            let position = self.nodes.len() as u32;
            let node = Node {
                offset: offset as u32,
                code: code as u32,
                parent: scope,
                end: position + 1,
                namer: 0,
                code_length: (attributes.at - offset) as u8,
                is_template: false,
                has_nameless: false,
                role: plan.role,
                run: (0, 0),
            };
            if let Some(base) = string_offsets_base.filter(|_| plan.member.is_some()) {
                let first = self.members.len() as u32;
                let end = self.read_run(unit, plans, base, offset);
                if end > offset {
                    self.push(Node { run: (first, self.members.len() as u32), ..node });
                    reader.at = end;
                    continue;
                }
            }
            plans.skip(plan, &mut reader)?;
            // Most entries are leaves that need no more than this.
            if plan.is_plain_leaf && !open.is_empty() {
                self.push(node);
                continue;
            }
            let is_node = match plan.role {
                Role::Missing | Role::Ignored | Role::Opaque => false,
                Role::Variable => {
                    scope_role != Role::Function || is_static(plans, plan, attributes)
                }
                Role::TemplateParameter if scope_role == Role::Function => false,
                Role::TemplateParameter => {
                    self.nodes[scope as usize].is_template = true;
                    keeps_template_parameters
                }
                _ => true,
            };
            if is_node {
                if open.is_empty() && position > 0 {
                    return Err(Fault::BadAbbreviation);
                }
                if matches!(plan.role, Role::Record | Role::Typedef | Role::Variable) {
                    self.subjects.push(position);
                }
                self.push(node);
                if matches!(plan.role, Role::Record | Role::Enumeration) && !plan.has(Attr::Name) {
                    self.nodes[scope as usize].has_nameless = true;
                }
            }
            if !plan.has_children {
                continue;
            }
            // Only in C++ can a function that is merely declared hold a type.
            let is_prototype = is_c && plan.role == Role::Function && plan.has(Attr::Declaration);
            if (is_prototype
                || matches!(plan.role, Role::Opaque | Role::Enumeration | Role::FunctionType))
                && care == Care::Quick
                && let Some(sibling) = plans.value(plan, Attr::Sibling, attributes)
                && sibling.class == Class::UnitRef
                && (reader.at as u64..unit.bytes.len() as u64).contains(&sibling.number)
            {
                reader.at = sibling.number as usize;
                continue;
            }
            if open.len() > limits::NESTING {
                return Err(Fault::TooDeep);
            }
            open.push((scope, scope_role, is_node));
            if is_node {
                (scope, scope_role) = (position, plan.role);
            }
        }
        // Some producers leave out the terminator of the root, but none leaves out more.
        if reader.at > unit.bytes.len() || open.len() > 1 || self.nodes.is_empty() {
            return Err(Fault::Truncated);
        }
        self.nodes[0].end = self.nodes.len() as u32;
        let memo =
            |node: &Node| Memo { identity: plans.known(node.code).identity.into(), name: 0.into() };
        self.memos.clear();
        self.memos.extend(self.nodes.iter().map(memo));
        Ok(())
    }

    /// Takes plain members from `offset` on, and returns where they end.
    #[inline(never)]
    fn read_run(
        &mut self,
        unit: &Unit,
        plans: &Plans,
        string_offsets_base: usize,
        mut offset: usize,
    ) -> usize {
        let read = |offset| {
            let mut reader = Reader::new(unit.bytes, offset);
            let plan = plans.member(reader.unsigned().ok()?)?;
            plan.read(unit, string_offsets_base, reader)
        };
        while let Some((hash, ty, next)) = read(offset) {
            self.members.push(PlainMember { offset: offset as u32, ty, hash });
            offset = next;
        }
        offset
    }

    #[inline(always)]
    pub fn run_of(&self, node: &Node) -> &[PlainMember] {
        &self.members[node.run.0 as usize..node.run.1 as usize]
    }

    #[inline(always)]
    fn push(&mut self, node: Node) {
        let stretch = &mut self.stretches[node.offset as usize / 8];
        (stretch.starts, stretch.end) = (stretch.starts | 1 << (node.offset % 8), node.end);
        self.nodes.push(node);
    }
}

/// Whether a function's variable could be static.
#[inline]
fn is_static(plans: &Plans, plan: &Plan, attributes: Reader) -> bool {
    plans.value(plan, Attr::Location, attributes).is_some_and(|location| {
        let first = attributes.data.get(location.number as usize).copied().map(gimli::DwOp);
        location.class == Class::Block
            && matches!(first, Some(dw::DW_OP_addr | dw::DW_OP_addrx | dw::DW_OP_GNU_addr_index))
    })
}
