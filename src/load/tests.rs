//! Every reader says the same about what a member names.

use std::path::Path;

use super::Loader;
use crate::input::{ChosenFormat, Declarations, Options};
use crate::model::Program;

fn program(name: &str, format: Option<ChosenFormat>) -> Program {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("testbins/inputs/built").join(name);
    let options = Options { format, declarations: Declarations::All, ..Options::default() };
    let mut loaded = Loader { options, ..Loader::default() }.load(&[path]).unwrap();
    assert_eq!(loaded.inputs[0].damage, [""; 0]);
    loaded.programs.remove(0).1
}

#[test]
fn a_pdb_and_btf_give_pointees_enums_typedefs_and_exports() {
    for (name, format) in [("named.dll", None), ("named.so", Some(ChosenFormat::Btf))] {
        let program = program(name, format);
        let id = program.ids().find(|&id| program[id].name == "Node").unwrap();
        let [next, colour, state, is_ready, ..] = &program[id].members[..] else { panic!() };
        assert_eq!((next.pointee(), next.named.unwrap().pointers), (Some(id), 2), "{name}");
        assert!(is_ready.is_bool && is_ready.is_volatile && !colour.is_bool, "{name}");

        let colour = program.enumeration(colour.enumeration().unwrap());
        let values: Vec<_> = colour.enumerators.iter().map(|one| (&*one.name, one.value)).collect();
        assert_eq!((&*colour.name, colour.size), ("colour", 4), "{name}");
        assert_eq!(values, [("RED", -1), ("GREEN", 70000)], "{name}");
        assert_eq!(program.enumeration(state.enumeration().unwrap()).name, "state", "{name}");

        let flags = program.typedefs.iter().find(|typedef| typedef.name == "flags").unwrap();
        assert_eq!(flags.written.spell(), "unsigned int", "{name}");
        assert!(next.ty.spell().ends_with("Node **"), "{name}");
        let weigh = program.exports.iter().find(|export| export.symbol == "weigh").unwrap();
        assert_eq!(weigh.records().next(), Some(id), "{name}");
    }
}

#[test]
fn a_pdb_gives_dimensions_and_constants() {
    let program = program("named.dll", None);
    let node = program.records.iter().find(|record| record.name == "Node").unwrap();
    assert_eq!((node.members[4].ty.dimensions(), node.read_only_globals), (vec![2, 3], 1));
}
