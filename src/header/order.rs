//! Puts each declaration after what it needs, in its own scope and under its own name.

use super::catalogue::ItemId;
use super::pass::{Level, OpenType, Pass, Refusal, wrapped};
use super::spelling::{ANONYMOUS_NAMESPACE, Name, Token, comment, is_value, split, tokens};
use crate::model::{BuiltinKind, PointerKind, RecordKind, TypeExpr, TypeId, limits, names};

/// Names that compilers spell without defining them, each with the typedef that C or C++ lacks.
const BUILT_IN: [(&str, &str); 7] = [
    ("bool", "#ifndef __cplusplus\n#include <stdbool.h>\n#endif"),
    ("wchar_t", "#ifndef __cplusplus\ntypedef __WCHAR_TYPE__ wchar_t;\n#endif"),
    ("char8_t", "#ifndef __cpp_char8_t\ntypedef unsigned char char8_t;\n#endif"),
    ("char16_t", "#ifndef __cplusplus\ntypedef __CHAR16_TYPE__ char16_t;\n#endif"),
    ("char32_t", "#ifndef __cplusplus\ntypedef __CHAR32_TYPE__ char32_t;\n#endif"),
    ("HRESULT", "typedef long HRESULT;"),
    ("std::nullptr_t", "namespace std { typedef decltype(nullptr) nullptr_t; }"),
];

impl Pass<'_, '_> {
    /// Writes whatever is missing for `item` to be used at this point.
    pub fn ensure(&mut self, item: ItemId, level: Level) -> Result<(), Refusal> {
        if self.open.len() > limits::NESTING {
            return Err(Refusal::Tangled);
        }
        if let Some(refusal) = self.refused.get(&item) {
            return Err(refusal.clone());
        }
        let written = self.write_missing(item, level);
        written.inspect_err(|refusal| drop(self.refused.insert(item, refusal.clone())))
    }

    fn write_missing(&mut self, item: ItemId, level: Level) -> Result<(), Refusal> {
        match self.catalogue.items[item].id {
            Some(TypeId::Record(_)) if level == Level::Complete => {
                self.catalogue.learn(item, |item| &mut item.is_held);
                self.define(item)
            }
            Some(TypeId::Typedef(id)) if level == Level::Complete => {
                self.declare(item)?;
                let held = self.verified.program.typedef(id).ty.element.record();
                match held.filter(|&held| !self.is_written_in_place(held)) {
                    Some(held) => self.need(TypeId::Record(held), Level::Complete).map(drop),
                    None => Ok(()),
                }
            }
            _ => self.declare(item),
        }
    }

    /// The class that an item is declared in.
    fn parent(&mut self, item: ItemId) -> Option<ItemId> {
        if self.catalogue.items[item].flat_name.is_some() {
            return None;
        }
        *self.parents.entry(item).or_insert_with(|| {
            let name = self.catalogue.items[item].name.clone();
            self.catalogue.class(Name::parse(&name)?.scope)
        })
    }

    /// Makes an item's name usable. An enum and a typedef are written whole.
    fn declare(&mut self, item: ItemId) -> Result<(), Refusal> {
        let parent = self.parent(item);
        if let Some(parent) = parent {
            if !self.catalogue.items[parent].nested.contains(&item) {
                self.catalogue.items[parent].nested.push(item);
                self.catalogue.has_changed = true;
            }
            if !self.is_open(parent) {
                self.define(parent)?;
            }
            if self.is_out_of_reach(item) {
                // The enclosing class needs the type that is being written, so the item must move
                // out of that class.
                self.catalogue.flatten(item);
            }
        }
        if self.written.contains_key(&item) {
            let is_unfinished = self.is_open(item) && self.catalogue.items[item].kind.is_none();
            if is_unfinished {
                self.flatten_innermost_nested()?;
            }
            return Ok(());
        }
        self.written.insert(item, Level::Declared);
        self.claim_name(item);
        self.open.push(OpenType { item, within: parent, lines: Vec::new() });
        let lines = self.first_declaration(item);
        self.open.pop();
        let namespace = self.namespace(item);
        self.write(parent, &namespace, lines?);
        Ok(())
    }

    /// Whether an item lies in a class that is still open, and that the present text is outside.
    fn is_out_of_reach(&mut self, item: ItemId) -> bool {
        let mut around = self.parent(item);
        while let Some(class) = around {
            if self.is_open(class) {
                self.uses_of_open_classes += 1;
                if !self.is_inside(class) {
                    return true;
                }
            }
            around = self.parent(class);
        }
        false
    }

