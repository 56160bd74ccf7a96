//! A struct, union, class or Rust enum, as a binary's debug info describes it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{
    Base, Declaration, Dialect, EnumId, Field, Language, NamedType, Qualifier, RecordId, Specials,
    TypeExpr, TypeId,
};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
pub struct Record {
    /// Qualified, with its template arguments.
    pub name: String,
    pub naming: Naming,
    pub aliases: Vec<String>,
    pub kind: RecordKind,
    pub source: Option<Source>,
    pub declaration: Declaration,
    /// Parallel to the declaration's fields, as read.
    pub members: Vec<Member>,
    /// Parallel to the declaration's bases.
    pub bases: Vec<BaseInfo>,
    pub virtual_functions: Vec<VirtualFunction>,
    pub variants: Option<Box<Variants>>,
    pub observed: Observed,
    /// Positions of the inputs that define it, sorted.
    pub inputs: Vec<u32>,
    /// Objects of exactly this type in global variables and global arrays.
    pub globals: u64,
    /// How many of `globals` are constants, and so lie in read-only data.
    pub read_only_globals: u64,
    /// How many of `globals` are elements of a writable array.
    pub array_globals: u64,
    /// An object of this type lies at an absolute symbol, as a device's registers do.
    pub is_at_absolute_symbol: bool,
    /// The template's type arguments in order, without typedefs.
    pub type_arguments: Vec<TypeExpr>,
    /// What each of `type_arguments` leads to. `link` sets it.
    pub template_arguments: Vec<Option<NamedType>>,
    /// The members that are declared in another file than the record, by position.
    pub member_files: Vec<(u32, Arc<str>)>,
    /// By position: the members whose type is a typedef that each C library declares in its own way.
    pub library_typedefs: Vec<(u32, &'static str)>,
    /// Set for the state of a Rust closure or future.
    pub closure: Option<ClosureKind>,
    /// Whether a function takes it by a hidden pointer, where more than its `specials` shows that.
    pub is_passed_by_address: Option<bool>,
    /// By a member's position: the enums that the merged copies of this record give it, where they
    /// differ. They do not make two types, since no layout depends on an enumerator.
    pub rival_enums: Vec<(u32, EnumId)>,
}

impl Record {
    pub fn new(name: String, kind: RecordKind, dialect: Dialect, size: u64) -> Self {
        Self {
            name,
            naming: Naming::Named,
            aliases: Vec::new(),
            kind,
            source: None,
            declaration: Declaration::new(dialect, kind == RecordKind::Union),
            members: Vec::new(),
            bases: Vec::new(),
            virtual_functions: Vec::new(),
            variants: None,
            observed: Observed { size, ..Observed::default() },
            inputs: Vec::new(),
            globals: 0,
            read_only_globals: 0,
            array_globals: 0,
            is_at_absolute_symbol: false,
            type_arguments: Vec::new(),
            template_arguments: Vec::new(),
            member_files: Vec::new(),
            library_typedefs: Vec::new(),
            closure: None,
            is_passed_by_address: None,
            rival_enums: Vec::new(),
        }
    }

    pub fn language(&self) -> Language {
        self.declaration.dialect.language
    }

    /// Makes room for exactly this many members.
    pub fn reserve_members(&mut self, count: usize) {
        self.members.reserve_exact(count);
        self.declaration.fields.reserve_exact(count);
        self.observed.member_bits.reserve_exact(count);
    }

    /// Appends a base. A virtual one has no `offset`.
    pub fn push_base(&mut self, base: Base, info: BaseInfo, offset: Option<u64>) {
        // Most derived classes have one base, and a vector would start with room for four.
        if self.bases.is_empty() {
            (self.declaration.bases, self.bases) = (vec![base], vec![info]);
            self.observed.base_bytes = vec![offset];
        } else {
            self.declaration.bases.push(base);
            self.bases.push(info);
            self.observed.base_bytes.push(offset);
        }
    }

    /// Appends a member, and notes what it means for the class being POD.
    pub fn push_member(&mut self, member: Member, field: Field, bit_offset: u64) {
        if member.access != Access::Public {
            self.declaration.specials |= Specials::NON_PUBLIC_DATA;
        }
        if field.ty.is_reference() {
            self.declaration.specials |= Specials::REFERENCE_MEMBER;
        }
        if self.members.first().is_some_and(|first| first.access != member.access) {
            self.declaration.specials |= Specials::MIXED_ACCESS;
        }
        self.declaration.fields.push(Field { origin: Some(self.members.len() as u32), ..field });
        self.members.push(member);
        self.observed.member_bits.push(bit_offset);
    }

    /// Where a member is declared, if the debug info says.
    pub fn member_source(&self, member: usize) -> Option<Source> {
        let line = self.members[member].line;
        if line == 0 {
            return None;
        }
        let own = self.source.as_ref();
        let other = self.member_files.iter().find(|(position, _)| *position as usize == member);
        let file = other.map(|(_, file)| file).or(own.map(|source| &source.file))?.clone();
        Some(Source {
            file,
            line,
            build_folder: own.and_then(|source| source.build_folder.clone()),
        })
    }

    /// The types of its members, its template arguments and its virtual functions, in that order.
    pub fn types_mut(&mut self) -> impl Iterator<Item = &mut TypeExpr> {
        let functions = self.virtual_functions.iter_mut().map(|function| &mut function.ty);
        let members = self.members.iter_mut().map(|member| &mut member.ty);
        members.chain(&mut self.type_arguments).chain(functions)
    }

