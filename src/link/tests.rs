//! Links batches that are written out by hand.

use proptest::prelude::*;

use super::Linker;
use crate::model::{
    Access, Alias, Batch, BuiltinKind, Compiler, Dialect, Draft, Element, Enumeration, Enumerator,
    Extent, Field, Language, Link, Member, Naming, PointerKind, Program, Record, RecordKind,
    ScalarKind, Source, Specials, Type, TypeExpr, TypeName, Variable, VirtualFunction,
};

const LONG: Type = Type::scalar(ScalarKind::Long, 8);
const POINTER: Type = Type::scalar(ScalarKind::Pointer, 8);

fn draft(key: u64, name: &str, size: u64) -> Draft {
    let dialect = Dialect::new(Language::Cpp, Compiler::Gcc);
    Draft::new(key, Record::new(name.to_owned(), RecordKind::Struct, dialect, size))
}

/// Members lie eight bytes apart.
fn with_member(mut draft: Draft, written: TypeExpr, ty: Type) -> Draft {
    let position = draft.record.members.len();
    let member = Member::new(format!("m{position}"), written, Access::Public);
    draft.record.push_member(member, Field::new(0, ty), position as u64 * 64);
    draft
}

fn integer(name: &str) -> TypeExpr {
    TypeExpr::builtin(name, BuiltinKind::Signed, 8)
}

fn named(link: &Link) -> TypeExpr {
    let text = if let Link::Declared(name) = link { name } else { "Defined" };
    TypeExpr::Named(TypeName::new(text, Some(RecordKind::Struct), link.into()))
}

fn holding(mut draft: Draft, link: Link) -> Draft {
    let (written, ty) = (named(&link), Type::of(draft.refer_to(link)));
    with_member(draft, written, ty)
}

fn naming(draft: Draft, target: Link, pointers: u8) -> Draft {
    let written = (0..pointers).fold(named(&target), |ty, _| ty.pointer(PointerKind::Plain));
    with_member(draft, written, POINTER)
}

fn declared(name: &str) -> Link {
    Link::Declared(name.to_owned())
}

fn batch(drafts: impl Into<Vec<Draft>>) -> Batch {
    Batch { drafts: drafts.into(), ..Batch::default() }
}

fn try_link(batches: impl IntoIterator<Item = Batch>) -> Result<Program, super::LinkError> {
    let mut linker = Linker::default();
    for (input, batch) in batches.into_iter().enumerate() {
        linker.add(batch, input)?;
    }
    linker.finish()
}

fn link(batches: impl IntoIterator<Item = Batch>) -> Program {
    try_link(batches).unwrap()
}

fn find<'p>(program: &'p Program, name: &str) -> &'p Record {
    program.records.iter().find(|record| record.name == name).unwrap()
}

#[test]
fn a_repeat_is_kept_once_and_knows_both_inputs() {
    let copy = |key| batch([with_member(draft(key, "S", 8), integer("long"), LONG)]);
    let program = link([copy(1), copy(2)]);
    assert_eq!(program.records.len(), 1);
    assert_eq!(program.records[0].inputs, [0, 1]);
}

#[test]
fn holders_of_different_types_stay_apart() {
    let unit =
        |size| batch([holding(draft(1, "Outer", 16), Link::Defined(2)), draft(2, "Inner", size)]);
    assert_eq!(link([unit(8), unit(16)]).records.len(), 4);
}

#[test]
fn a_record_follows_what_it_holds() {
    let program = link([batch([holding(draft(1, "A", 8), Link::Defined(2)), draft(2, "B", 8)])]);
    let names: Vec<_> = program.records.iter().map(|record| record.name.as_str()).collect();
    assert_eq!(names, ["B", "A"]);
}

#[test]
fn a_declaration_finds_the_definition_that_fills_its_room() {
    let user = batch([holding(draft(1, "User", 16), declared("Part"))]);
    let program = link([batch([draft(1, "Part", 4)]), user, batch([draft(1, "Part", 16)])]);
    let held = find(&program, "User").declaration.dependencies().next().unwrap();
    assert_eq!(program[held].observed.size, 16);
}

#[test]
fn a_type_that_nothing_defines_is_unknown() {
    let program = link([batch([holding(draft(1, "User", 8), declared("Absent"))])]);
    assert_eq!(program.records[0].declaration.fields[0].ty.element, Element::Unknown);
}

#[test]
fn a_record_that_holds_itself_is_refused() {
    let cycle =
        [holding(draft(1, "A", 8), Link::Defined(2)), holding(draft(2, "B", 8), Link::Defined(1))];
    assert!(try_link([batch(cycle)]).unwrap_err().to_string().contains("contains itself"));
}

#[test]
fn pointers_may_form_cycles_across_inputs() {
    let first = batch([naming(naming(draft(1, "A", 16), Link::Defined(1), 1), declared("B"), 2)]);
    let program = link([first, batch([naming(draft(1, "B", 8), declared("A"), 1)])]);
    let pointees = |name| -> Vec<&str> {
        let members = find(&program, name).members.iter();
        members.map(|member| program[member.pointee().unwrap()].name.as_str()).collect()
    };
    assert_eq!((pointees("A"), pointees("B")), (vec!["A", "B"], vec!["A"]));
}

