//! Unkeyed literals, and other structs that have the same fields.

use foldhash::HashMap;

use super::facts::Facts;
use super::types::{Definition, DefinitionId, Types};
use crate::patch::study::{Cause, Rule, Study};
use crate::patch::text::{Item, List, Node, Sources, Style};

pub struct Literals<'a, 'r> {
    types: &'r Types<'a>,
    by_field_names: HashMap<Vec<&'a str>, Vec<DefinitionId>>,
    unkeyed: HashMap<DefinitionId, Vec<Node<'a>>>,
    /// For each number of items, a literal whose type is not known.
    untyped: HashMap<usize, Node<'a>>,
}

fn field_names<'a>(definition: &Definition<'a>) -> Vec<&'a str> {
    definition.fields.iter().map(|field| field.name).collect()
}

impl<'a, 'r> Literals<'a, 'r> {
    pub fn new(types: &'r Types<'a>, facts: &Facts<'a>) -> Self {
        let (by_field_names, unkeyed, untyped) = Default::default();
        let mut literals = Self { types, by_field_names, unkeyed, untyped };
        for (id, definition) in types.structs() {
            literals.by_field_names.entry(field_names(definition)).or_default().push(id);
        }
        for &(id, list) in &facts.unkeyed {
            match id {
                Some(id) => literals.unkeyed.entry(id).or_default().push(list),
                None => _ = literals.untyped.entry(list.children().count()).or_insert(list),
            }
        }
        literals
    }

    /// The study must have its doubts already, since only a struct with an exit can be an opaque type.
    pub fn rewrite(&self, sources: &Sources, id: DefinitionId, study: &mut Study) {
        let names = field_names(&self.types.all[id]);
        if let Some(&other) = self.by_field_names[&names].iter().find(|&&other| other != id) {
            study.restrict(Rule::Frozen, Cause::Conversion.at(self.types.all[other].node.place()));
        }
        if let Some(list) = self.untyped.get(&names.len()).filter(|_| !study.doubts.is_empty()) {
            study.keep_order(Cause::UntypedInitialiser.at(list.place()));
        }
        for &list in self.unkeyed.get(&id).into_iter().flatten() {
            let (file, span) = (list.tree.file, list.span());
            if !sources[file].is_editable {
                study.keep_order(Cause::UneditableInitialiser.at(list.place()));
            } else if names.contains(&"_") || list.children().count() != names.len() {
                study.keep_order(Cause::PositionalUse.at(list.place()));
            } else {
                let item = |(member, item): (usize, Node)| Item { span: item.span(), member };
                let items = list.children().enumerate().map(item).collect();
                study.add_list(List {
                    file,
                    inside: span.start + 1..span.end - 1,
                    items,
                    style: Style::Keyed,
                });
            }
        }
    }
}
