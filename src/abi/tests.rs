//! What the compilers' recorded answers cannot show: the reasons that the engine gives, and what it
//! tells the search for orders. `conform::recorded` checks the offsets themselves.

use std::collections::HashSet;

use itertools::Itertools;

use super::pod::NonPodReason;
use super::*;
use crate::model::{
    Base, Compiler, Dialect, Element, Extent, Field, RecordId, ScalarKind, Specials, Type, limits,
};

const LINUX: &str = "x86_64-linux-gnu";
const WINDOWS: &str = "x86_64-pc-windows-msvc";

fn target(triple: &str) -> &'static Target {
    Target::from_triple(triple).unwrap()
}

fn integer(size: u32) -> Field {
    Field::new(0, Type::scalar(ScalarKind::Fixed, size))
}

fn bits(size: u32, width: u32) -> Field {
    Field { bit_width: Some(width), ..integer(size) }
}

fn held(id: u32) -> Field {
    Field::new(0, Type::of(Element::Record(RecordId(id))))
}

fn overlapping(id: u32) -> Field {
    Field { no_unique_address: true, ..held(id) }
}

fn array(field: Field, extent: Extent) -> Field {
    Field { ty: Type { extent, ..field.ty }, ..field }
}

fn class(fields: &[Field]) -> Declaration {
    let dialect = Dialect::new(Language::Cpp, Compiler::Clang);
    Declaration { fields: fields.to_vec(), ..Declaration::new(dialect, false) }
}

fn derived(bases: &[u32], is_virtual: bool) -> Declaration {
    let base = |&id: &u32| Base { class: Element::Record(RecordId(id)), is_virtual };
    Declaration { bases: bases.iter().map(base).collect(), ..class(&[]) }
}

const EMPTY: u32 = 0;
const OTHER_EMPTY: u32 = 1;
const WORD: u32 = 2;
const INTERFACE: u32 = 3;
const TAILED: u32 = 4;
const WORD_ON_EMPTY: u32 = 5;

/// Adds each declaration's layout to `known`, so that the later ones can hold it.
fn lay_out_in_turn(
    triple: &str,
    mut known: Vec<Option<Layout>>,
    declarations: impl IntoIterator<Item = Declaration>,
) -> Vec<Option<Layout>> {
    for declaration in declarations {
        known.push(lay_out(&declaration, target(triple), &known).ok());
    }
    known
}

/// The layout of the last declaration, with all of them in one dialect.
fn last_layout(
    triple: &str,
    known: Vec<Option<Layout>>,
    dialect: Dialect,
    declarations: &[Declaration],
) -> Layout {
    let in_dialect = |declaration: &Declaration| Declaration { dialect, ..declaration.clone() };
    lay_out_in_turn(triple, known, declarations.iter().map(in_dialect)).pop().flatten().unwrap()
}

/// The classes that the constants above name.
fn library(triple: &str) -> Vec<Option<Layout>> {
    let classes = [
        class(&[]),
        class(&[]),
        class(&[integer(4)]),
        Declaration { introduces_virtual: true, ..class(&[]) },
        Declaration { specials: Specials::USER_DTOR, ..class(&[integer(4), integer(1)]) },
        Declaration { fields: vec![integer(4)], ..derived(&[EMPTY], false) },
    ];
    lay_out_in_turn(triple, Vec::new(), classes)
}

fn layout(triple: &str, declaration: &Declaration) -> Layout {
    lay_out(declaration, target(triple), &library(triple)).unwrap()
}

/// The rule behind each base and then each member.
fn rules(triple: &str, declaration: &Declaration) -> String {
    let layout = layout(triple, declaration);
    layout.bases.iter().chain(&layout.fields).map(|placed| placed.rule.name()).join(" ")
}

