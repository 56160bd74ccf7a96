//! Calls and conversions. A function of another package is known by its import path and its exact name.

use super::{Checker, Entity, Value};
use crate::patch::go::facts::{Exposure, Walker};
use crate::patch::go::types::{Origin, Signature, Ty};
use crate::patch::text::Node;

/// A reason quotes at most this many characters of a callee.
const QUOTED_CHARACTERS: usize = 60;

struct Argument<'a> {
    value: Value<'a>,
    node: Node<'a>,
}

/// These make a struct dependent, and not merely unproven. Leaving a function out is therefore safe.
fn walker(path: &str, name: &str) -> Option<Walker> {
    match (path, name) {
        ("encoding/binary", "Read" | "Write" | "Encode" | "Decode" | "Append") => {
            Some(Walker::Bytes)
        }
        ("encoding/json" | "encoding/xml", "Marshal" | "MarshalIndent")
        | ("encoding/asn1", "Marshal" | "Unmarshal") => Some(Walker::Encoder),
        (
            "fmt",
            "Sprint" | "Sprintf" | "Sprintln" | "Fprint" | "Fprintf" | "Fprintln" | "Errorf",
        )
        | ("fmt" | "log", "Print" | "Printf" | "Println") => Some(Walker::Printer),
        _ => None,
    }
}

impl<'a> Checker<'a> {
    pub(super) fn call(&mut self, node: Node<'a>) -> Value<'a> {
        let is_call = node.is("call_expression");
        let role = if is_call { "function" } else { "type" };
        let mut callee = self.part(node, role);
        if let Some(list) = node.field("type_arguments") {
            callee = self.index(callee, &list.children().collect::<Vec<_>>());
        }
        let nodes: Vec<Node> = match node.field("arguments") {
            Some(list) => list.children().collect(),
            None => node.fields("operand").collect(),
        };
        let is_spread = nodes.last().is_some_and(|last| last.is("variadic_argument"));
        let mut arguments = Vec::new();
        for node in nodes {
            match self.value(node) {
                Value { ty: Ty::Tuple(all), .. } => {
                    arguments
                        .extend(all.iter().map(|ty| Argument { value: ty.clone().into(), node }));
                }
                value => arguments.push(Argument { value, node }),
            }
        }
        let written = node.field_text(role);
        let ty = match callee {
            Entity::BuiltIn(name) => return self.built_in(name, &arguments, is_spread).into(),
            Entity::Foreign { path, name, origin } => {
                self.note_known_function(path, name, &arguments);
                // `unsafe.Pointer(&x.field)` is still the address of that field.
                if let ([only], "unsafe", "Pointer") = (&arguments[..], path, name) {
                    let ty = self.call_opaque(&Ty::Opaque(origin), written, &arguments);
                    return Value { ty, ..only.value.clone() };
                }
                Ty::Opaque(origin)
            }
            Entity::Type(to) if !matches!(self.types.underlying(&to), Ty::Opaque(_)) => {
                return self.convert(arguments, to);
            }
            Entity::Type(to) => {
                self.call_opaque(&to, written, &arguments);
                return Value {
                    ty: to,
                    ..arguments.pop().map_or(Ty::UNKNOWN.into(), |only| only.value)
                };
            }
            other => other.into_value().ty,
        };
        match self.types.underlying(&ty) {
            Ty::Function(signature) => self.call_known(&signature, &arguments, is_spread).into(),
            _ => self.call_opaque(&ty, written, &arguments).into(),
        }
    }

    fn convert(&mut self, mut arguments: Vec<Argument<'a>>, to: Ty<'a>) -> Value<'a> {
        let Some(Argument { value, node }) = arguments.pop() else { return to.into() };
        let targets = [&value.ty, &to].map(|ty| match self.types.underlying(ty) {
            Ty::Pointer(target) => Some(self.types.underlying(&target)),
            _ => None,
        });
        if targets[0].is_none() || targets[0] != targets[1] {
            self.assign(&value.ty, &to, node);
        }
        if value.is_address { Value { ty: to, ..value } } else { to.into() }
    }

    fn call_known(
        &mut self,
        signature: &Signature<'a>,
        arguments: &[Argument<'a>],
        is_spread: bool,
    ) -> Ty<'a> {
        let parameters = &signature.parameters;
        let (fixed, rest) = match parameters.split_last() {
            Some((Ty::Slice(element), fixed)) if signature.is_variadic && !is_spread => {
                (fixed, (**element).clone())
            }
            _ => (&parameters[..], Ty::UNKNOWN),
        };
        for (position, Argument { value, node }) in arguments.iter().enumerate() {
            self.assign(&value.ty, fixed.get(position).unwrap_or(&rest), *node);
        }
        // One call of a foreign function may supply all the arguments.
        if let [Argument { value: Value { ty: opaque @ Ty::Opaque(_), .. }, node }] = arguments {
            fixed.iter().skip(1).for_each(|parameter| self.assign(opaque, parameter, *node));
        }
        match &signature.results[..] {
            [only] => only.clone(),
            all => Ty::Tuple(all.into()),
        }
    }

