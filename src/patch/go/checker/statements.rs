//! Statements: the names that they declare, and the values that they hand on.

use super::declarations::specs;
use super::expressions::spread_one;
use super::{Checker, Entity};
use crate::patch::go::types::Ty;
use crate::patch::text::Node;

impl<'a> Checker<'a> {
    pub(super) fn statement(&mut self, node: Node<'a>) {
        self.nested(node, |checker| {
            checker.statement_by_kind(node);
            Entity::of_type(Ty::UNTYPED)
        });
    }

    fn statement_by_kind(&mut self, node: Node<'a>) {
        let parts = |checker: &mut Self| node.children().for_each(|part| checker.statement(part));
        match node.kind() {
            "block"
            | "if_statement"
            | "for_statement"
            | "expression_switch_statement"
            | "select_statement"
            | "expression_case"
            | "default_case"
            | "communication_case" => {
                self.in_scope(parts);
            }
            "statement_list"
            | "expression_list"
            | "for_clause"
            | "expression_statement"
            | "labeled_statement"
            | "go_statement"
            | "defer_statement"
            | "inc_statement"
            | "dec_statement" => parts(self),
            "label_name"
            | "empty_statement"
            | "break_statement"
            | "continue_statement"
            | "goto_statement"
            | "fallthrough_statement" => {}
            "type_declaration" | "var_declaration" | "const_declaration" => {
                specs(node).for_each(|spec| self.declare_locally(spec));
            }
            "short_var_declaration"
            | "assignment_statement"
            | "receive_statement"
            | "range_clause" => {
                self.assignment(node);
            }
            "send_statement" => {
                let (channel, value) = (self.type_of(node, "channel"), self.type_of(node, "value"));
                let element = self.channel_element(&channel, node);
                self.assign(&value, &element, node);
            }
            "return_statement" => {
                let results = self.results.clone();
                node.children().for_each(|values| self.assign_all(values, &results));
            }
            "type_switch_statement" => self.in_scope(|checker| checker.type_switch(node)),
            _ => _ = self.value(node),
        }
    }

    fn assignment(&mut self, node: Node<'a>) {
        let targets: Vec<Node> = node.field("left").into_iter().flat_map(Node::children).collect();
        let types = match node.field("right") {
            Some(list) if list.is("expression_list") => self.spread(list, targets.len()),
            _ => {
                let right = self.type_of(node, "right");
                if node.is("range_clause") {
                    self.range(&right, node)
                } else {
                    spread_one(&right, targets.len())
                }
            }
        };
        let declares = node.child(":=").is_some();
        for (target, ty) in
            targets.into_iter().zip(types.into_iter().chain(std::iter::repeat(Ty::UNKNOWN)))
        {
            let name = target.text();
            if declares && self.scopes.last().is_some_and(|scope| !scope.contains_key(name)) {
                self.bind(name, Entity::of_type(ty));
            } else if name != "_" {
                let to = self.ty(target);
                self.assign(&ty, &to, target);
            }
        }
    }

    /// The types of the variables of a loop over `ty`.
    fn range(&mut self, ty: &Ty<'a>, at: Node) -> Vec<Ty<'a>> {
        match self.types.behind_pointer(ty) {
            Ty::Array(element) | Ty::Slice(element) => vec![Ty::Basic("int"), (*element).clone()],
            Ty::Map(key, value) => vec![(*key).clone(), (*value).clone()],
            Ty::Channel(element) => vec![(*element).clone()],
            Ty::Basic("string" | "") => vec![Ty::Basic("int"), Ty::Basic("int32")],
            Ty::Basic(_) => vec![ty.clone()],
            opaque @ Ty::Opaque(_) => vec![opaque; 2],
            Ty::Function(iterator) => {
                match iterator.parameters.first().map(|callback| self.types.underlying(callback)) {
                    Some(Ty::Function(callback)) => callback.parameters.clone(),
                    _ => vec![self.lose(ty, at)],
                }
            }
            _ => vec![self.lose(ty, at)],
        }
    }

    fn type_switch(&mut self, node: Node<'a>) {
        node.fields("initializer").for_each(|statement| self.statement(statement));
        let subject = self.type_of(node, "value");
        for case in node.children().filter(|part| part.is_any(&["type_case", "default_case"])) {
            let (listed, statements): (Vec<Node>, Vec<Node>) =
                case.children().partition(|part| part.role() == "type");
            let types: Vec<Ty> =
                listed.iter().filter(|ty| ty.text() != "nil").map(|&ty| self.ty(ty)).collect();
            let ty = if listed.len() == 1 { types.first().unwrap_or(&subject) } else { &subject };
            self.in_scope(|checker| {
                for alias in node.fields("alias").flat_map(Node::children) {
                    checker.bind(alias.text(), Entity::of_type(ty.clone()));
                }
                statements.into_iter().for_each(|statement| checker.statement(statement));
            });
        }
    }
}