    /// Breaks a circle, by taking the last nested type that was entered out of its class.
    fn flatten_innermost_nested(&mut self) -> Result<(), Refusal> {
        match self.open.iter().rfind(|frame| frame.within.is_some()) {
            Some(frame) => self.catalogue.flatten(frame.item),
            None if self.catalogue.has_changed => {}
            None => return Err(Refusal::Tangled),
        }
        Ok(())
    }

    /// Gives an item a flat name if another has its name, or if its form cannot be declared.
    fn claim_name(&mut self, item: ItemId) {
        let entry = &self.catalogue.items[item];
        let (name, kind) = (names::canonical(&entry.name), entry.kind);
        let Some(parsed) = Name::parse(&name).filter(|_| entry.flat_name.is_none()) else { return };
        if !parsed.scope.is_empty() || parsed.arguments.is_some() {
            self.catalogue.require_cpp();
        }
        for segment in split(&name, "::").iter().skip(1) {
            self.catalogue.add_inner_name(names::identifier(segment));
        }
        let is_class = !matches!(kind, None | Some(RecordKind::Enum));
        let fits = match &parsed.arguments {
            Some(arguments) => {
                let kinds = arguments.iter().map(|argument| is_value(argument)).collect();
                is_class && self.catalogue.add_instance(template_key(&parsed), kinds)
            }
            None => !self.catalogue.templates.contains_key(&template_key(&parsed)),
        };
        let is_c_tag = kind.is_some() && !self.catalogue.is_cpp;
        if self.namesake(item).is_none()
            && (!fits || *self.owners.entry((name.clone(), is_c_tag)).or_insert(item) != item)
        {
            self.catalogue.flatten(item);
        }
    }

    fn first_declaration(&mut self, item: ItemId) -> Result<Vec<String>, Refusal> {
        let (entry, keyword) = (&self.catalogue.items[item], self.keyword(item));
        let (id, name, is_flat, is_bare) =
            (entry.id, entry.name.clone(), entry.flat_name.is_some(), entry.is_bare);
        let own = self.own_name(item)?;
        let mut lines = Vec::new();
        if is_flat && !name.is_empty() {
            lines.push(comment(&name));
        }
        match (id, Name::parse(&names::canonical(&name))) {
            (Some(TypeId::Typedef(id)), _) => lines.extend(self.typedef(item, id, &own)?),
            (Some(TypeId::Enum(id)), _) => {
                lines.extend(wrapped("", self.enumeration(id, &own)?, ";"))
            }
            (None, _) if keyword == "enum" => {
                lines.push(format!("enum {own} {{ {own}_has_unknown_values }};"))
            }
            (_, Some(parsed)) if parsed.arguments.is_some() && !is_flat => {
                let key = template_key(&parsed);
                let parameters =
                    self.catalogue.templates.get(&key).map(|template| template.parameters());
                if self.taken.insert(key) {
                    lines.push(format!(
                        "template <{}> {keyword} {};",
                        parameters.unwrap_or_default(),
                        parsed.identifier
                    ));
                }
            }
            _ if is_bare && !self.catalogue.is_cpp => {}
            _ => lines.push(format!("{keyword} {own};")),
        }
        if is_bare && !self.catalogue.is_cpp && !keyword.is_empty() {
            lines.push(format!("typedef {keyword} {own} {own};"));
        }
        Ok(lines)
    }

    /// Writes a record's definition, or an empty shell where only its nested types are needed.
    fn define(&mut self, item: ItemId) -> Result<(), Refusal> {
        if self.is_open(item) {
            return self.flatten_innermost_nested();
        }
        let first = self.declarations.len();
        self.declare(item)?;
        if self.written.insert(item, Level::Complete) == Some(Level::Complete) {
            return Ok(());
        }
        let within = self.parent(item).filter(|&parent| self.is_open(parent));
        let entry = &self.catalogue.items[item];
        let is_instance = entry.flat_name.is_none() && entry.name.ends_with('>');
        if is_instance && (within.is_some() || entry.name.starts_with("std::initializer_list<")) {
            // gcc takes no explicit specialisation inside a class, and none of this template.
            self.catalogue.flatten(item);
        }
        self.open.push(OpenType { item, within, lines: Vec::new() });
        let lines = self.definition(item, within.is_some(), is_instance);
        self.open.pop();
        self.drop_needless_forward_declaration(item, first);
        let namespace = self.namespace(item);
        self.write(within, &namespace, wrapped("", lines?, ";"));
        Ok(())
    }

