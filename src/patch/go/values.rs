//! Follows a struct's values by name, to the calls that see its fields in their order.

use foldhash::HashSet;

use super::packages::{Packages, holds};
use crate::patch::study::{Cause, Rule, Shape, Study, Wanted};
use crate::patch::text::{Node, NodeKey};

const FUNCTIONS: [&str; 2] = ["function_declaration", "method_declaration"];
/// Standard packages that walk all fields of a value.
const WALKERS: [&str; 4] = ["binary", "asn1", "C", "syscall"];
/// A heuristic: how the names of functions start that print a value, and that encode its exported fields.
const PRINTERS: [&str; 14] = [
    "Print", "Sprint", "Fprint", "Error", "Fatal", "Panic", "Log", "Info", "Warn", "Debug", "Dump",
    "Sdump", "Any", "Execute",
];
const ENCODERS: [&str; 3] = ["Marshal", "Encode", "JSON"];

/// The names that may stand for a value that holds the struct.
struct Carriers<'a> {
    types: HashSet<&'a str>,
    /// A variable comes with its function. Fields, functions and global variables have none.
    names: HashSet<(Option<NodeKey>, &'a str)>,
}

fn scope(node: Node) -> Option<NodeKey> {
    node.enclosing(&FUNCTIONS).map(Node::key)
}

/// The name before its dot, if it has one, and its own.
fn callee(call: Node<'_>) -> (&str, &str) {
    let Some(function) = call.field("function") else { return ("", "") };
    match function.field("field") {
        Some(name) => (function.field_text("operand"), name.text()),
        None => ("", function.words().next().unwrap_or_default()),
    }
}

fn arguments(call: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    call.field("arguments").into_iter().flat_map(Node::children)
}

impl<'a> Carriers<'a> {
    fn find(packages: &Packages<'a>, spec: Node<'a>) -> Self {
        let mut carriers = Self { types: packages.holders(spec), names: HashSet::default() };
        let functions: Vec<Node> =
            packages.nodes().filter(|node| node.is_any(&FUNCTIONS)).collect();
        loop {
            let known = carriers.names.len();
            packages.nodes().for_each(|node| carriers.learn_from(node, &functions));
            if carriers.names.len() == known {
                return carriers;
            }
        }
    }

    fn learn_from(&mut self, node: Node<'a>, functions: &[Node<'a>]) {
        let carries = |role| node.field(role).is_some_and(|part| self.carries(part));
        match node.kind() {
            "var_spec"
            | "field_declaration"
            | "parameter_declaration"
            | "variadic_parameter_declaration"
                if carries("type") || carries("value") =>
            {
                node.fields("name").for_each(|name| self.add(name));
            }
            "function_declaration" | "method_declaration" | "method_elem" if carries("result") => {
                self.names.insert((None, node.field_text("name")));
            }
            "return_statement" if self.carries(node) => {
                self.names.extend(
                    node.enclosing(&FUNCTIONS).map(|function| (None, function.field_text("name"))),
                );
            }
            "short_var_declaration"
            | "assignment_statement"
            | "range_clause"
            | "receive_statement"
                if carries("right") =>
            {
                node.field("left")
                    .into_iter()
                    .flat_map(Node::children)
                    .for_each(|place| self.add(place));
            }
            "send_statement" if carries("value") => {
                node.fields("channel").for_each(|place| self.add(place))
            }
            "type_switch_statement" if carries("value") => {
                node.fields("alias").flat_map(Node::children).for_each(|place| self.add(place))
            }
            "call_expression" if arguments(node).any(|argument| self.carries(argument)) => {
                let called = functions
                    .iter()
                    .filter(|function| function.field_text("name") == callee(node).1);
                for parameter in called
                    .flat_map(|function| function.fields("parameters"))
                    .flat_map(Node::children)
                {
                    let function = parameter.enclosing(&FUNCTIONS).unwrap_or(parameter);
                    let ty = parameter.field_text("type");
                    if ty.ends_with("any")
                        || ty.ends_with("interface{}")
                        || function.field("type_parameters").is_some()
                    {
                        parameter.fields("name").for_each(|name| self.add(name));
                    }
                }
            }
            _ => {}
        }
    }

    fn add(&mut self, place: Node<'a>) {
        match (place.kind(), place.field("field").or(place.field("operand"))) {
            ("identifier", _) if place.text() != "_" => {
                _ = self.names.insert((scope(place), place.text()))
            }
            ("field_identifier", _) => _ = self.names.insert((None, place.text())),
            (_, Some(inner)) => self.add(inner),
            _ => {}
        }
    }

    /// `node` is an expression or a type.
    fn carries(&self, node: Node<'a>) -> bool {
        let is_global = |name| self.names.contains(&(None, name)) || self.types.contains(name);
        match node.kind() {
            "identifier" => {
                self.names.contains(&(scope(node), node.text())) || is_global(node.text())
            }
            "selector_expression" => is_global(node.field_text("field")),
            "index_expression" | "slice_expression" | "unary_expression" => {
                node.field("operand").is_some_and(|inner| self.carries(inner))
            }
            "call_expression" => match callee(node).1 {
                "append" | "make" | "new" | "any" => {
                    arguments(node).any(|argument| self.carries(argument))
                }
                name => is_global(name),
            },
            "binary_expression" | "func_literal" => false,
            kind if kind.ends_with("_type") || kind == "type_identifier" => {
                holds(node, &self.types)
            }
            _ => node.children().filter(|part| part.role() != "key").any(|part| self.carries(part)),
        }
    }
}

