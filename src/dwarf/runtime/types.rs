//! Decodes type entries into the type graph, each distinct record once.

use foldhash::HashMap;
use gimli::{AttributeValue, Operation, constants as dw};

use super::index::{Index, RECORD_TAGS};
use super::units::{Die, DieRef, Units};
use crate::model::runtime::{Composite, Shape, Slot, SlotKind, TypeGraph, TypeId, TypeNode};

/// Typedefs, qualifiers, pointers and arrays are followed this deep. Only a cycle goes further.
const MAX_DEPTH: usize = 100;

pub struct TypeReader<'u, 'd> {
    pub units: &'u Units<'d>,
    pub index: &'u Index,
    pub graph: TypeGraph,
    by_entry: HashMap<DieRef, TypeId>,
    /// Every unit has its own entry for `int` or `Node *`, and the graph has one.
    by_structure: HashMap<Structure, TypeId>,
    /// Records that have an id, and no members yet.
    undecoded: Vec<(TypeId, DieRef)>,
}

#[derive(PartialEq, Eq, Hash)]
enum Structure {
    Leaf { name: String, size: u64 },
    Pointer { target: TypeId, is_named: bool },
    Array { element: TypeId, count: u64 },
}

/// The index's records come first in the graph, after `void`.
fn id_of_record(position: usize) -> TypeId {
    TypeId(position as u32 + 1)
}

impl<'u, 'd> TypeReader<'u, 'd> {
    pub fn new(units: &'u Units<'d>, index: &'u Index) -> Self {
        let (mut graph, mut undecoded) = (TypeGraph::default(), Vec::new());
        for record in &index.records {
            let name = record.name.clone();
            let id = graph.add(TypeNode { name, size: 0, shape: Shape::Declared });
            undecoded.extend(record.definition.map(|definition| (id, definition)));
        }
        let (by_entry, by_structure) = Default::default();
        let mut reader = Self { units, index, graph, by_entry, by_structure, undecoded };
        reader.decode_records();
        reader
    }

    pub fn finish(self) -> TypeGraph {
        self.graph
    }

    /// Each typedef of a record that has another name.
    pub fn aliases(&mut self) -> Vec<(String, TypeId)> {
        let mut typedefs: Vec<_> = self.index.typedefs.iter().collect();
        typedefs.sort_unstable_by_key(|&(name, _)| name);
        let alias = |(name, &target): (&String, &DieRef)| {
            let ty = self.type_of(Some(target));
            self.graph.record(ty)?;
            (self.graph[ty].name != *name).then(|| (name.clone(), ty))
        };
        typedefs.into_iter().filter_map(alias).collect()
    }

    /// No entry means `void`.
    pub fn type_of(&mut self, at: Option<DieRef>) -> TypeId {
        let ty = self.intern(at, 0);
        self.decode_records();
        ty
    }

    fn decode_records(&mut self) {
        while let Some((id, definition)) = self.undecoded.pop() {
            if let Some(die) = self.units.die(definition) {
                let shape = Shape::Record(Box::new(self.composite(&die)));
                let node = &mut self.graph.nodes[id.index()];
                (node.size, node.shape) = (die.number(dw::DW_AT_byte_size).unwrap_or(0), shape);
            }
        }
    }

    fn intern(&mut self, at: Option<DieRef>, depth: usize) -> TypeId {
        let Some(at) = at.filter(|_| depth < MAX_DEPTH) else { return TypeId::VOID };
        if let Some(&known) = self.by_entry.get(&at) {
            return known;
        }
        let ty = self.units.die(at).map_or(TypeId::VOID, |die| self.decode(&die, depth + 1));
        self.by_entry.insert(at, ty);
        ty
    }