#[test]
fn a_member_names_the_rule_that_placed_it() {
    let members = class(&[
        integer(4),
        Field { align: Some(8), ..integer(4) },
        Field { is_packed: true, ..integer(4) },
        array(integer(4), Extent::Flexible),
    ]);
    let union = Declaration { is_union: true, ..class(&[integer(4), held(WORD)]) };
    for triple in [LINUX, WINDOWS] {
        let wanted = "natural_alignment requested_alignment packing flexible_array";
        assert_eq!(rules(triple, &members), wanted);
        assert_eq!(rules(triple, &union), "union_member union_member");
        let empties = class(&[overlapping(EMPTY), held(EMPTY), held(WORD)]);
        assert_eq!(rules(triple, &empties), "empty_member distinct_address natural_alignment");
    }
    let lax = Field { ty: Type { align: Some(2), ..integer(8).ty }, ..integer(8) };
    assert_eq!(rules(LINUX, &class(&[lax])), "requested_alignment");
}

#[test]
fn a_bit_field_names_the_rule_that_placed_it() {
    let fields = class(&[bits(4, 20), bits(4, 20), bits(4, 2), bits(4, 0)]);
    assert_eq!(
        rules(LINUX, &fields),
        "bit_field_shares bit_field_crosses bit_field_shares zero_width_bit_field"
    );
    assert_eq!(
        rules(WINDOWS, &fields),
        "bit_field_opens_unit bit_field_opens_unit bit_field_joins_unit zero_width_bit_field"
    );
    let unusual = class(&[bits(1, 20), Field { align: Some(4), ..bits(4, 1) }]);
    assert_eq!(rules(LINUX, &unusual), "bit_field_too_wide requested_alignment");
}

#[test]
fn a_base_names_the_rule_that_placed_it() {
    for (triple, bases, is_virtual, wanted) in [
        (LINUX, &[WORD, INTERFACE, EMPTY][..], false, "base primary_base empty_base"),
        (LINUX, &[EMPTY, WORD_ON_EMPTY], false, "empty_base distinct_address"),
        (LINUX, &[WORD_ON_EMPTY, EMPTY], false, "base distinct_address"),
        (LINUX, &[INTERFACE, WORD], true, "shared_virtual_base virtual_base"),
        (WINDOWS, &[WORD, INTERFACE], false, "base primary_base"),
        (WINDOWS, &[WORD], false, "base"),
        (WINDOWS, &[EMPTY, OTHER_EMPTY], false, "empty_base zero_sized_gap"),
        (WINDOWS, &[EMPTY, OTHER_EMPTY], true, "virtual_base zero_sized_gap"),
    ] {
        assert_eq!(rules(triple, &derived(bases, is_virtual)), wanted, "{triple} {bases:?}");
    }
}

#[test]
fn a_class_says_why_it_is_not_pod() {
    let with = |specials| Declaration { specials, ..class(&[integer(4)]) };
    let mut described = HashSet::new();
    for (triple, declaration, wanted) in [
        (LINUX, derived(&[INTERFACE], false), NonPodReason::VirtualFunctions),
        (LINUX, derived(&[EMPTY], false), NonPodReason::Bases),
        (LINUX, class(&[held(TAILED)]), NonPodReason::NonPodMember),
        (LINUX, with(Specials::NON_PUBLIC_DATA), NonPodReason::NonPublicData),
        (LINUX, with(Specials::USER_COPY_CTOR), NonPodReason::Constructor),
        (LINUX, with(Specials::USER_DTOR), NonPodReason::Destructor),
        ("wasm32", with(Specials::USER_DTOR), NonPodReason::NotTrivial),
        ("wasm32", with(Specials::MIXED_ACCESS), NonPodReason::NotStandardLayout),
    ] {
        let (layout, known) = (layout(triple, &declaration), library(triple));
        assert_eq!(non_pod_reason(&declaration, &layout, target(triple), &known), Some(wanted));
        assert!(described.insert(wanted.describe()));
    }
}