    /// Each member's name, with anonymous ones numbered: `(anonymous 1)`, `(anonymous 2)`…
    pub fn member_labels(&self) -> Vec<String> {
        let mut anonymous = 0;
        let label = |member: &Member| match member.name.as_str() {
            "" => {
                anonymous += 1;
                format!("(anonymous {anonymous})")
            }
            name => name.to_owned(),
        };
        self.members.iter().map(label).collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum RecordKind {
    Struct,
    Class,
    Union,
    /// A Rust enum that carries data.
    Enum,
}

impl RecordKind {
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Struct => "struct",
            Self::Class => "class",
            Self::Union => "union",
            Self::Enum => "enum",
        }
    }

    /// Stands for the name of a record that has none, until linking finds a better one.
    pub fn placeholder(self) -> &'static str {
        match self {
            Self::Struct => "(unnamed struct)",
            Self::Class => "(unnamed class)",
            Self::Union => "(unnamed union)",
            Self::Enum => "(unnamed enum)",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ClosureKind {
    /// The record's members are the values that the closure captures.
    Closure,
    /// An `async` function or block. Each member is a state, whose line is that of its `.await`.
    Future,
}

/// Where a record's name comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Naming {
    /// The record's own tag, or a typedef.
    Named,
    /// The member or variable that has this type.
    AfterUser,
    /// The record is an anonymous member or an enum's variant, and is shown inside the containing
    /// type.
    Inline,
    /// The compiler made it up, as for a closure: there is no declaration to edit.
    Generated,
    /// Nothing names it.
    Unnamed,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Source {
    /// Relative to the build folder where it lies inside it.
    pub file: Arc<str>,
    pub line: u32,
    pub build_folder: Option<Arc<str>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Access {
    Public,
    Protected,
    Private,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Member {
    /// Empty for an anonymous struct or union.
    pub name: String,
    pub ty: TypeExpr,
    pub access: Access,
    /// Zero where the debug info gives none, as is `column`.
    pub line: u32,
    pub column: u16,
    /// The member's type, or its array's element, is `bool` under any typedefs.
    pub is_bool: bool,
    pub is_volatile: bool,
    /// A Go field that is declared by its type alone.
    pub is_embedded: bool,
    /// None for a scalar, a function pointer, or a type that is only declared. `link` sets it.
    pub named: Option<NamedType>,
}

impl Member {
    pub fn new(name: String, ty: TypeExpr, access: Access) -> Self {
        let (is_bool, is_volatile) = (ty.is_bool(), ty.has(Qualifier::Volatile));
        let (line, column, is_embedded, named) = (0, 0, false, None);
        Self { name, ty, access, line, column, is_bool, is_volatile, is_embedded, named }
    }

    /// The enum that it is, or is an array of.
    pub fn enumeration(&self) -> Option<EnumId> {
        match self.named? {
            NamedType { target: TypeId::Enum(id), pointers: 0 } => Some(id),
            _ => None,
        }
    }

    /// The record that it leads to through one or more pointers or references.
    pub fn pointee(&self) -> Option<RecordId> {
        self.named.filter(|named| !named.is_by_value())?.record()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BaseInfo {
    /// Set only where the base has no definition to take a name from.
    pub declared_name: String,
    pub access: Access,
    /// For a virtual base: how many bytes before the vtable's address point its offset is kept.
    pub offset_slot: Option<u64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct VirtualFunction {
    pub name: String,
    /// Equal for a function and its overriders.
    pub signature: u64,
    /// Without typedefs, and without `this`.
    pub ty: TypeExpr,
    pub is_const: bool,
    /// As the debug info states it.
    pub slot: Option<u32>,
    pub is_pure: bool,
    /// The compiler declared it.
    pub is_implicit: bool,
}

impl VirtualFunction {
    /// A function that takes and returns nothing.
    #[cfg(test)]
    pub fn new(name: String) -> Self {
        Self {
            name,
            signature: 0,
            ty: TypeExpr::Function { result: TypeExpr::Void.into(), parameters: [].into() },
            is_const: false,
            slot: None,
            is_pure: false,
            is_implicit: false,
        }
    }

    pub fn is_destructor(&self) -> bool {
        self.name.starts_with('~')
    }

    pub fn overrides(&self, other: &Self) -> bool {
        (self.is_destructor() && other.is_destructor())
            || (self.signature == other.signature && self.name == other.name)
    }
}

/// The alternatives of a Rust enum. Each is one of the record's members.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Variants {
    /// Offset and size of the discriminant, in bytes.
    pub tag: Option<(u64, u64)>,
    /// Parallel to the record's members.
    pub cases: Vec<Variant>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Variant {
    /// None for the variant whose data holds the niche.
    pub discriminant: Option<u64>,
}

/// The layout that the compiler chose, as read from the binary.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Observed {
    pub size: u64,
    /// A PDB flattens an anonymous struct or union, so `size` is only where its members end.
    pub is_regrouped: bool,
    /// The debug info leaves out a member, as LLVM does with a shadowed local of a future.
    pub has_lost_members: bool,
    /// Where the debug info states the record's exact alignment.
    pub align: Option<u32>,
    /// Bit offsets, parallel to the record's members.
    pub member_bits: Vec<u64>,
    /// Byte offsets, parallel to the direct bases. A virtual base has none here.
    pub base_bytes: Vec<Option<u64>>,
    /// The vptr that this class introduces.
    pub vptr: Option<u64>,
    /// The vbptr that this class uses, its own or a base's.
    pub vbptr: Option<u64>,
    /// Byte offsets in the complete object, read from a vtable or vbtable.
    pub virtual_bases: Vec<(RecordId, u64)>,
}