    fn decode(&mut self, die: &Die, depth: usize) -> TypeId {
        if let Some(signed) = die.reference(dw::DW_AT_signature) {
            return self.intern(Some(signed), depth);
        }
        let (inner, size) = (die.reference(dw::DW_AT_type), die.number(dw::DW_AT_byte_size));
        match die.tag() {
            tag if RECORD_TAGS.contains(&tag) => self.record(die),
            dw::DW_TAG_pointer_type
            | dw::DW_TAG_reference_type
            | dw::DW_TAG_rvalue_reference_type => {
                let target = self.intern(inner, depth);
                // Of Rust's named pointers, only a box differs from the rest: it owns its target.
                let name = Some(die.name()).filter(|name| name.starts_with("alloc::boxed::"));
                let structure = Structure::Pointer { target, is_named: name.is_some() };
                self.shared(structure, name.unwrap_or_default(), 8, Shape::Pointer(target))
            }
            dw::DW_TAG_array_type => {
                let (mut element, mut count) = (self.intern(inner, depth), element_count(die));
                if let Shape::Array { element: innermost, count: each } = self.graph[element].shape
                {
                    (element, count) = (innermost, count.saturating_mul(each));
                }
                let shape = Shape::Array { element, count };
                self.shared(Structure::Array { element, count }, String::new(), 0, shape)
            }
            dw::DW_TAG_base_type => self.leaf(die.name(), size.unwrap_or(0), base_shape(die)),
            dw::DW_TAG_enumeration_type => self.enumeration(die, depth),
            dw::DW_TAG_subroutine_type => self.leaf("function".to_owned(), 0, Shape::Function),
            dw::DW_TAG_ptr_to_member_type => {
                let target = self.intern(inner, depth);
                let size = if matches!(self.graph[target].shape, Shape::Function) { 16 } else { 8 };
                self.leaf("pointer to member".to_owned(), size, Shape::Plain)
            }
            dw::DW_TAG_unspecified_type => self.leaf(die.name(), 8, Shape::Plain),
            _ => self.intern(inner, depth),
        }
    }

    fn shared(&mut self, structure: Structure, name: String, size: u64, shape: Shape) -> TypeId {
        let add = || self.graph.add(TypeNode { name, size, shape });
        *self.by_structure.entry(structure).or_insert_with(add)
    }

    fn leaf(&mut self, name: String, size: u64, shape: Shape) -> TypeId {
        self.shared(Structure::Leaf { name: name.clone(), size }, name, size, shape)
    }

    fn enumeration(&mut self, die: &Die, depth: usize) -> TypeId {
        let underlying = self.intern(die.reference(dw::DW_AT_type), depth);
        let size = die.number(dw::DW_AT_byte_size).unwrap_or(self.graph[underlying].size);
        let is_signed = matches!(self.graph[underlying].shape, Shape::Integer { is_signed: true });
        let enumerator = |child: &Die| Some((child.name(), child.number(dw::DW_AT_const_value)?));
        let enumerators =
            die.children(&[dw::DW_TAG_enumerator]).iter().filter_map(enumerator).collect();
        let shape = Shape::Enum { is_signed, enumerators };
        self.graph.add(TypeNode { name: die.name(), size, shape })
    }

    fn record(&mut self, die: &Die) -> TypeId {
        if let Some(position) = self.index.record_at(die.at()) {
            return id_of_record(position);
        }
        let id = self.graph.add(TypeNode { name: String::new(), size: 0, shape: Shape::Declared });
        if !die.has(dw::DW_AT_declaration) {
            self.undecoded.push((id, die.at()));
        }
        id
    }

    fn composite(&mut self, die: &Die) -> Composite {
        let mut record = Composite {
            language: die.owner().language,
            is_union: die.tag() == dw::DW_TAG_union_type,
            align: die.number(dw::DW_AT_alignment),
            slots: Vec::new(),
            arguments: Vec::new(),
            tag: None,
        };
        for child in die.children(&[
            dw::DW_TAG_member,
            dw::DW_TAG_inheritance,
            dw::DW_TAG_variant_part,
            dw::DW_TAG_template_type_parameter,
            dw::DW_TAG_GNU_template_parameter_pack,
        ]) {
            match child.tag() {
                dw::DW_TAG_variant_part => self.add_variants(&child, &mut record),
                dw::DW_TAG_template_type_parameter => record.arguments.push(self.own_type(&child)),
                dw::DW_TAG_GNU_template_parameter_pack => {
                    let packed = child.children(&[dw::DW_TAG_template_type_parameter]);
                    record.arguments.extend(packed.iter().map(|each| self.own_type(each)));
                }
                // Before DWARF 5, a static member is a declared member.
                _ if child.has(dw::DW_AT_declaration) => {}
                _ => record.slots.push(self.slot(&child)),
            }
        }
        record
    }