    fn built_in(&mut self, name: &str, arguments: &[Argument<'a>], is_spread: bool) -> Ty<'a> {
        let Some((first, rest)) = arguments.split_first() else { return Ty::Interface(None) };
        let ty = first.value.ty.clone();
        let target = match (name, self.types.underlying(&ty)) {
            ("append", Ty::Slice(element)) if !is_spread => Some((*element).clone()),
            ("append" | "copy", _) => Some(ty.clone()),
            ("delete", Ty::Map(key, _)) => Some((*key).clone()),
            _ => None,
        };
        for (Argument { value, node }, target) in rest.iter().zip(target.iter().cycle()) {
            self.assign(&value.ty, target, *node);
        }
        match name {
            "new" => ty.pointer(),
            "append" | "make" => ty,
            "min" | "max" => {
                let mut types = arguments.iter().map(|argument| &argument.value.ty);
                types.find(|ty| **ty != Ty::UNTYPED).cloned().unwrap_or(ty)
            }
            "panic" => {
                self.assign(&ty, &Ty::Interface(None), first.node);
                Ty::UNTYPED
            }
            _ => Ty::UNTYPED,
        }
    }

    /// The callee's parameters are not known, so every argument has an exit.
    fn call_opaque(
        &mut self,
        callee: &Ty<'a>,
        written: &str,
        arguments: &[Argument<'a>],
    ) -> Ty<'a> {
        let origin = match self.types.underlying(callee) {
            Ty::Opaque(origin) => origin,
            _ => Origin::Unknown,
        };
        let quoted = || -> String {
            let short = written.rsplit('\n').next().unwrap_or(written).trim();
            short.chars().take(QUOTED_CHARACTERS).collect()
        };
        let exposure = match origin {
            Origin::Standard | Origin::Atomic | Origin::Unsafe => Exposure::Value,
            _ => Exposure::Methods,
        };
        for Argument { value, node } in arguments {
            let place = node.place();
            self.note_exit(&value.ty, place, exposure, || format!("is passed to `{}`", quoted()));
            let field = value.fields.first().zip(value.fields.last()).filter(|_| value.is_address);
            let target = match self.types.underlying(&value.ty) {
                Ty::Pointer(target) if !value.is_address => Some(self.types.element(&target)),
                _ => None,
            };
            if origin == Origin::Unsafe {
                if let Some((&(owner, _), _)) = field {
                    self.note_exit(&Ty::Struct(owner), place, Exposure::Value, || {
                        format!("has a field whose address is passed to `{}`", quoted())
                    });
                } else if let Some(target) = &target {
                    self.facts.unsafe_targets.entry(target.clone()).or_insert(place);
                }
            }
            if matches!(origin, Origin::Atomic | Origin::Module | Origin::Unknown) {
                self.facts.atomic_fields.extend(field.map(|(_, &innermost)| (innermost, place)));
                let is_element =
                    value.is_address && node.descendants().any(|part| part.is("index_expression"));
                let is_word =
                    matches!(self.types.behind_pointer(&value.ty), Ty::Basic("int64" | "uint64"));
                // An element of a slice may lie in a field too, if the slice was made from an array.
                self.facts.has_atomic_pointer |=
                    is_word && field.is_none() && (target.is_some() || is_element);
            }
        }
        Ty::Opaque(if origin == Origin::Atomic { Origin::Standard } else { origin })
    }

    fn note_known_function(&mut self, path: &str, name: &str, arguments: &[Argument<'a>]) {
        if (path, name) == ("unsafe", "Offsetof") {
            for Argument { value, node } in arguments {
                let Some(&field) = value.fields.last() else { continue };
                self.facts.offsets.push((field, node.place()));
                self.note_exit(
                    &Ty::Struct(value.fields[0].0),
                    node.place(),
                    Exposure::Value,
                    || "is passed to `unsafe.Offsetof`".to_owned(),
                );
            }
        }
        // These verbs print a value's type or address, and none of its fields.
        let hides_fields = |argument: &Argument| {
            ["%T", "%p"].iter().any(|verb| argument.node.text().contains(verb))
        };
        let Some(walker) = walker(path, name).filter(|_| !arguments.iter().any(hides_fields))
        else {
            return;
        };
        let has_writer = name.starts_with('F') || walker == Walker::Bytes;
        for Argument { value, node } in arguments.iter().skip(usize::from(has_writer)) {
            if value.ty.first_definition().is_some() {
                self.facts.walks.push((walker, value.ty.clone(), node.place()));
            }
        }
    }
}
