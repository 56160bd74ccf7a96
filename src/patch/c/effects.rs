//! What evaluating an expression, or making an object, may do.

use super::declarator::{
    Declared, FUNCTION_KINDS, arguments, as_cast, callee, last_name, operator, with_casts,
    without_casts, without_parentheses,
};
use super::index::{Index, Space};
use super::initialisers::is_cpp;
use super::parse::OFFSET_OF;
use super::ty::{ClassId, Ty};
use crate::patch::study::Work;
use crate::patch::text::Node;

/// Calls are followed this deep. What lies below may do anything.
const MOST_CALLS: usize = 3;

#[derive(Default)]
pub struct Effects<'a> {
    /// It may change anything.
    pub acts: bool,
    /// It reads something that other code can change.
    reads: bool,
    /// It copies or moves the same member of another object.
    pub is_memberwise: bool,
    /// The variables that it names, and those of them that it may change.
    variables: Vec<&'a str>,
    changed: Vec<&'a str>,
}

impl Effects<'_> {
    fn disturbs(&self, other: &Self) -> bool {
        self.changed.iter().any(|name| other.variables.contains(name))
            || (self.acts && (other.acts || other.reads))
    }

    pub fn conflicts_with(&self, other: &Self) -> bool {
        !(self.is_memberwise && other.is_memberwise)
            && (self.disturbs(other) || other.disturbs(self))
    }
}

impl<'a> Index<'a> {
    /// `depth` counts the calls that led to `code`.
    pub fn effects(&self, code: Node<'a>, depth: usize) -> Effects<'a> {
        let (mut effects, mut unevaluated) = (Effects::default(), None::<Node>);
        let has_work =
            |ty: Ty| ty.held().into_iter().any(|class| self.work(class, depth + 1) != Work::None);
        for node in code.descendants() {
            if unevaluated.is_some_and(|outer| outer.contains(node)) {
                continue;
            }
            match node.kind() {
                "sizeof_expression" | "alignof_expression" | "type_descriptor" => {
                    unevaluated = Some(node)
                }
                "call_expression" if callee(node) == OFFSET_OF => unevaluated = Some(node),
                "call_expression" if matches!(callee(node), "move" | "forward") => {
                    effects.changed.extend(arguments(node).into_iter().flat_map(Node::words));
                }
                "call_expression" => self.add_call(node, depth, &mut effects),
                "compound_literal_expression" => effects.acts |= has_work(self.type_of(node)),
                "new_expression" => effects.acts |= has_work(self.type_of(node).target()),
                "declaration" => {
                    let is_plain = |declared: Declared<'a>| {
                        matches!(
                            self.declared_type(declared, 0).innermost(),
                            Ty::Scalar(_) | Ty::Pointer(_)
                        )
                    };
                    effects.acts |= is_cpp(node) && !Declared::all_in(node).all(is_plain);
                }
                "assignment_expression" | "update_expression" => {
                    let place = node.field("left").or(node.field("argument")).unwrap_or(node);
                    effects.changed.extend(place.words());
                    effects.acts |= !(self.is_private(place)
                        || (depth > 0 && self.is_under_construction(place)));
                }
                "delete_expression"
                | "co_await_expression"
                | "throw_statement"
                | "gnu_asm_expression"
                | "ERROR" => effects.acts = true,
                // In C++ these may be a stream's operators.
                "binary_expression" if is_cpp(node) && matches!(operator(node), "<<" | ">>") => {
                    effects.acts |= !matches!(self.type_of(node), Ty::Scalar(_));
                }
                "pointer_expression" | "field_expression"
                    if matches!(operator(node), "*" | "->") =>
                {
                    effects.reads = true
                }
                "subscript_expression" => {
                    effects.reads = true;
                    let container = node.field("argument").map(|inner| self.type_of(inner));
                    effects.acts |= matches!(container, Some(Ty::Class(_)))
                        || matches!(container, Some(Ty::Library(name, _)) if name.ends_with("map"));
                }
                "identifier" | "qualified_identifier" => {
                    unevaluated = Some(node);
                    if node.role() != "function" && !self.is_constant(node) {
                        effects.variables.push(node.text());
                        effects.reads |= !self.is_private(node);
                    }
                }
                _ => {}
            }
        }
        effects
    }

    fn add_call(&self, call: Node<'a>, depth: usize, effects: &mut Effects<'a>) {
        let made = call
            .field("function")
            .map_or(Ty::Unknown, |name| self.resolve(without_parentheses(name), 0));
        let callees = self.callees(call, 0);
        let is_pure = match made {
            _ if as_cast(call).is_some() => return,
            Ty::Scalar(_) | Ty::Pointer(_) => return,
            Ty::Class(class) => self.work(class, depth + 1) != Work::Unknown,
            _ if callees.is_empty() => false,
            _ => self.are_pure(&callees, depth + 1),
        };
        effects.reads |= !callees.is_empty() || matches!(made, Ty::Class(_));
        effects.acts |= !is_pure;
        if !is_pure && is_cpp(call) {
            // It may take them by reference.
            effects.changed.extend(call.words());
        }
    }