#[test]
fn an_overlapping_member_takes_only_its_data() {
    let taken = |triple, field: Field| {
        let bits = field_bits(&field, &class(&[]), target(triple), &library(triple)).unwrap();
        (bits.size, bits.taken)
    };
    assert_eq!(taken(LINUX, held(TAILED)), (64, 64));
    assert_eq!(taken(LINUX, overlapping(TAILED)), (64, 40));
    assert_eq!(taken(LINUX, overlapping(EMPTY)), (8, 0));
    assert_eq!(taken(WINDOWS, overlapping(TAILED)), (64, 64));
    assert_eq!(taken(WINDOWS, overlapping(EMPTY)), (8, 0));
    assert_eq!(taken(WINDOWS, bits(4, 3)), (3, 3));
}

#[test]
fn a_layout_tells_its_holders_what_they_need() {
    let of = |triple, fields: &[Field]| layout(triple, &class(fields));
    let (words, strict) = ([integer(4), integer(4)], Field { align: Some(8), ..integer(4) });
    for triple in [LINUX, WINDOWS] {
        assert!(of(triple, &[strict]).has_requested_alignment());
        assert!(!of(triple, &words).has_requested_alignment());
    }
    let plain = of(LINUX, &words);
    assert!(plain.is_interchangeable_with(&of(LINUX, &[integer(4), integer(2)])));
    assert!(!plain.is_interchangeable_with(&of(LINUX, &[integer(8)])));
    let holder = of(LINUX, &[integer(4), held(EMPTY)]);
    assert!(!plain.is_interchangeable_with(&holder) && !holder.is_interchangeable_with(&plain));
    assert!(Layout::opaque(8, 4).is_interchangeable_with(&plain));
    assert_eq!((plain.base_extent(), of(LINUX, &[]).base_extent()), (8, 0));
}

#[test]
fn a_missing_or_huge_member_is_an_error() {
    let huge = |count| class(&[array(integer(1), Extent::Array(count))]);
    for triple in [LINUX, WINDOWS] {
        let error = |declaration| lay_out(&declaration, target(triple), &library(triple)).err();
        assert_eq!(error(class(&[held(99)])), Some(LayoutError::Incomplete));
        assert_eq!(error(huge(limits::TYPE_BYTES)), None);
        assert_eq!(error(huge(limits::TYPE_BYTES + 1)), Some(LayoutError::PastLimit));
    }
}

#[test]
fn a_forced_end_gives_the_size_of_any_order_that_ends_there() {
    let declaration = class(&[integer(1), integer(8), integer(1)]);
    for triple in [LINUX, WINDOWS] {
        let size =
            |end| lay_out_ending_at(&declaration, target(triple), &vec![], end).unwrap().size;
        assert_eq!([size(80), size(128), size(129)], [16, 16, 24]);
    }
}

#[test]
fn a_cursor_repeats_its_state_with_each_period() {
    let after = |offset, width| {
        let mut cursor = Cursor::at_byte(offset);
        cursor.place(Footprint::UnitBits { width, unit: 32, align: 32 });
        cursor
    };
    assert_eq!(after(20, 5).phase(64), after(4, 5));
    assert_eq!((after(4, 5).room_in_unit(32), after(4, 5).room_in_unit(16)), (27, 0));
    let states = (0..8).flat_map(|word| (1..9).map(move |width| after(4 * word, width)));
    let digests: HashSet<u64> =
        states.chain((0..64).map(Cursor::at_byte)).map(|cursor| cursor.digest()).collect();
    assert_eq!(digests.len(), 128);
}

#[test]
fn another_target_changes_sizes_and_the_compiler() {
    let long = Field::new(0, Type::scalar(ScalarKind::Long, 8));
    let dialect = Dialect {
        version: 12,
        standard: 2020,
        default_pack: Some(4),
        records_alignment: true,
        records_defaulted: true,
        ..Dialect::new(Language::Cpp, Compiler::Gcc)
    };
    let read = Declaration { dialect, ..class(&[long, overlapping(EMPTY)]) };
    assert_eq!(retarget(&read, target(LINUX), target("aarch64-linux-gnu"), |_| None), read);
    let moved = retarget(&read, target(LINUX), target(WINDOWS), |_| None);
    assert_eq!(moved.fields, [Field::new(0, Type::scalar(ScalarKind::Long, 4)), held(EMPTY)]);
    assert_eq!(moved.dialect, Dialect { compiler: Compiler::Msvc, version: u16::MAX, ..dialect });
    assert_eq!(
        retarget(&moved, target(WINDOWS), target(LINUX), |_| None).dialect.compiler,
        Compiler::Clang
    );
}