    /// `struct Node;` at `position` is needless if nothing between it and the definition names it.
    fn drop_needless_forward_declaration(&mut self, item: ItemId, position: usize) {
        let name = names::unqualified(&self.catalogue.items[item].name);
        let Some(((_, first), later)) = self.declarations[position..].split_first() else { return };
        let mut later_lines = later.iter().flat_map(|(_, lines)| lines);
        if *first == [format!("{} {name};", self.keyword(item))]
            && !later_lines.any(|line| line.contains(name))
        {
            self.declarations.remove(position);
        }
    }

    fn definition(
        &mut self,
        item: ItemId,
        is_inline: bool,
        is_instance: bool,
    ) -> Result<Vec<String>, Refusal> {
        let name = if is_inline { self.own_name(item)? } else { self.name_in_namespace(item)? };
        let entry = &self.catalogue.items[item];
        let record = match entry.id {
            Some(TypeId::Record(id)) if entry.is_held => Some(id),
            _ => None,
        };
        let mut body = match record {
            Some(id) => self.record(id)?,
            None => super::body::Body::shell(self.keyword(item)),
        };
        for nested in self.catalogue.items[item].nested.clone() {
            if self.parent(nested) == Some(item) {
                self.declare(nested)?;
            }
        }
        let nested = self.open.last_mut().map(|frame| std::mem::take(&mut frame.lines));
        body.members.splice(0..0, nested.unwrap_or_default());
        Ok(body.lines(if is_instance { "template <> " } else { "" }, &name))
    }