    /// Whether each of these overloads is defined here, and changes nothing outside itself.
    fn are_pure(&self, functions: &[Declared<'a>], depth: usize) -> bool {
        let (defined, declared): (Vec<&Declared>, Vec<&Declared>) =
            functions.iter().partition(|function| function.statement.is("function_definition"));
        let is_outside_class = |function: &&&Declared| {
            function.statement.enclosing(&["field_declaration_list"]).is_none()
        };
        let has_all = declared.len() <= defined.iter().filter(is_outside_class).count();
        let is_pure = |function: &&Declared<'a>| {
            let mut code = function
                .statement
                .children()
                .filter(|part| part.role() == "body" || part.is("field_initializer_list"));
            code.all(|part| !self.effects(part, depth).acts)
        };
        let is_virtual = functions.iter().any(|function| function.has_specifier("virtual"));
        depth <= MOST_CALLS && has_all && !is_virtual && defined.iter().all(is_pure)
    }

    pub fn is_constant(&self, name: Node<'a>) -> bool {
        if self.local(name).is_some() || !self.members_at(name, 0).is_empty() {
            return false;
        }
        let declarations = self.globals(Space::Value, last_name(name));
        if declarations.is_empty() {
            let is_macro = !name.text().contains(char::is_lowercase);
            return is_macro || self.is_enumerator(last_name(name));
        }
        declarations.iter().all(|declared| {
            let is_const = declared.has_specifier("const") || declared.has_specifier("constexpr");
            declared.as_function().is_some() || (is_const && !declared.is_indirect())
        })
    }

    /// A local variable, or a member of one, that no other function can reach.
    fn is_private(&self, place: Node<'a>) -> bool {
        let owner = |node: &Node<'a>| {
            if operator(*node) == "." {
                node.field("argument").map(without_parentheses)
            } else {
                None
            }
        };
        let name =
            std::iter::successors(Some(without_parentheses(place)), owner).last().unwrap_or(place);
        let Some(variable) = self.local(name).filter(|_| name.is("identifier")) else {
            return false;
        };
        let is_shared = variable.is_reference()
            || variable.has_specifier("static")
            || variable.has_specifier("extern");
        let Some(function) = name
            .enclosing(&FUNCTION_KINDS)
            .filter(|function| function.contains(variable.statement))
        else {
            return false;
        };
        // Before a constructor's body runs, no other code can have its parameters.
        if is_shared || name.enclosing(&["field_initializer"]).is_some() {
            return !is_shared;
        }
        let escapes = |other: Node<'a>| {
            let whole = other
                .ancestors()
                .take_while(|outer| operator(*outer) == ".")
                .last()
                .unwrap_or(other);
            let parent = with_casts(whole).parent().unwrap_or(other);
            let may_bind = |outer: Node| {
                outer.is("argument_list")
                    || outer
                        .field("declarator")
                        .is_some_and(|bound| bound.is("reference_declarator"))
            };
            let is_captured = other.enclosing(&FUNCTION_KINDS) != Some(function);
            (parent.is("pointer_expression") && operator(parent) == "&")
                || is_captured
                || (is_cpp(other) && may_bind(parent))
        };
        !function
            .descendants()
            .any(|other| other.is("identifier") && other.text() == name.text() && escapes(other))
    }

    /// A member of the object whose constructor this is.
    fn is_under_construction(&self, place: Node<'a>) -> bool {
        let is_own = place.is("identifier")
            || place.field("argument").is_some_and(|object| object.is("this"));
        let in_constructor = place.enclosing(&FUNCTION_KINDS).is_some_and(|function| {
            function.is("function_definition") && function.field("type").is_none()
        });
        let is_value = |path: &Vec<(ClassId, usize)>| {
            path.iter().all(|&(class, field)| !self[class].fields[field].declared.is_reference())
        };
        is_own && in_constructor && self.members_at(place, 0).first().is_some_and(is_value)
    }

    /// What the project's own code does when an object of the class is made and destroyed.
    pub fn work(&self, class: ClassId, depth: usize) -> Work {
        let own = |class: ClassId| {
            let own = &self[class];
            let mut defaults = own.fields.iter().filter_map(|field| field.declared.value());
            let is_its_own = |function: &&Declared<'a>| {
                self.enclosing_class(function.name()) == Ty::Class(class)
            };
            let constructors: Vec<Declared> =
                self.globals(Space::Value, own.name).iter().filter(is_its_own).copied().collect();
            if (own.has_constructor
                && (constructors.is_empty() || !self.are_pure(&constructors, depth)))
                || defaults.any(|value| depth > MOST_CALLS || self.effects(value, depth).acts)
            {
                Work::Unknown
            } else if own.has_destructor {
                Work::Contained
            } else {
                Work::None
            }
        };
        self.contents(class).into_iter().map(own).max().unwrap_or(Work::None)
    }
}

/// `name(other.name)` or `name(std::move(other.name))`.
pub fn is_memberwise(value: Node, name: &str) -> bool {
    let [only] = value.children().collect::<Vec<_>>()[..] else { return false };
    let source = if callee(only) == "move" { arguments(only).first().copied() } else { Some(only) };
    let is_same_member = |access: Node| {
        access.field_text("field") == name
            && access.field("argument").is_some_and(|object| object.is("identifier"))
    };
    value.parent().is_some_and(|parent| parent.is("field_initializer"))
        && source.map(without_casts).is_some_and(is_same_member)
}
