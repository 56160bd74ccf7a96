//! Finds a wanted type's declaration, and works out which of its lines may move.

use super::declarator::{CLASS_KINDS, Declared, last_name};
use super::index::{Index, Space};
use super::ty::ClassId;
use crate::patch::study::{Cause, Obstacle, Rule, Study, Wanted};
use crate::patch::text::{Body, Member, Node, Place, Span, Statement, trivia};

impl<'a> Index<'a> {
    pub fn locate(&self, wanted: &'a Wanted) -> Result<(ClassId, Study), Obstacle> {
        let (file, line) = wanted.position.ok_or(Cause::NotFound.nowhere())?;
        let source = &self.project.sources[file];
        let distance = |class: &ClassId| {
            let head = self[*class].node.place().offset..self[*class].body.place().offset;
            [head.start, head.end]
                .map(|offset| source.line_at(offset).abs_diff(line))
                .into_iter()
                .min()
        };
        let aliases = self.globals(Space::Typedef, &wanted.name).iter();
        let aliased: Vec<ClassId> =
            aliases.filter_map(|alias| self.class_of(alias.statement.field("type")?)).collect();
        let is_candidate = |class: &ClassId| {
            let is_unnamed_there = self[*class].name.is_empty() && distance(class) == Some(0);
            self[*class].name == wanted.name || aliased.contains(class) || is_unnamed_there
        };
        let in_file = self.ids().filter(|&class| {
            self[class].node.place().file == file && self[class].body.place().file == file
        });
        let class = in_file.filter(is_candidate).min_by_key(|class| {
            (distance(class), self[*class].fields.len().abs_diff(wanted.members.len()))
        });
        let offset = source.offset_of(line);
        let class = class.ok_or(Cause::NotFound.at(Place { file, offset }))?;
        Ok((class, self.study(class, wanted)?))
    }

    fn study(&self, id: ClassId, wanted: &Wanted) -> Result<Study, Obstacle> {
        let (class, place) = (&self[id], self[id].node.place());
        let text = &self.project.sources[place.file].text;
        if !class.body.first_origin().is_written || !class.body.last_origin().is_written {
            return Err(Cause::MacroMadeType.at(place));
        }
        if let Some(statement) = class.unnamed_bit_field {
            return Err(Cause::UnnamedBitField.at(statement.place()));
        }
        if let Some(broken) =
            class.body.children().find(|item| is_misread(*item) || item.place().file != place.file)
        {
            return Err(Cause::Unparsed.at(broken.place()));
        }
        let mut body = self.body(id)?;
        body.attach_comments(text);
        let mut study = Study::new(body, wanted)?;
        for (built, &field) in wanted.members.iter().zip(&study.in_source) {
            if !class.fields[field].is_conditional
                && !self.agrees(class.fields[field].declared, built)
            {
                return Err(Cause::Stale.at(class.fields[field].declared.statement.place()));
            }
        }
        self.order_by_names(id, &mut study);
        // A macro that opens a struct is, as a rule, the header that it shares with others.
        if let Some(first) = study
            .body
            .statements
            .first()
            .filter(|first| first.is_pinned && !class.fields[0].is_conditional)
        {
            study.restrict(
                Rule::Stay(first.members.clone()),
                Cause::Pinned.at(study.body.place(first.code.start)),
            );
        }
        if let Some(copy) = self.ids().find(|&other| self.is_copy(id, other)) {
            study.restrict(Rule::Frozen, Cause::Duplicate.at(self[copy].node.place()));
        }
        Ok(study)
    }

    /// Two files that each declare one struct, and may pass it to each other.
    fn is_copy(&self, one: ClassId, other: ClassId) -> bool {
        let names = |class: ClassId| self[class].fields.iter().map(|field| field.name);
        let is_global =
            |class: ClassId| self[class].node.enclosing(&["compound_statement"]).is_none();
        let scopes = |class: ClassId| super::declarator::scopes(self[class].node);
        let title = |class: ClassId| {
            let typedef =
                self[class].node.parent().and_then(|statement| Declared::all_in(statement).next());
            if self[class].name.is_empty() {
                typedef.map_or("", |typedef| typedef.name().text())
            } else {
                self[class].name
            }
        };
        one != other
            && names(one).eq(names(other))
            && title(one) == title(other)
            && is_global(one)
            && is_global(other)
            && scopes(one) == scopes(other)
    }

