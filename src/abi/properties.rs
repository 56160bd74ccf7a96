//! Properties that hold for every layout, on every target.

use proptest::prelude::*;

use super::*;
use crate::model::{
    Base, Compiler, Dialect, Element, Extent, Field, RecordId, ScalarKind, Specials, Type,
};

/// A recipe for a field: its kind, a size or record, and a count or width.
type FieldRecipe = (u8, u32, u32);
/// Bases, fields, and a byte of flags.
type ClassRecipe = (Vec<(u32, bool)>, Vec<FieldRecipe>, u8);

fn hierarchies() -> impl Strategy<Value = Vec<ClassRecipe>> {
    let bases = prop::collection::vec((0..8u32, prop::bool::weighted(0.25)), 0..3);
    let fields = prop::collection::vec((0..4u8, 0..8u32, 1..9u32), 0..6);
    prop::collection::vec((bases, fields, any::<u8>()), 1..8)
}

fn declare((bases, fields, flags): &ClassRecipe, earlier: u32) -> Declaration {
    let compiler = if flags & 1 == 0 { Compiler::Gcc } else { Compiler::Clang };
    let mut declaration = Declaration::new(Dialect::new(Language::Cpp, compiler), false);
    declaration.introduces_virtual = flags & 6 == 0;
    declaration.specials = if flags & 8 == 0 { Specials::NONE } else { Specials::USER_DTOR };
    declaration.pack = (flags & 0x70 == 0).then_some(2);
    let record = |pick: u32| Element::Record(RecordId(pick % earlier));
    for &(pick, is_virtual) in bases.iter().filter(|_| earlier > 0) {
        if declaration.bases.iter().all(|base| base.class != record(pick)) {
            declaration.bases.push(Base { class: record(pick), is_virtual });
        }
    }
    for (position, &(kind, pick, count)) in fields.iter().enumerate() {
        let scalar = Type::scalar(ScalarKind::Fixed, 1 << (pick % 4));
        declaration.fields.push(match kind {
            0 if earlier > 0 => Field::new(position, Type::of(record(pick))),
            1 => Field::new(position, Type { extent: Extent::Array(count.into()), ..scalar }),
            2 => Field { bit_width: Some(count), ..Field::new(position, scalar) },
            _ => Field::new(position, scalar),
        });
    }
    declaration
}

proptest! {
    #![proptest_config(crate::testing::seeded(600))]

    #[test]
    fn parts_are_aligned_disjoint_and_inside(recipes in hierarchies(), pick in 0..TARGETS.len()) {
        let target = &TARGETS[pick];
        let mut known: Vec<Option<Layout>> = Vec::new();
        for recipe in &recipes {
            let declaration = declare(recipe, known.len() as u32);
            let layout = lay_out(&declaration, target, &known).unwrap();
            prop_assert!(layout.size > 0 && layout.dsize <= layout.size);
            prop_assert!(target.is_msvc() || layout.size.is_multiple_of(layout.align.into()));

            let mut spans = Vec::new();
            let footprints = footprints(&declaration, target, &known).unwrap();
            for (footprint, placement) in footprints.iter().zip(&layout.fields) {
                if let Footprint::Whole { align, .. } = footprint {
                    prop_assert_eq!(placement.bit_offset % align, 0);
                }
                spans.push((placement.bit_offset, footprint.payload()));
            }
            let direct = declaration.bases.iter().zip(&layout.bases).filter(|(base, _)| !base.is_virtual);
            let direct = direct.map(|(base, at)| (base.class.record().unwrap(), at));
            let shared = layout.virtual_bases.iter().map(|base| (base.class, &base.placement));
            for (id, at) in direct.chain(shared).filter(|(_, at)| at.rule != Rule::SharedVirtualBase) {
                spans.push((at.bit_offset, known.layout(id).unwrap().base_extent() * 8));
            }
            spans.retain(|&(_, bits)| bits > 0);
            spans.sort_unstable();
            spans.push((layout.size * 8, 0));
            let mut neighbours = spans.iter().zip(&spans[1..]);
            prop_assert!(neighbours.all(|((start, bits), (next, _))| start + bits <= *next), "{spans:?}");

            let probe = lay_out_ending_at(&declaration, target, &known, layout.members_end_bit);
            // The search for orders relies on this as a lower bound.
            prop_assert!(probe.unwrap().size <= layout.size);
            known.push(Some(layout));
        }
    }
}
