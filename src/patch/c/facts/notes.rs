//! Uses of a record that can be judged where they stand, without following any address.

use super::{DefaultValue, Extent, FieldRef, Key, Site, recordable};

recordable! {
    pub enum Note {
        List(BracedList),
        Binding(Binding),
        /// A list or a binding that starts here is, in some instance of a template, for something that
        /// is no aggregate.
        OtherList(Site),
        /// The first `count` members get their values by position, from a list in parentheses.
        Positional { record: Key, count: u32, site: Site },
        /// A list leaves out inner braces, so that from this member on nothing tells which item is
        /// for which.
        Elided(FieldRef, Site),
        Constructor(Constructor),
        DefaultValue(DefaultValue),
        /// A defaulted `<=>`.
        Comparison(Key, Site),
        /// The code measures the distance to a member.
        Boundary(FieldRef, Site),
        /// The code reaches past the end of a member.
        Overrun(FieldRef, Site),
        /// The address of a member that is a record is taken, and could be indexed.
        AddressTaken(FieldRef, Site),
        UnionUse(UnionUse),
        /// The record's size, or a member's offset, is compared with a constant.
        AssertedLayout(Key, Site),
        /// Something is added to the record's size, or taken from it.
        OversizedAllocation(Key, Site),
        BitCast(Key, Site),
        /// One of the two records is a base of the other.
        Related(Key, Key),
        /// The record's objects are reached in ways that the steps of functions do not show.
        Untraceable(Key),
        /// The low bits of a pointer to the record are tested, so it may stand for other things too.
        Tagged(Key),
        /// A name through which code that was not compiled could come by the record.
        Name(Name),
        /// The program loads libraries while it runs.
        LoadsLibraries,
        /// The program looks for a symbol of this name in them.
        LooksUp(String),
        MemberUse(MemberUse),
        Enum(Enum),
        /// The code shows an enum's width, or may store a value in it that is no enumerator's.
        WideEnum(Key),
    }

    /// A use of a union's member. Taking its address counts as reading and as writing it.
    #[derive(Copy)]
    pub struct UnionUse {
        pub member: FieldRef,
        pub site: Site,
        pub function: Key,
        pub reads: bool,
        pub writes: bool,
    }

    /// The name of a member that is to move behind a pointer.
    #[derive(Copy)]
    pub struct MemberUse {
        /// Where the thing that it names is declared, which may be another of the same name.
        pub declaration: Site,
        pub site: Site,
        pub need: Need,
    }

    /// What a use needs of a container, from the least to the most.
    #[derive(Copy, PartialEq, Eq, PartialOrd, Ord)]
    pub enum Need {
        Nothing,
        Initialise,
        Clear,
        Read,
        /// It may change the elements that are there, and adds none.
        Existing,
        Write,
        /// It keeps a reference or an iterator, so the container must stay where it is.
        Lasting,
    }

    /// What evaluating some code may do.
    #[derive(Default)]
    pub struct Effects {
        /// It may change anything, or throw.
        pub acts: bool,
        /// It reads something that other code can change, or it may trap.
        pub reads: bool,
        /// It reads through a reference, but only the variables below.
        pub reads_references: bool,
        /// It moves from an object, which other pointers may lead to.
        pub moves: bool,
        /// What these functions do, and what making these records does, counts too.
        pub callees: Vec<Key>,
        pub constructs: Vec<Key>,
        /// The local variables that it names, and those of them that it may change.
        pub variables: Vec<VariablePart>,
        pub changed: Vec<VariablePart>,
        /// The members that it reaches through `this`.
        pub own_members: Vec<FieldRef>,
        /// It may use any member of the object that is being initialised.
        pub uses_whole_object: bool,
    }

    /// A local variable, or one member of it.
    #[derive(Copy)]
    pub struct VariablePart {
        pub variable: Key,
        pub member: Option<Key>,
    }

    /// An initialiser in braces for an aggregate.
    pub struct BracedList {
        pub record: Key,
        pub extent: Extent,
        pub items: Vec<ListItem>,
        pub is_cpp: bool,
    }

    pub struct ListItem {
        /// The member that it gives a value. It is `None` for a base.
        pub field: Option<u32>,
        pub start: Site,
        pub is_designated: bool,
        pub is_zero: bool,
        pub effects: Effects,
    }

    /// A structured binding that takes a record apart member by member.
    pub struct Binding {
        pub record: Key,
        /// Its opening bracket.
        pub site: Site,
        pub names: Vec<(String, Site)>,
    }

    pub struct Constructor {
        pub record: Key,
        pub site: Site,
        /// It is a template, whose instances show better what it does.
        pub is_template: bool,
        pub entries: Vec<ConstructorEntry>,
    }

    /// `name(value)` in a constructor's initialiser list.
    pub struct ConstructorEntry {
        pub field: u32,
        pub name: String,
        pub site: Site,
        pub effects: Effects,
    }

    #[derive(PartialEq, Eq, Hash)]
    pub struct Name {
        pub word: String,
        pub record: Key,
        pub kind: NameKind,
    }

    #[derive(Copy, PartialEq, Eq, Hash)]
    pub enum NameKind {
        Typedef,
        /// A global variable, or a function that returns the record or a pointer to it.
        Global,
        /// A function that takes the record or a pointer to it.
        Function,
        /// A variable or a parameter, with the extent of its function.
        Local(Extent),
    }

    /// An enum that the project defines, and that has no fixed underlying type.
    pub struct Enum {
        pub key: Key,
        pub name: String,
        pub extent: Extent,
        pub is_cpp: bool,
    }
}

impl Effects {
    /// The functions that it calls, and the records that it makes.
    pub fn used(&self) -> impl Iterator<Item = Key> {
        self.callees.iter().chain(&self.constructs).copied()
    }

    pub fn include(&mut self, other: &Self) {
        self.acts |= other.acts;
        self.reads |= other.reads;
        self.reads_references |= other.reads_references;
        self.moves |= other.moves;
        self.uses_whole_object |= other.uses_whole_object;
        self.callees.extend(&other.callees);
        self.constructs.extend(&other.constructs);
        self.variables.extend(&other.variables);
        self.changed.extend(&other.changed);
        self.own_members.extend(&other.own_members);
    }
}

impl VariablePart {
    pub fn overlaps(self, other: Self) -> bool {
        let members = self.member.zip(other.member);
        self.variable == other.variable && members.is_none_or(|(one, other)| one == other)
    }
}