#[test]
fn a_flag_goes_along_only_where_it_means_something() {
    let carried = |flags: &str, from, to| {
        let mut dialect = Dialect::new(Language::C, Compiler::Gcc);
        flags.split(' ').for_each(|flag| dialect.apply_flag(flag));
        dialect_on(&dialect, target(from), target(to)).layout_flags().join(" ")
    };
    let all = "-fpack-struct -mms-bitfields -malign-double -fshort-enums -fshort-wchar";
    assert_eq!(carried(all, LINUX, "i686-linux-gnu"), all);
    assert_eq!(carried(all, LINUX, "aarch64-linux"), "-fpack-struct -fshort-enums -fshort-wchar");
    assert_eq!(carried(all, LINUX, WINDOWS), "-fpack-struct=1 -fshort-wchar");
    assert_eq!(carried("-mms-bitfields", "x86_64-w64-mingw32", LINUX), "");
    assert_eq!(carried("-fshort-enums", "arm-none-eabi", LINUX), "");
}

#[test]
fn go_keeps_a_last_empty_field_inside_the_object() {
    let size = |triple, fields: &[Field]| {
        let dialect = Dialect::new(Language::Go, Compiler::Clang);
        layout(triple, &Declaration { dialect, ..class(fields) }).size
    };
    let nothing = array(integer(1), Extent::Array(0));
    assert_eq!(size(WINDOWS, &[integer(8), nothing]), 16);
    assert_eq!(size(LINUX, &[nothing, integer(8)]), 8);
    assert_eq!(size(LINUX, &[nothing]), 0);
    let go = Dialect::new(Language::Go, Compiler::Clang);
    let job = Declaration { dialect: go, ..class(&[integer(8), nothing]) };
    assert_eq!(lay_out_ending_at(&job, target(LINUX), &vec![], 64).unwrap().size, 8);
    assert_eq!(size("arm-linux-gnueabihf", &[integer(4), integer(8)]), 12);
}

/// The offsets are clang 19's, for `struct W : E { int n; }`, `struct alignas(8) G {}`,
/// `struct H : G, E {}` and `struct Far : G, H {}`, which has its `E` at byte 8.
#[test]
fn an_empty_class_clashes_with_every_element_of_an_array() {
    let mut known = library(LINUX);
    let aligned = Declaration { align: Some(8), ..class(&[]) };
    let (g, h, far) = (6, 7, 8);
    for declaration in [aligned, derived(&[g, EMPTY], false), derived(&[g, h], false)] {
        known.push(lay_out(&declaration, target(LINUX), &known).ok());
    }
    let last = |declaration: Declaration| {
        lay_out(&declaration, target(LINUX), &known).unwrap().fields.last().unwrap().offset()
    };
    for (count, after_the_array, after_far) in [(2, 0, 0), (3, 16, 12), (5, 24, 12)] {
        let words = array(held(WORD_ON_EMPTY), Extent::Array(count));
        assert_eq!(last(class(&[words, overlapping(far)])), after_the_array, "{count}");
        assert_eq!(last(Declaration { fields: vec![words], ..derived(&[far], false) }), after_far);
    }
}

/// The offsets of `A` are gcc 12's, for `struct alignas(8) V {}`,
/// `struct A : virtual V { int n[N]; }` and `struct S : Interface, A {}`.
#[test]
fn gcc_for_arm_realigns_only_a_small_base() {
    let (arm, x86) = ("armv7-linux-gnueabihf", "i686-linux-gnu");
    let dialect = Dialect::new(Language::Cpp, Compiler::Gcc);
    for (triple, count, offset) in [(arm, 1, 8), (arm, 3, 4), (x86, 1, 4), (x86, 3, 4)] {
        let (v, a) = (6, 7);
        let words = vec![array(integer(4), Extent::Array(count))];
        let classes = [
            Declaration { align: Some(8), ..class(&[]) },
            Declaration { fields: words, ..derived(&[v], true) },
            derived(&[INTERFACE, a], false),
        ];
        let found = last_layout(triple, library(triple), dialect, &classes);
        assert_eq!(found.bases[1].offset(), offset, "{triple} {count}");
    }
}