    fn body(&self, id: ClassId) -> Result<Body, Obstacle> {
        let (class, open) = (&self[id], self[id].body.place());
        let text = &self.project.sources[open.file].text;
        let heads = ["template_declaration", "type_definition", "declaration", "field_declaration"];
        let outer =
            class.node.parent().filter(|parent| parent.is_any(&heads)).unwrap_or(class.node);
        let head = outer.place().offset.min(open.offset)..open.offset + 1;
        let mut body = Body::new(open.file, head, class.body.last_origin().span.start);
        let keyword = class.node.first_origin();
        body.keyword_end = keyword.is_written.then_some(keyword.span.end);
        let block_at = |offset| self.project.conditional_at(open.file, open.offset, offset);
        for item in class.body.parts().skip(1).filter(|item| !item.is_any(&["}", ":"])) {
            let block = block_at(item.place().offset);
            let span = block.clone().unwrap_or_else(|| item.span());
            let first = body.members.len();
            let fields =
                class.fields[first..].iter().take_while(|field| field.declared.statement == item);
            body.members.extend(fields.map(|field| {
                let last = field.declared.suffixes().last().unwrap_or(field.declared.declarator);
                let declarator = field.declared.declarator.span().start..last.span().end;
                Member {
                    name: field.name.to_owned(),
                    declarator,
                    is_conditional: field.is_conditional,
                }
            }));
            let members = first..body.members.len();
            match body.statements.last_mut() {
                _ if item.is("access_specifier") && block.is_some() => {
                    return Err(Cause::Unparsed.at(item.place()));
                }
                _ if item.is("access_specifier") => {
                    body.labels.push(span.start..item.next_part().unwrap_or(item).span().end)
                }
                Some(last) if span.start < last.code.end => {
                    last.code.end = last.code.end.max(span.end);
                    (last.members.end, last.whole) = (members.end, last.code.clone());
                    (last.is_pinned, last.can_split) = (true, false);
                }
                _ if members.is_empty() => body.others.push(span),
                _ => {
                    let mut statement = Statement::new(span, members);
                    let fields = &class.fields[statement.members.clone()];
                    let is_written = |node: Node| node.last_origin().is_written;
                    let shares_a_macro =
                        body.others.last().is_some_and(|other| other.end > statement.code.start);
                    statement.access = fields[0].access;
                    statement.is_pinned = block.is_some()
                        || shares_a_macro
                        || !is_written(item)
                        || !fields.iter().all(|field| {
                            field.name.is_empty() || is_written(field.declared.name())
                        });
                    statement.can_split =
                        !statement.is_pinned && self.can_split(item, &body.members[first..], text);
                    body.statements.push(statement);
                }
            }
        }
        let inside = body.head.end..body.close;
        for directive in self.project.directives_in(open.file, &inside) {
            let block = block_at(directive.span.start);
            let is_inside_member = body
                .statements
                .iter()
                .any(|statement| statement.code.contains(&directive.span.start));
            if !matches!(&*directive.name, "define" | "error")
                && block.is_none()
                && !is_inside_member
            {
                return Err(Cause::Unparsed.at(body.place(directive.span.start)));
            }
            body.others.push(block.unwrap_or(directive.span.clone()));
        }
        take_in_attributes(&mut body, text);
        Ok(body)
    }

    /// `int a, b;` can be split, unless it defines a type or has more than commas between the names.
    fn can_split(&self, statement: Node, members: &[Member], text: &[u8]) -> bool {
        let defines_type = statement.field("type").is_some_and(|ty| ty.field("body").is_some());
        let is_comma = |gap: Span| text.get(gap).is_some_and(|gap| gap.trim_ascii() == b",");
        !defines_type
            && statement.fields("declarator").count() == members.len()
            && members
                .windows(2)
                .all(|pair| is_comma(pair[0].declarator.end..pair[1].declarator.start))
    }