pub fn read<'a>(packages: &Packages<'a>, spec: Node<'a>, wanted: &Wanted, study: &mut Study) {
    let carriers = Carriers::find(packages, spec);
    let prints_itself = packages.nodes().any(|method| {
        let receiver = || method.field("receiver")?.children().next()?.field("type");
        matches!(method.field_text("name"), "String" | "Error")
            && receiver().is_some_and(|ty| ty.text() == wanted.name)
    });
    let walks_fields =
        packages.nodes().any(|node| node.is("call_expression") && callee(node).1 == "Field");
    for node in packages.nodes() {
        if node.is("function_declaration")
            && node.field("body").is_none()
            && holds(node, &carriers.types)
        {
            study.restrict(Rule::Frozen, Cause::ForeignCode.at(node.place()));
        }
        if !node.is("call_expression") {
            continue;
        }
        let ((package, name), place) = (callee(node), node.place());
        let has_value = arguments(node).any(|argument| carriers.carries(argument));
        let starts_with = |starts: &[&str]| {
            !package.is_empty() && starts.iter().any(|start| name.starts_with(start))
        };
        let is_test_failure =
            matches!(package, "t" | "b") && packages.sources[place.file].name.ends_with("_test.go");
        match (package, name) {
            ("unsafe", "Offsetof") => {
                if let Some(member) = member_in(node, &carriers, study) {
                    study.restrict(Rule::stay(member), Cause::Boundary.at(place));
                }
            }
            ("unsafe", "Pointer" | "Slice") => {
                let conversion = node
                    .ancestors()
                    .take(2)
                    .filter(|outer| {
                        outer.is_any(&["call_expression", "type_conversion_expression"])
                    })
                    .last();
                if conversion.unwrap_or(node).descendants().any(|part| carriers.carries(part)) {
                    study.restrict(Rule::Frozen, Cause::Reinterpreted.at(place));
                }
            }
            // On 32-bit targets only a struct's leading 64-bit words are aligned for these.
            ("atomic", _) if name.ends_with("64") => {
                let is_word = |member: usize| {
                    matches!(wanted.members[member].shape, Shape::Scalar { bytes: 8 })
                };
                if let Some(member) =
                    member_in(node, &carriers, study).filter(|&member| (0..member).all(is_word))
                {
                    study.restrict(Rule::Stay(0..member + 1), Cause::AtomicAlignment.at(place));
                }
            }
            _ if !has_value || is_test_failure => {}
            _ if WALKERS.contains(&package) => {
                study.restrict(Rule::Frozen, Cause::RawBytes.at(place))
            }
            ("reflect", "TypeOf" | "ValueOf") if walks_fields => {
                study.keep_order(Cause::FieldsInOrder.at(place))
            }
            _ if starts_with(&ENCODERS) => {
                let is_exported = |&member: &usize| {
                    wanted.members[member].name.starts_with(char::is_uppercase)
                        || wanted.members[member].shape == Shape::Aggregate
                };
                let exported: Vec<usize> = (0..wanted.members.len()).filter(is_exported).collect();
                study.keep_in_order(&exported, Cause::FieldsInOrder.at(place));
            }
            _ if (package == "fmt" || starts_with(&PRINTERS))
                && (!prints_itself || node.text().contains("%#v")) =>
            {
                study.keep_order(Cause::FieldsInOrder.at(place));
            }
            _ => {}
        }
    }
}

/// The member that a call's first argument selects.
fn member_in<'a>(call: Node<'a>, carriers: &Carriers<'a>, study: &Study) -> Option<usize> {
    let selector =
        arguments(call).next()?.descendants().find(|node| node.is("selector_expression"))?;
    let member =
        study.body.members.iter().position(|member| member.name == selector.field_text("field"))?;
    carriers.carries(selector.field("operand")?).then_some(member)
}