/// The offsets are clang 19's, for `struct __attribute__((ms_struct)) { char c; long long n[N]; }`.
#[test]
fn ms_struct_passes_over_a_flexible_array() {
    for (extent, offset) in [(Extent::Array(1), 8), (Extent::Flexible, 4)] {
        let bit_field_layout = Some(crate::model::BitFieldLayout::Microsoft);
        let fields = class(&[integer(1), array(integer(8), extent)]);
        let found = layout("i686-linux-android", &Declaration { bit_field_layout, ..fields });
        assert_eq!(found.fields[1].offset(), offset);
    }
}

/// The offsets are gcc 12's, for `v` in `struct { char c; T v; }`, without and with `-msse2`.
#[test]
fn on_i686_a_record_that_gcc_holds_like_an_integer_is_aligned_to_4() {
    let vector = |is_integer| Field::new(0, Type::of(Element::Vector { size: 8, is_integer }));
    let union = |field| Declaration { is_union: true, ..class(&[field]) };
    let (shorts, floats) = (class(&[vector(true)]), class(&[vector(false)]));
    let copied = Declaration { specials: Specials::USER_COPY_CTOR, ..union(vector(true)) };
    for (name, declaration, offsets) in [
        ("struct of shorts", shorts.clone(), [4, 8]),
        ("union of shorts", union(vector(true)), [4, 4]),
        ("union of floats", union(vector(false)), [8, 8]),
        ("union of the struct", union(held(0)), [4, 4]),
        ("derived from shorts", derived(&[0], false), [4, 8]),
        ("derived from floats", derived(&[1], false), [8, 8]),
        ("union with a copy constructor", copied, [4, 8]),
    ] {
        let classes = [shorts.clone(), floats.clone(), declaration, class(&[integer(1), held(2)])];
        let offset = |has_vector_unit| {
            let dialect = Dialect { has_vector_unit, ..Dialect::new(Language::Cpp, Compiler::Gcc) };
            last_layout("i686-linux-gnu", Vec::new(), dialect, &classes).fields[1].offset()
        };
        assert_eq!([false, true].map(offset), offsets, "{name}");
    }
}

/// The offsets are gcc 16's, for `struct { char c; _BitInt(N) n; }` with `-m32 -malign-double`.
#[test]
fn on_i686_gcc_aligns_a_wide_bit_int_to_4_whatever_the_flags() {
    let dialect = Dialect { aligns_double: true, ..Dialect::new(Language::C, Compiler::Gcc) };
    for (size, offset) in [(8, 8), (16, 4)] {
        let fields = class(&[integer(1), Field::new(0, Type::scalar(ScalarKind::BitInt, size))]);
        let found = layout("i686-linux-gnu", &Declaration { dialect, ..fields });
        assert_eq!(found.fields[1].offset(), offset);
    }
}

/// The offsets are those of gcc 5.4 and 12, for a `char` in a class that is derived from
/// `struct alignas(16) { explicit T() = default; char c; }`.
#[test]
fn an_old_gcc_takes_a_class_with_an_explicit_defaulted_constructor_for_a_pod() {
    for (version, offset) in [(5, 16), (12, 1)] {
        let gcc = Dialect::new(Language::Cpp, Compiler::Gcc);
        let dialect = Dialect { version, standard: 2011, ..gcc };
        let specials = Specials::EXPLICIT_CTOR;
        let classes = [
            Declaration { specials, align: Some(16), ..class(&[integer(1)]) },
            Declaration { fields: vec![integer(1)], ..derived(&[0], false) },
        ];
        assert_eq!(last_layout(LINUX, Vec::new(), dialect, &classes).fields[0].offset(), offset);
    }
}