    /// A name must be declared before a member's type uses it, and a member before a type uses that.
    fn order_by_names(&self, id: ClassId, study: &mut Study) {
        let (class, file) = (&self[id], study.body.file);
        let text = &self.project.sources[file].text;
        let mut providers: Vec<(Span, Vec<&str>)> =
            class.body.children().map(|item| (item.span(), provided_names(item))).collect();
        let inside = study.body.head.end..study.body.close;
        let defines = self
            .project
            .directives_in(file, &inside)
            .iter()
            .filter(|directive| directive.name == "define");
        providers
            .extend(defines.map(|directive| (directive.span.clone(), vec![directive.subject()])));
        for index in 0..study.body.statements.len() {
            let Statement { code, members, .. } = study.body.statements[index].clone();
            let (written, node) = (
                String::from_utf8_lossy(&text[code.clone()]),
                class.fields[members.start].declared.statement,
            );
            let uses =
                |name: &&str| trivia::words(&written).chain(node.words()).any(|word| word == *name);
            for (span, _) in providers
                .iter()
                .filter(|(span, names)| span.end <= code.start && names.iter().any(uses))
            {
                let obstacle = Cause::NeedsDeclaration.at(study.body.place(span.start));
                let statements = &mut study.body.statements;
                let earlier =
                    statements.partition_point(|statement| statement.code.start < span.end);
                let provider =
                    statements[..earlier].last().filter(|last| last.code.end >= span.end);
                if let Some(provider) = provider {
                    let provider = provider.members.end - 1;
                    study.restrict(Rule::InOrder(provider, members.start), obstacle);
                } else {
                    statements[index].earliest = statements[index].earliest.max(span.end);
                    for other in 0..statements[earlier].members.start {
                        study.restrict(Rule::InOrder(other, members.start), obstacle.clone());
                    }
                }
            }
            // In C++, a member hides a type of its name from the members after it.
            let in_type = |name: &str| {
                class.is_cpp()
                    && node.field("type").is_some_and(|ty| ty.words().any(|word| word == name))
            };
            for later in
                (members.end..class.fields.len()).filter(|&later| in_type(class.fields[later].name))
            {
                study.restrict(
                    Rule::InOrder(members.end - 1, later),
                    Cause::NeedsDeclaration.at(node.place()),
                );
            }
            let provided = provided_names(node);
            let is_needed = |user: Node| {
                user.is_any(&["decltype", "sizeof_expression"])
                    && user.words().any(|word| {
                        class.fields[members.clone()].iter().any(|field| field.name == word)
                    })
            };
            for item in class.body.children().filter(|item| node.precedes(*item)) {
                let head: Vec<Node> = item
                    .children()
                    .filter(|part| part.role() != "body")
                    .flat_map(Node::descendants)
                    .collect();
                let is_member = class.fields.iter().any(|field| field.declared.statement == item);
                let names_type =
                    !is_member && head.iter().any(|part| provided.contains(&part.text()));
                if names_type || head.into_iter().any(is_needed) {
                    study.restrict(
                        Rule::Stay(members.clone()),
                        Cause::NeedsDeclaration.at(item.place()),
                    );
                    study.body.statements[index].is_pinned = true;
                }
            }
        }
    }
}

/// An error in a method's body, or around a bit-field's default value, does not hide a member.
fn is_misread(item: Node) -> bool {
    let is_harmless = |part: Node| {
        part.role() == "default_value"
            || part.is("compound_statement")
            || part.child("bitfield_clause").is_some()
    };
    let is_function = Declared::all_in(item).any(|declared| declared.as_function().is_some());
    item.is("ERROR")
        || (!is_function && item.parts().any(|part| part.has_error() && !is_harmless(part)))
}

/// The types, constants and functions that an item of a class declares, without its data members.
fn provided_names(item: Node<'_>) -> Vec<&str> {
    let mut names = Vec::new();
    for node in item.descendants().filter(|node| {
        node.enclosing(&["compound_statement"]).is_none_or(|block| !item.contains(block))
    }) {
        let is_type = node.is_any(&CLASS_KINDS) || node.is("enum_specifier");
        let is_declared_here =
            node.field("body").is_some() || node.next_part().is_some_and(|next| next.is(";"));
        if (is_type && is_declared_here) || node.is_any(&["enumerator", "alias_declaration"]) {
            names.extend(node.field("name").map(last_name));
        } else if node.is("using_declaration") {
            names.extend(node.words().last());
        }
        let is_provided =
            |declared: &Declared| node.is("type_definition") || declared.has_specifier("static");
        names.extend(
            Declared::all_in(node).filter(is_provided).map(|declared| last_name(declared.name())),
        );
    }
    names
}

/// What stands before a member and was not parsed is an attribute, or a macro that may be one.
fn take_in_attributes(body: &mut Body, text: &[u8]) {
    for index in 0..body.statements.len() {
        let start = body.statements[index].code.start;
        let first = trivia::comments(text, body.floor(start)..start).1;
        if first < start {
            let statement = &mut body.statements[index];
            let is_attribute =
                text[first..].starts_with(b"__") || trivia::newlines(text, first..start) == 0;
            statement.is_pinned |= !is_attribute;
            statement.can_split &= is_attribute;
            (statement.code.start, statement.whole.start) = (first, first);
        }
    }
}