#[test]
fn enums_are_one_only_if_their_values_are() {
    let unit = |name, value| {
        let enumerators = vec![Enumerator { name: "Last".to_owned(), value }];
        let enumeration =
            Enumeration { name: "E".to_owned(), enumerators, ..Enumeration::default() };
        Batch {
            enums: vec![(2, enumeration)],
            ..batch([naming(draft(1, name, 8), Link::Defined(2), 0)])
        }
    };
    let program = link([unit("A", 300), unit("B", 3), unit("C", 300)]);
    let last = |name| {
        let id = find(&program, name).members[0].enumeration().unwrap();
        program.enumeration(id).enumerators[0].value
    };
    assert_eq!((program.enums.len(), ["A", "B", "C"].map(last)), (2, [300, 3, 300]));
}

#[test]
fn an_unnamed_record_is_named_by_a_typedef_or_else_by_its_user() {
    let unnamed = |key, size| {
        let mut unnamed = draft(key, RecordKind::Struct.placeholder(), size);
        unnamed.record.naming = Naming::Unnamed;
        unnamed
    };
    let drafts = [unnamed(1, 4), unnamed(2, 8), holding(draft(3, "Outer", 8), Link::Defined(2))];
    let aliases = vec![Alias { name: "handle_t".to_owned(), target: Link::Defined(1) }];
    let program = link([Batch { aliases, ..batch(drafts) }]);
    assert_eq!(find(&program, "handle_t").observed.size, 4);
    assert_eq!(find(&program, "Outer::(type of m0)").observed.size, 8);
}

#[test]
fn a_variable_that_two_units_describe_counts_once() {
    let variable = |identity, extent, is_read_only| Variable {
        identity,
        name: format!("v{identity}"),
        element: declared("S"),
        extent,
        is_read_only,
        is_absolute: false,
    };
    let variables = vec![
        variable(1, Extent::Array(10), false),
        variable(1, Extent::Array(10), false),
        variable(2, Extent::Array(5), true),
        variable(3, Extent::Single, false),
    ];
    let program = link([Batch { variables, ..batch([draft(1, "S", 8)]) }]);
    let record = &program.records[0];
    assert_eq!((record.globals, record.read_only_globals, record.array_globals), (16, 5, 10));
}

#[test]
fn lambdas_that_capture_different_lambdas_stay_apart_in_a_pdb() {
    let capturing = |key, captured: &str| {
        let mut lambda = naming(draft(key, "run::<lambda_2>", 8), declared(captured), 1);
        lambda.record.declaration.dialect.compiler = Compiler::Msvc;
        lambda
    };
    let captured = ["load::<lambda_1>", "save::<lambda_1>", "save::<lambda_1>"];
    let drafts: Vec<Draft> = (0..).zip(captured).map(|(key, name)| capturing(key, name)).collect();
    assert_eq!(link([batch(drafts)]).records.len(), 2);
}

const CHANGES: [fn(&mut Draft); 7] = [
    |part| part.record.declaration.fields[0].ty = Type::scalar(ScalarKind::Double, 8),
    |part| part.record.declaration.fields[0].align = Some(8),
    |part| part.record.members[0].name.push('x'),
    |part| part.record.members[0].ty = TypeExpr::builtin("long", BuiltinKind::Unsigned, 8),
    |part| part.record.declaration.specials |= Specials::USER_DTOR,
    |part| part.record.virtual_functions[0].slot = Some(1),
    |part| part.record.virtual_functions[0].signature += 1,
];

/// A holder and its part, which each unit finds in a file of its own and spells its own way.
fn unit(number: usize) -> Batch {
    let mut part = with_member(draft(2, "Part", 8), integer(&format!("long{}", number % 2)), LONG);
    part.record.source =
        Some(Source { file: format!("{}.h", number % 3).into(), line: 1, build_folder: None });
    let function = VirtualFunction { slot: Some(0), ..VirtualFunction::new("f".to_owned()) };
    part.record.virtual_functions.push(function);
    part.has_constructor_template = number == 1;
    let user = holding(draft(3, &format!("User{number}"), 8), declared("Part"));
    batch([holding(draft(1, "Holder", 8), Link::Defined(2)), part, user])
}

/// All that is known of the records, apart from the inputs that define them.
fn described(mut program: Program) -> String {
    program.records.iter_mut().for_each(|record| record.inputs.clear());
    format!("{:#?}", program.records)
}

proptest! {
    #![proptest_config(crate::testing::seeded(128))]

    #[test]
    fn one_change_makes_two_types_in_any_order(
        order in Just(vec![0, 1, 2, 3, 4]).prop_shuffle(),
        changed in 0..5usize,
        change in prop::sample::select(&CHANGES[..]),
    ) {
        let linked = |order: &[usize]| {
            let mut linker = Linker::default();
            for &number in order {
                let mut unit = unit(number);
                if number == changed {
                    change(&mut unit.drafts[1]);
                }
                linker.add(unit, 0).unwrap();
            }
            linker.finish().unwrap()
        };
        let program = linked(&order);
        let copies = |name| program.records.iter().filter(|record| record.name == name).count();
        prop_assert_eq!((copies("Part"), copies("Holder")), (2, 2));
        prop_assert_eq!(described(program), described(linked(&[0, 1, 2, 3, 4])));
    }
}
