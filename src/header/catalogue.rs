//! The types that a header names, and what earlier passes have learned about them.

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::spelling::{Name, flattened};
use crate::model::{EnumId, Program, RecordKind, TypeId, TypeName, TypedefId, names};

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Key {
    Known(TypeId),
    /// The canonical name of a type that the debug info does not define.
    Undefined(String),
}

/// A position in the catalogue.
pub type ItemId = usize;

#[derive(Default)]
pub struct Item {
    pub id: Option<TypeId>,
    pub name: String,
    pub kind: Option<RecordKind>,
    /// The identifier that stands for it, outside any scope, where its own name cannot.
    pub flat_name: Option<String>,
    /// Some type contains this type by value, so an empty shell around its nested types is not enough.
    pub is_held: bool,
    /// Some use of the type leaves out `struct`, `union` or `enum`, so C needs a typedef for it.
    pub is_bare: bool,
    /// The types that are declared inside it.
    pub nested: Vec<ItemId>,
}

/// The arguments that a template's instances have. `true` stands for a value, and `false` for a type.
#[derive(Clone, Default, PartialEq)]
pub struct Template {
    longest: Vec<bool>,
    fewest: usize,
}

impl Template {
    /// The parameter list of a template that accepts every instance. The parameters that only some
    /// instances have become one pack.
    pub fn parameters(&self) -> String {
        let kind = |is_value: &bool| if *is_value { "auto" } else { "class" };
        let (common, optional) = self.longest.split_at(self.fewest);
        let pack = optional.first().or(common.is_empty().then_some(&false));
        let pack = pack.map(|is_value| format!("{}...", kind(is_value)));
        common.iter().map(kind).chain(pack.as_deref()).join(", ")
    }

    /// Widens the template to accept arguments of these `kinds` too. None if C++ cannot declare that.
    fn with(&self, kinds: &[bool]) -> Option<Self> {
        let longest = if kinds.len() > self.longest.len() { kinds } else { &self.longest };
        let fewest = self.fewest.min(kinds.len());
        let agrees = longest.starts_with(kinds) && longest.starts_with(&self.longest);
        let is_one_pack = longest[fewest..].windows(2).all(|pair| pair[0] == pair[1]);
        (agrees && is_one_pack).then(|| Self { longest: longest.to_vec(), fewest })
    }
}

pub struct Catalogue<'a> {
    program: &'a Program,
    /// Every named type of the program, by its canonical name.
    by_name: OnceCell<HashMap<String, TypeId>>,
    positions: HashMap<Key, ItemId>,
    pub items: Vec<Item>,
    flat_names: HashSet<String>,
    pub templates: HashMap<String, Template>,
    /// The names of members and of scoped things, any of which hides a global name.
    pub inner_names: HashSet<String>,
    pub is_cpp: bool,
    /// The pass that is running has learned something, and must be run again.
    pub has_changed: bool,
}

impl<'a> Catalogue<'a> {
    pub fn new(program: &'a Program) -> Self {
        Self {
            program,
            by_name: OnceCell::new(),
            positions: HashMap::default(),
            items: Vec::new(),
            flat_names: HashSet::default(),
            templates: HashMap::default(),
            inner_names: HashSet::default(),
            is_cpp: false,
            has_changed: false,
        }
    }

    pub fn item(&mut self, key: Key) -> ItemId {
        if let Some(&item) = self.positions.get(&key) {
            return item;
        }
        let (id, name, kind) = match key {
            Key::Known(id) => {
                let (name, kind) = describe(self.program, id);
                (Some(id), name.to_owned(), kind)
            }
            Key::Undefined(ref name) => (None, name.clone(), Some(RecordKind::Struct)),
        };
        let (item, is_writable) = (self.items.len(), Name::parse(&name).is_some());
        self.items.push(Item { id, name, kind, ..Item::default() });
        self.positions.insert(key, item);
        self.has_changed = true;
        if !is_writable {
            self.flatten(item);
        }
        item
    }

    /// The type that a name means, where the name is only text, as in a template's arguments.
    pub fn resolve(&mut self, name: &str) -> ItemId {
        let known = self.known(name);
        self.item(known.map_or_else(|| Key::Undefined(names::canonical(name)), Key::Known))
    }

    pub fn item_of(&mut self, name: &TypeName) -> ItemId {
        if let Some(id) = name.id() {
            return self.item(Key::Known(id));
        }
        let item = self.item(Key::Undefined(names::canonical(&name.text)));
        self.items[item].kind = name.kind.or(self.items[item].kind);
        item
    }

    pub fn known(&self, name: &str) -> Option<TypeId> {
        let program = self.program;
        let by_name = self.by_name.get_or_init(|| {
            let typedefs =
                (0..program.typedefs.len() as u32).map(|at| TypeId::Typedef(TypedefId(at)));
            let enums = (0..program.enums.len() as u32).map(|at| TypeId::Enum(EnumId(at)));
            // A later one takes the name, so a record wins over its own typedef.
            let all = typedefs.chain(enums).chain(program.ids().map(TypeId::Record));
            all.map(|id| (names::canonical(describe(program, id).0), id)).collect()
        });
        by_name.get(&names::canonical(name)).copied()
    }

    /// The class that `scope` is, if it is no namespace.
    pub fn class(&mut self, scope: &str) -> Option<ItemId> {
        if scope.is_empty() {
            return None;
        }
        let is_declared = self.positions.contains_key(&Key::Undefined(names::canonical(scope)));
        let is_class = scope.contains('<')
            || is_declared
            || matches!(self.known(scope), Some(TypeId::Record(_)));
        if is_class {
            return Some(self.resolve(scope));
        }
        // Whatever stands inside a class is a class too.
        self.class(Name::parse(scope)?.scope)?;
        Some(self.resolve(scope))
    }

    pub fn flatten(&mut self, item: ItemId) {
        if self.items[item].flat_name.is_some() {
            return;
        }
        let stem = flattened(&self.items[item].name);
        let mut numbered = (1..).map(|number| format!("{stem}_{number}"));
        self.items[item].flat_name = numbered.find(|name| self.flat_names.insert(name.clone()));
        self.has_changed = true;
    }

    pub fn renamed(&self) -> usize {
        self.flat_names.len()
    }

    /// Takes note of one instance of a template. False if it cannot be one of the same template.
    pub fn add_instance(&mut self, template: String, kinds: Vec<bool>) -> bool {
        let before = self.templates.get(&template);
        let after = match before {
            Some(before) => before.with(&kinds),
            None => Some(Template { fewest: kinds.len(), longest: kinds }),
        };
        let Some(after) = after else { return false };
        self.has_changed |= before != Some(&after);
        self.templates.insert(template, after);
        true
    }

    pub fn add_inner_name(&mut self, name: &str) {
        self.has_changed |= self.inner_names.insert(name.to_owned());
    }

    pub fn require_cpp(&mut self) {
        self.has_changed |= !std::mem::replace(&mut self.is_cpp, true);
    }

    /// Sets one of an item's flags.
    pub fn learn(&mut self, item: ItemId, flag: impl Fn(&mut Item) -> &mut bool) {
        self.has_changed |= !std::mem::replace(flag(&mut self.items[item]), true);
    }
}

/// A type's name, and the keyword that declares it unless it is a typedef.
pub fn describe(program: &Program, id: TypeId) -> (&str, Option<RecordKind>) {
    match id {
        TypeId::Record(id) => (&program[id].name, Some(program[id].kind)),
        TypeId::Enum(id) => (&program.enumeration(id).name, Some(RecordKind::Enum)),
        TypeId::Typedef(id) => (&program.typedef(id).name, None),
    }
}
