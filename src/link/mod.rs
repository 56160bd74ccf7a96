//! Joins batches into one program: resolves declarations, orders records, and merges repeats.

mod error;
mod hierarchy;
mod identity;
mod merge;
mod naming;
mod node;
mod references;
mod resolve;
#[cfg(test)]
mod tests;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use crate::model::{
    Batch, Definition, ExportTable, Link, OffsetTable, Program, RecordId, Source, TableImage,
    TypeExpr, TypeId,
};
pub use error::LinkError;
use node::{Edge, Node, Storage, Use};
use references::Others;

#[derive(Debug, Default)]
pub struct Linker {
    nodes: Vec<Node>,
    uses: Vec<Use>,
    others: Others,
    offset_tables: Vec<OffsetTable>,
    export_tables: Vec<ExportTable>,
    table_images: Option<Vec<TableImage>>,
    units: Vec<Source>,
    /// How many nodes were left by the last merge.
    merged: usize,
}

impl Linker {
    pub fn add(&mut self, mut batch: Batch, input: usize) -> Result<(), LinkError> {
        // A build folder repeats its headers' types in every object, so repeats go as they come.
        if self.merged > 0 && self.nodes.len() > 2 * self.merged + 20_000 {
            let is_mixed = identity::is_mixed(&self.nodes);
            identity::assign(&mut self.nodes, is_mixed);
            self.merge()?;
            self.drop_repeated_uses();
        }
        let positions = (self.nodes.len() as u32..).map(|node| TypeId::Record(RecordId(node)));
        let mut by_key: HashMap<u64, TypeId> =
            batch.drafts.iter().map(|draft| draft.key).zip(positions).collect();
        self.others.take_from(&mut batch, &mut by_key);
        let edge = |link: Link| match link {
            Link::Declared(name) => Edge::Declared(name),
            Link::Defined(key) => match by_key.get(&key) {
                Some(TypeId::Record(node)) => Edge::To(node.0),
                // The key is missing only if its unit was damaged.
                _ => Edge::Declared(String::new()),
            },
        };
        self.nodes.par_extend(batch.drafts.into_par_iter().map(|mut draft| {
            draft.record.inputs = vec![input as u32];
            draft.record.types_mut().for_each(|ty| references::replace_keys(ty, &by_key));
            Node {
                member_types: identity::member_types(&draft.record),
                record: draft.record,
                edges: draft.links.into_iter().map(edge).collect(),
                has_constructor_template: draft.has_constructor_template,
                identity: 0,
            }
        }));
        self.uses.extend(batch.aliases.into_iter().map(|alias| Use {
            name: alias.name,
            edge: edge(alias.target),
            storage: None,
        }));
        self.uses.extend(batch.variables.into_iter().map(|variable| Use {
            name: variable.name,
            edge: edge(variable.element),
            storage: Some(Storage {
                identity: variable.identity,
                extent: variable.extent,
                is_read_only: variable.is_read_only,
                is_absolute: variable.is_absolute,
            }),
        }));
        self.offset_tables.extend(batch.offset_tables);
        if let Some(images) = batch.table_images {
            self.table_images.get_or_insert_default().extend(images);
        }
        self.export_tables.extend(batch.export_table);
        self.units.extend(batch.units);
        if self.merged == 0 {
            self.merged = self.nodes.len();
        }
        Ok(())
    }

    fn merge(&mut self) -> Result<(), LinkError> {
        let (nodes, survivor) = merge::merge(std::mem::take(&mut self.nodes))?;
        self.nodes = nodes;
        self.merged = self.nodes.len();
        for used in &mut self.uses {
            if let Edge::To(node) = &mut used.edge {
                *node = survivor[*node as usize];
            }
        }
        let follow = |ty: &mut TypeExpr| {
            ty.for_each_name(|name, _| {
                if let Definition::Id(TypeId::Record(node)) = &mut name.definition {
                    node.0 = survivor[node.index()];
                }
            })
        };
        self.nodes.par_iter_mut().for_each(|node| node.record.types_mut().for_each(follow));
        self.others.types_mut().for_each(follow);
        Ok(())
    }

    /// Keeps the first of each, so that memory grows with the typedefs and not with the files.
    fn drop_repeated_uses(&mut self) {
        let mut seen = HashSet::default();
        let is_first: Vec<bool> = self.uses.iter().map(|used| seen.insert(used)).collect();
        drop(seen);
        let mut is_first = is_first.into_iter();
        self.uses.retain(|_| is_first.next() == Some(true));
    }

    pub fn finish(mut self) -> Result<Program, LinkError> {
        naming::borrow_typedef_names(&mut self.nodes, &self.uses);
        let is_mixed = identity::is_mixed(&self.nodes);
        identity::assign(&mut self.nodes, is_mixed);
        resolve::resolve(&mut self.nodes, &mut self.uses, is_mixed);
        self.merge()?;
        let records: Vec<_> = self.nodes.into_par_iter().map(Node::close).collect();
        self.units.sort_unstable();
        self.units.dedup();
        let mut program = Program {
            records: records.into(),
            units: self.units.into(),
            export_tables: self.export_tables.into(),
            ..Program::default()
        };
        references::attach(&mut program, self.others);
        naming::attach_uses(&mut program, self.uses);
        naming::name_after_users(&mut program);
        hierarchy::complete(&mut program, self.offset_tables)?;
        program.table_images =
            self.table_images.map(|images| hierarchy::images_by_class(&program, images));
        Ok(program)
    }
}
