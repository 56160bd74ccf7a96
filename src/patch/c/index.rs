//! Every declaration in the parsed files, and which of them a name means at some place.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::class::Class;
use super::declarator::{CLASS_KINDS, Declared, last_name, path, scopes};
use super::parse::Project;
use super::ty::ClassId;
use crate::patch::text::{FileId, Node, NodeKey, Place, Tree};

const BLOCK_KINDS: [&str; 10] = [
    "compound_statement",
    "for_statement",
    "for_range_loop",
    "if_statement",
    "while_statement",
    "switch_statement",
    "function_definition",
    "lambda_expression",
    "catch_clause",
    "template_declaration",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Tag,
    Typedef,
    Value,
}

pub struct Index<'a> {
    pub project: &'a Project<'a>,
    pub trees: &'a [Tree],
    pub classes: Vec<Class<'a>>,
    by_node: HashMap<NodeKey, ClassId>,
    /// Outside every function. For a tag, the statement is the specifier.
    globals: HashMap<(Space, &'a str), Vec<Declared<'a>>>,
    locals: HashMap<(NodeKey, Space, &'a str), Vec<Declared<'a>>>,
    enumerators: HashSet<&'a str>,
    visible: RefCell<HashMap<FileId, Rc<[BTreeSet<FileId>; 2]>>>,
}

impl<'a> Index<'a> {
    pub fn new(project: &'a Project<'a>, trees: &'a [Tree]) -> Self {
        let mut index = Self {
            project,
            trees,
            classes: Vec::new(),
            by_node: HashMap::default(),
            globals: HashMap::default(),
            locals: HashMap::default(),
            enumerators: HashSet::default(),
            visible: RefCell::default(),
        };
        let mut by_place = HashMap::default();
        for node in trees.iter().flat_map(|tree| tree.root().descendants()) {
            if node.is_any(&CLASS_KINDS) {
                index.add_class(node, &mut by_place);
            }
            index.add_names(node);
        }
        index
    }

    /// A file that is read twice declares each of its classes once.
    fn add_class(&mut self, node: Node<'a>, by_place: &mut HashMap<Place, ClassId>) {
        let Some(class) = Class::read(self.project, node) else { return };
        let next = ClassId(self.classes.len());
        let is_written = class.body.first_origin().is_written;
        let id =
            if is_written { *by_place.entry(class.body.place()).or_insert(next) } else { next };
        if id == next {
            self.classes.push(class);
        }
        self.by_node.insert(node.key(), id);
    }

    fn add_names(&mut self, statement: Node<'a>) {
        let named = |declarator| Declared { statement, declarator };
        let (space, names): (Space, Vec<Declared>) = match statement.kind() {
            "struct_specifier" | "class_specifier" | "union_specifier" | "enum_specifier"
                if statement.field("body").is_some() =>
            {
                (Space::Tag, statement.field("name").map(named).into_iter().collect())
            }
            "type_definition" => (Space::Typedef, Declared::all_in(statement).collect()),
            "alias_declaration"
            | "type_parameter_declaration"
            | "optional_type_parameter_declaration"
            | "variadic_type_parameter_declaration" => (
                Space::Typedef,
                statement.child("type_identifier").map(named).into_iter().collect(),
            ),
            "declaration"
            | "function_definition"
            | "for_range_loop"
            | "field_declaration"
            | "parameter_declaration"
            | "optional_parameter_declaration" => {
                (Space::Value, Declared::all_in(statement).collect())
            }
            "enumerator" => {
                self.enumerators.insert(statement.field_text("name"));
                return;
            }
            _ => return,
        };
        let is_parameter = statement.kind().ends_with("parameter_declaration");
        let block = if statement.is("for_range_loop") {
            Some(statement)
        } else if is_parameter {
            let owners =
                ["declaration", "field_declaration", "type_definition", "parameter_declaration"];
            let owner = statement
                .ancestors()
                .find(|outer| outer.is_any(&BLOCK_KINDS) || outer.is_any(&owners));
            let Some(owner) = owner.filter(|owner| owner.is_any(&BLOCK_KINDS)) else { return };
            Some(owner)
        } else {
            let block = statement.enclosing(&BLOCK_KINDS[..6]);
            if statement.is("field_declaration") { block.and(statement.parent()) } else { block }
        };
        for declared in names {
            let name = declared.name();
            let words = if name.is("structured_binding_declarator") {
                name.words().collect()
            } else {
                vec![last_name(name)]
            };
            for word in words {
                match block {
                    Some(block) => {
                        self.locals.entry((block.key(), space, word)).or_default().push(declared)
                    }
                    None => self.globals.entry((space, word)).or_default().push(declared),
                }
            }
        }
    }

    pub fn ids(&self) -> impl Iterator<Item = ClassId> + use<> {
        (0..self.classes.len()).map(ClassId)
    }

    pub fn nodes(&self) -> impl Iterator<Item = Node<'a>> + use<'a> {
        self.trees.iter().flat_map(|tree| tree.root().descendants())
    }

    pub fn class_of(&self, specifier: Node) -> Option<ClassId> {
        self.by_node.get(&specifier.key()).copied()
    }

    pub fn is_enumerator(&self, name: &str) -> bool {
        self.enumerators.contains(name)
    }

    pub fn globals(&self, space: Space, name: &'a str) -> &[Declared<'a>] {
        self.globals.get(&(space, name)).map_or(&[], Vec::as_slice)
    }

    pub fn all_globals(&self, space: Space) -> impl Iterator<Item = (&'a str, Declared<'a>)> {
        let names = self.globals.iter().filter(move |((own, _), _)| *own == space);
        names.flat_map(|(&(_, name), all)| all.iter().map(move |&declared| (name, declared)))
    }

    /// The declarations of `name` in the innermost block around `at` that has any.
    pub fn locals(&self, spaces: &[Space], name: &'a str, at: Node<'a>) -> Vec<Declared<'a>> {
        let in_block = |block: Node| {
            let all =
                spaces.iter().filter_map(|&space| self.locals.get(&(block.key(), space, name)));
            all.flatten()
                .copied()
                .filter(|declared| declared.statement.precedes(at))
                .collect::<Vec<_>>()
        };
        at.ancestors().map(in_block).find(|found| !found.is_empty()).unwrap_or_default()
    }

    /// The files that `file` includes, and those that its includers do.
    fn visible_from(&self, file: FileId) -> Rc<[BTreeSet<FileId>; 2]> {
        let includes = self.project.includes;
        let both = || Rc::new([includes.below([file]), includes.below(includes.above([file]))]);
        self.visible.borrow_mut().entry(file).or_insert_with(both).clone()
    }

    pub fn is_visible(&self, declaration: Node, at: Node) -> bool {
        self.visible_from(at.tree.file)[1].contains(&declaration.tree.file)
    }

    /// The declarations that a name, which may be qualified, can mean at `at`.
    pub fn look_up(&self, spaces: &[Space], name: &[&'a str], at: Node<'a>) -> Vec<Declared<'a>> {
        let Some((&last, qualifiers)) = name.split_last() else { return Vec::new() };
        let locals = if qualifiers.is_empty() { self.locals(spaces, last, at) } else { Vec::new() };
        if !locals.is_empty() {
            return locals;
        }
        let mut found: Vec<Declared> =
            spaces.iter().flat_map(|&space| self.globals(space, last)).copied().collect();
        found.retain(|declared| {
            !declared.statement.is("field_declaration")
                || declared.as_function().is_some()
                || declared.has_specifier("static")
        });
        let is_among = |files: &BTreeSet<FileId>, declared: &Declared| {
            files.contains(&declared.statement.tree.file)
        };
        let visible = self.visible_from(at.tree.file);
        if let Some(files) =
            visible.iter().find(|files| found.iter().any(|declared| is_among(files, declared)))
        {
            found.retain(|declared| is_among(files, declared));
        }
        if found.len() < 2 && qualifiers.is_empty() {
            return found;
        }
        let here = scopes(at);
        // The innermost scope wins. One that is not around `at` may be open through `using`.
        let closeness = |declared: &Declared<'a>| {
            let mut whole = scopes(declared.statement);
            whole.extend(path(declared.name()));
            let outer = whole.strip_suffix(name)?;
            Some(if here.starts_with(outer) { outer.len() + 1 } else { 0 })
        };
        let best = found.iter().filter_map(closeness).max();
        found.retain(|declared| best.is_some() && closeness(declared) == best);
        found
    }
}

impl<'a> std::ops::Index<ClassId> for Index<'a> {
    type Output = Class<'a>;

    fn index(&self, id: ClassId) -> &Class<'a> {
        &self.classes[id.0]
    }
}
