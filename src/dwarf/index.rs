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
use crate::model::{Compiler, Dialect, limits};

/// Entries are found through a table with one slot for this many bits of offset.
const BUCKET_BITS: u32 = 4;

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
    /// The records, typedefs and variables.
    pub subjects: Vec<u32>,
    /// For each span of offsets, the first node at or after its start.
    buckets: Vec<u32>,
}

impl Index {
    pub fn build(dwarf: &Dwarf, unit: &Unit<'_>, mut tables: Tables) -> Result<Self> {
        let plans = unit.plans()?;
        let root = Root::read(dwarf, unit, &plans)?;
        let (dialect, string_offsets_base) = (root.dialect(), root.string_offsets_base());
        // Only clang can leave a template's arguments out of its name.
        let keeps_template_parameters = dialect.compiler == Compiler::Clang && dialect.is_cpp();
        tables.scan(unit, &plans, keeps_template_parameters)?;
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
        let mut node = *self.tables.buckets.get((offset >> BUCKET_BITS) as usize)?;
        loop {
            let found = u64::from(self.tables.nodes.get(node as usize)?.offset);
            if found >= offset {
                return (found == offset).then_some(node);
            }
            node += 1;
        }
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
            if self.plan(typedef).role != Role::Typedef {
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
    fn scan(&mut self, unit: &Unit, plans: &Plans, keeps_template_parameters: bool) -> Result<()> {
        self.nodes.clear();
        self.subjects.clear();
        self.buckets.clear();
        if unit.bytes.len() > u32::MAX as usize {
            return Err(Fault::BadValue);
        }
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
            plans.skip(plan, &mut reader)?;
            let is_node = match plan.role {
                Role::Missing | Role::Ignored | Role::Opaque => false,
                // A function type's scope has this role, and a function's has its own.
                Role::Parameter => scope_role == Role::Other,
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
            let position = self.nodes.len() as u32;
            if is_node {
                if open.is_empty() && position > 0 {
                    return Err(Fault::BadAbbreviation);
                }
                self.push(offset, attributes.at, code, scope, plan.role);
            }
            if !plan.has_children {
                continue;
            }
            if matches!(plan.role, Role::Opaque | Role::Enumeration)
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
        self.memos.clear();
        self.memos.resize_with(self.nodes.len(), Memo::default);
        Ok(())
    }

    #[inline(always)]
    fn push(&mut self, offset: usize, attributes: usize, code: u64, parent: u32, role: Role) {
        let position = self.nodes.len() as u32;
        while self.buckets.len() <= offset >> BUCKET_BITS {
            self.buckets.push(position);
        }
        if matches!(role, Role::Record | Role::Typedef | Role::Variable) {
            self.subjects.push(position);
        }
        self.nodes.push(Node {
            offset: offset as u32,
            code: code as u32,
            parent,
            end: position + 1,
            namer: 0,
            code_length: (attributes - offset) as u8,
            is_template: false,
        });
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