    fn own_type(&mut self, die: &Die) -> TypeId {
        self.intern(die.reference(dw::DW_AT_type), 0)
    }

    fn add_variants(&mut self, part: &Die, record: &mut Composite) {
        let tag = part.reference(dw::DW_AT_discr).and_then(|tag| self.units.die(tag));
        record.tag = tag.map(|tag| self.slot(&tag));
        for variant in part.children(&[dw::DW_TAG_variant]) {
            let discriminant = match variant.entry.attr_value(dw::DW_AT_discr_value) {
                Some(AttributeValue::Block(wide)) => {
                    wide.first_chunk().map(|low| u64::from_le_bytes(*low))
                }
                _ => variant.number(dw::DW_AT_discr_value),
            };
            for member in variant.children(&[dw::DW_TAG_member]) {
                let kind = SlotKind::Variant { discriminant };
                record.slots.push(Slot { kind, ..self.slot(&member) });
            }
        }
    }

    fn slot(&mut self, die: &Die) -> Slot {
        let (name, ty) = (die.name(), self.own_type(die));
        let mut offset = member_location(die).unwrap_or(0);
        let kind = if die.has(dw::DW_AT_virtuality) {
            SlotKind::VirtualBase { offset_slot: std::mem::take(&mut offset) }
        } else if die.tag() == dw::DW_TAG_inheritance {
            SlotKind::Base
        } else if name.starts_with("_vptr") && die.has(dw::DW_AT_artificial) {
            SlotKind::Vptr
        } else if let Some(width) = die.number(dw::DW_AT_bit_size) {
            // DWARF 2 counts from the top of a storage unit.
            let from_top = || {
                let unit = die.number(dw::DW_AT_byte_size).unwrap_or(self.graph[ty].size);
                let end = offset.wrapping_add(unit).wrapping_mul(8);
                Some(end.wrapping_sub(die.number(dw::DW_AT_bit_offset)?).wrapping_sub(width))
            };
            let bit = die.number(dw::DW_AT_data_bit_offset).or_else(from_top).unwrap_or(0);
            offset = bit / 8;
            SlotKind::BitField { shift: (bit % 8) as u8, width: width.min(64) as u8 }
        } else {
            SlotKind::Member
        };
        Slot { name, ty, offset, kind }
    }
}

/// A member's offset. For a virtual base, the one constant in the expression that finds it.
fn member_location(die: &Die) -> Option<u64> {
    let Some(expression) = die.entry.attr_value(dw::DW_AT_data_member_location)?.exprloc_value()
    else {
        return die.number(dw::DW_AT_data_member_location);
    };
    let operations = expression.operations(die.owner().view().encoding());
    operations.map_while(Result::ok).find_map(|operation| match operation {
        Operation::PlusConstant { value } | Operation::UnsignedConstant { value } => Some(value),
        _ => None,
    })
}

fn element_count(array: &Die) -> u64 {
    let dimension = |range: &Die| {
        let from_bound = || Some(range.number(dw::DW_AT_upper_bound)?.wrapping_add(1));
        range.number(dw::DW_AT_count).or_else(from_bound).unwrap_or(0)
    };
    array.children(&[dw::DW_TAG_subrange_type]).iter().map(dimension).fold(1, u64::saturating_mul)
}

fn base_shape(die: &Die) -> Shape {
    let Some(AttributeValue::Encoding(encoding)) = die.entry.attr_value(dw::DW_AT_encoding) else {
        return Shape::Plain;
    };
    match encoding {
        dw::DW_ATE_boolean => Shape::Bool,
        dw::DW_ATE_signed | dw::DW_ATE_signed_char => Shape::Integer { is_signed: true },
        dw::DW_ATE_unsigned | dw::DW_ATE_unsigned_char | dw::DW_ATE_UTF => {
            Shape::Integer { is_signed: false }
        }
        _ => Shape::Plain,
    }
}