    /// Empty for a typedef. A class is written as a struct, since all its members are public.
    pub fn keyword(&self, item: ItemId) -> &'static str {
        match self.catalogue.items[item].kind {
            Some(RecordKind::Class) => "struct",
            kind => kind.map_or("", RecordKind::keyword),
        }
    }

    fn namespace(&mut self, item: ItemId) -> String {
        if let Some(parent) = self.parent(item) {
            return self.namespace(parent);
        }
        let entry = &self.catalogue.items[item];
        let parsed = Name::parse(&entry.name).filter(|_| entry.flat_name.is_none());
        parsed.map_or(String::new(), |name| name.scope.to_owned())
    }

    /// An item's name without its scopes. The types in its arguments are declared on the way.
    fn own_name(&mut self, item: ItemId) -> Result<String, Refusal> {
        let entry = &self.catalogue.items[item];
        if let Some(flat) = &entry.flat_name {
            return Ok(flat.clone());
        }
        if let Some(known) = self.own_names.get(&item) {
            return Ok(known.clone());
        }
        let (name, uses) = (entry.name.clone(), self.uses_of_open_classes);
        let parsed = Name::parse(&name).ok_or_else(|| Refusal::Unwritable(name.clone()))?;
        let Some(arguments) = parsed.arguments else { return Ok(parsed.identifier.to_owned()) };
        let mut written = Vec::new();
        for argument in arguments {
            // A literal past the signed range needs its suffix.
            let is_huge = argument.parse::<u64>().is_ok_and(|value| value > i64::MAX as u64);
            written.push(self.spell(argument)? + if is_huge { "u" } else { "" });
        }
        let own = format!("{}<{}>", parsed.identifier, written.join(", "));
        if uses == self.uses_of_open_classes {
            self.own_names.insert(item, own.clone());
        }
        Ok(own)
    }

    fn name_in_namespace(&mut self, item: ItemId) -> Result<String, Refusal> {
        let own = self.own_name(item)?;
        Ok(match self.parent(item) {
            Some(parent) => format!("{}::{own}", self.name_in_namespace(parent)?),
            None => own,
        })
    }

    /// How a declaration refers to an item. `is_tag` asks for C's keyword before it.
    pub fn reference(&mut self, item: ItemId, is_tag: bool) -> Result<String, Refusal> {
        let (name, namespace) = (self.name_in_namespace(item)?, self.namespace(item));
        let keyword = self.keyword(item);
        if !self.catalogue.is_cpp {
            if !is_tag && !keyword.is_empty() {
                self.catalogue.learn(item, |item| &mut item.is_bare);
            }
            let has_keyword = is_tag && !keyword.is_empty();
            return Ok(if has_keyword { format!("{keyword} {name}") } else { name });
        }
        let mut path = split(&namespace, "::");
        path.retain(|scope| !["", ANONYMOUS_NAMESPACE].contains(scope));
        path.push(&name);
        let first = path[0].split([':', '<']).next().unwrap_or_default();
        let root = if self.catalogue.inner_names.contains(first) { "::" } else { "" };
        Ok(format!("{root}{}", path.join("::")))
    }

    /// Makes a known type usable, and tells how to refer to it.
    pub fn need(&mut self, id: TypeId, level: Level) -> Result<String, Refusal> {
        let item = self.catalogue.item(super::catalogue::Key::Known(id));
        self.ensure(item, level)?;
        self.reference(item, true)
    }

    /// `ty` with each name replaced by the text that the header uses for it. The name of the
    /// `unnamed` type is left empty. `holds` says that a value of `ty` must be complete.
    pub fn as_written(
        &mut self,
        ty: &TypeExpr,
        unnamed: Option<TypeId>,
        holds: bool,
    ) -> Result<TypeExpr, Refusal> {
        let (mut ty, mut outcome) = (ty.clone(), Ok(()));
        ty.visit_mut(
            holds,
            &mut |node, is_complete| match self.text_for(node, unnamed, is_complete) {
                Ok(Some(text)) => *node = TypeExpr::builtin(&text, BuiltinKind::Other, 0),
                Ok(None) => {}
                Err(refusal) => {
                    (outcome, *node) = (outcome.clone().and(Err(refusal)), TypeExpr::Void)
                }
            },
        );
        // In `T ::C::*`, the two names would read as one.
        ty.visit_mut(false, &mut |node, _| {
            if let TypeExpr::MemberPointer { class, .. } = node
                && let TypeExpr::Builtin(class) = &mut **class
            {
                class.name = class.name.trim_start_matches("::").into();
            }
        });
        outcome.map(|()| ty)
    }

    /// None for a node that is written as it is.
    fn text_for(
        &mut self,
        node: &TypeExpr,
        unnamed: Option<TypeId>,
        is_complete: bool,
    ) -> Result<Option<String>, Refusal> {
        let name = match node {
            TypeExpr::Unknown => return Err(Refusal::Unwritable(node.spell())),
            TypeExpr::Builtin(builtin) => return self.spell(&builtin.name).map(Some),
            TypeExpr::Pointer(PointerKind::Reference | PointerKind::RvalueReference, _)
            | TypeExpr::MemberPointer { .. } => {
                self.catalogue.require_cpp();
                return Ok(None);
            }
            _ => node.name(),
        };
        let Some(name) = name else { return Ok(None) };
        if unnamed.is_some() && name.id() == unnamed {
            return Ok(Some(String::new()));
        } else if name.text.starts_with("__builtin_") {
            return self.spell(&name.text).map(Some);
        }
        let item = self.catalogue.item_of(name);
        self.ensure(item, if is_complete { Level::Complete } else { Level::Declared })?;
        let is_made_up = name.text.ends_with(')') || name.text.contains("<unnamed");
        self.reference(item, name.is_tag || is_made_up).map(Some)
    }

    /// The name of a built-in type, or a template's argument, as the header writes it.
    fn spell(&mut self, text: &str) -> Result<String, Refusal> {
        let tokens = tokens(text).ok_or_else(|| Refusal::Unwritable(text.to_owned()))?;
        let mut written = String::new();
        for (position, token) in tokens.iter().enumerate() {
            let (name, is_tag) = match *token {
                Token::Name { text, is_tag } => (text, is_tag),
                Token::Plain(plain) => {
                    if ["&", "::*", "decltype"].contains(&plain) {
                        self.catalogue.require_cpp();
                    }
                    written += plain;
                    continue;
                }
            };
            if let Some((_, lines)) = BUILT_IN.iter().find(|(known, _)| *known == name) {
                if name.contains(':') {
                    self.catalogue.require_cpp();
                }
                self.prelude.insert(lines);
                written += name;
                continue;
            }
            // The compiler declares these itself.
            if name.starts_with("__builtin_") {
                written += name;
                continue;
            }
            let item = self.catalogue.resolve(name);
            if is_value(text) && self.catalogue.items[item].id.is_none() {
                self.catalogue.items[item].kind = Some(RecordKind::Enum);
            }
            self.ensure(item, Level::Declared)?;
            let reference = self.reference(item, is_tag)?;
            // In `T ::C::*`, the two names would read as one.
            let owns_member = tokens.get(position + 1) == Some(&Token::Plain("::*"));
            written += if owns_member { reference.trim_start_matches("::") } else { &reference };
        }
        Ok(written)
    }
}

fn template_key(name: &Name) -> String {
    format!("{}::{}", name.scope, name.identifier)
}
