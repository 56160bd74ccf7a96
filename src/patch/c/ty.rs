//! As much of a C or C++ type as a parser can tell.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClassId(pub usize);

/// References and qualifiers are left out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ty<'a> {
    Class(ClassId),
    /// The name may mean any of these.
    OneOf(Vec<ClassId>),
    /// A number or an enum, as the source spells it.
    Scalar(&'a str),
    Void,
    Pointer(Box<Self>),
    Array(Box<Self>),
    /// With its result.
    Function(Box<Self>),
    /// Declared outside the sources, with its type arguments.
    Library(&'a str, Vec<Self>),
    Unknown,
}

/// Standard templates whose braces list objects of their first argument.
const SEQUENCES: [&str; 11] = [
    "vector",
    "array",
    "deque",
    "list",
    "forward_list",
    "set",
    "multiset",
    "unordered_set",
    "initializer_list",
    "span",
    "valarray",
];
const MAPS: [&str; 4] = ["map", "multimap", "unordered_map", "unordered_multimap"];
const SMART_POINTERS: [&str; 3] = ["unique_ptr", "shared_ptr", "optional"];

impl Ty<'_> {
    pub fn pointer(self) -> Self {
        Self::Pointer(Box::new(self))
    }

    /// The classes that it may be.
    pub fn classes(&self) -> &[ClassId] {
        match self {
            Self::Class(class) => std::slice::from_ref(class),
            Self::OneOf(classes) => classes,
            _ => &[],
        }
    }

    /// The classes that it holds as array elements or type arguments, or is.
    pub fn held(&self) -> Vec<ClassId> {
        match self {
            Self::Array(element) => element.held(),
            Self::Library(_, arguments) => arguments.iter().flat_map(Self::held).collect(),
            _ => self.classes().to_vec(),
        }
    }

    /// Without its array dimensions.
    pub fn innermost(&self) -> &Self {
        if let Self::Array(element) = self { element.innermost() } else { self }
    }

    pub fn is_address(&self) -> bool {
        matches!(self, Self::Pointer(_) | Self::Array(_))
    }

    /// What `*`, `->` or `[]` gives.
    pub fn target(&self) -> Self {
        match self {
            Self::Pointer(target) | Self::Array(target) => (**target).clone(),
            Self::Library(name, arguments)
                if SEQUENCES.contains(name) || SMART_POINTERS.contains(name) =>
            {
                arguments.first().cloned().unwrap_or(Self::Unknown)
            }
            Self::Library(name, arguments) if MAPS.contains(name) => {
                arguments.get(1).cloned().unwrap_or(Self::Unknown)
            }
            _ => Self::Unknown,
        }
    }

    /// What a loop over it, or each item of its initialiser, has.
    pub fn element(&self) -> Self {
        match self {
            Self::Array(element) => (**element).clone(),
            Self::Library(name, _) if SEQUENCES.contains(name) => self.target(),
            Self::Library(name, arguments) if MAPS.contains(name) => {
                Self::Library("pair", arguments.clone())
            }
            _ => Self::Unknown,
        }
    }

    pub fn is_byte(&self) -> bool {
        match self {
            Self::Scalar(name) => name.ends_with("char") || name.ends_with("int8_t"),
            Self::Library(name, _) => ["byte", "u_char", "u_int8_t", "__u8", "BYTE"].contains(name),
            _ => false,
        }
    }
}
