//! A function, reduced to the steps by which addresses move in it.

use super::{Effects, FieldRef, Key, Site, recordable};

recordable! {
    /// A variable or an intermediate value of one function that may hold an address.
    #[derive(Copy, PartialEq, Eq)]
    pub struct Var(pub u32);

    /// What the type system still knows of the memory that a value leads to.
    #[derive(Copy, PartialEq, Eq, Hash)]
    pub enum Kind {
        /// A record, an array of them, or a pointer or reference to either.
        Record(Key),
        /// Any other pointer or array, or an integer that could hold an address.
        Untyped,
        /// An integer that is too narrow for an address, and may be a length.
        Number,
    }

    #[derive(Default)]
    pub struct Function {
        pub key: Key,
        pub site: Site,
        /// The kind of each `Var`.
        pub variables: Vec<Kind>,
        /// A method's `this`.
        pub object: Option<Var>,
        pub parameters: Vec<Option<Var>>,
        pub result: Option<Var>,
        /// The further arguments of a variadic function, if it reads them itself.
        pub rest: Option<Var>,
        /// A parameter or the result is a pointer to anything but a record or constant text.
        pub passes_untyped_pointers: bool,
        pub steps: Vec<Step>,
        /// What a call of it may do, apart from changing the function's own variables.
        pub effects: Effects,
        /// The members that it reads and that are integers or enums.
        pub numbers_read: Vec<FieldRef>,
        /// The record that it constructs, if it is a constructor.
        pub constructs: Option<Key>,
        /// The symbol through which the constructors that inherit it call it.
        pub inherited_as: Option<Key>,
        /// Other units can call it by its name, and do not get their own copy of it.
        pub is_entry: bool,
        pub is_main: bool,
    }

    /// A function or a variable that a unit names.
    pub struct Symbol {
        pub key: Key,
        pub name: String,
        /// Its first declaration.
        pub site: Site,
        pub kind: SymbolKind,
    }

    #[derive(PartialEq, Eq)]
    pub enum SymbolKind {
        /// Each flag says whether a parameter, or the result, is plain data: a number or text.
        Function { parameters: Vec<bool>, result: bool },
        /// A virtual method that is not pure, with the slots that it fills.
        Method { class: Key, slots: Vec<Key> },
        /// The slot of a virtual method that a library outside the standard declares.
        LibrarySlot,
        /// Stands for the constructors that some `using` may inherit.
        InheritedConstructor,
        /// Stands for the functions of one type that went into constructors which are not shown.
        StoredFunction,
        Variable { is_defined: bool },
    }

    pub enum Step {
        /// A value is copied. Where the kinds differ, it is converted.
        Flow { from: Var, to: Var, site: Site },
        /// The two lead to the same memory, and nothing is converted.
        Join(Var, Var),
        /// `value` is a member of `object`.
        Field { object: Var, field: FieldRef, value: Var },
        /// `value` is stored in a cell of the memory that `pointer` leads to.
        Cell { pointer: Var, cell: Cell, value: Var },
        /// `value` is a variable that all functions share.
        Global { key: Key, value: Var, site: Site },
        Mark { value: Var, mark: Mark, site: Site },
        Call(Call),
        /// `value` is the address of a function.
        Address { function: Key, value: Var, site: Site },
    }

    pub struct Call {
        pub callee: Callee,
        pub object: Option<Var>,
        pub arguments: Vec<Option<Var>>,
        pub result: Option<Var>,
        pub site: Site,
    }

    #[derive(Copy)]
    pub enum Callee {
        Function(Key),
        Pointer(Var),
        /// The functions behind this symbol, if the program has it.
        Stored(Key),
    }

    /// A place that belongs to some memory, and holds an address or a number.
    #[derive(Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
    pub enum Cell {
        /// What a pointer to a scalar reads and writes.
        Content,
        Member(Key),
        /// The memory as a record. Records that start with the same first member share the key.
        Object(Key),
        /// The memory just past a header, and the header just before some memory.
        Tail,
        Head,
        /// The number of bytes with which the memory is copied, cleared or compared.
        Length,
        /// The arguments and the result of a function that is called through a pointer.
        Parameter(u16),
        Result,
    }

    /// Something that is known of an untyped value, or that is done with it.
    #[derive(Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
    pub enum Mark {
        /// A pointer to this record became the value.
        MadeFrom(Key),
        /// The value became a pointer to this record.
        TakenFor(Key),
        /// It is converted to or from a pointer that has a tag in its low bits, at the site with this key.
        Tagged(Key),
        /// It is the address of a member that is no array.
        Member(FieldRef),
        ArrayMember(FieldRef),
        /// A typed pointer to a member became `void *` or `char *`.
        Erased,
        /// It is copied, cleared or compared with the number of bytes in its `Length` cell.
        Spanned,
        /// Its bytes are copied to or from other memory, which then counts as the same.
        Copied,
        /// It is newly allocated memory.
        Fresh,
        /// It is a string, or an array of anything but records.
        Data,
        /// It is the address of a variable that is no record and no array.
        Scalar,
        /// It is a lambda's closure.
        Closure,
        /// It was made from an integer.
        FromInteger,
        FixedAddress,
        Function(Key),
        /// It is called with a number and returns `void *`, as an allocator does.
        Allocates,
        /// A call through the value. The key tells the calls apart.
        Called(Key),

        /// A scalar is read or written through it.
        Access { size: u16, align: u16 },
        /// The bytes behind it are read or written as they lie.
        Bytes,
        /// The same for the bytes of this record, and so for whatever its arrays hold.
        BytesOf(Key),
        /// The bytes behind it leave the process, or come into it, with any address among them.
        Sent,
        Received,
        /// The address itself is turned into text.
        Printed,
        /// Something is added to it, or taken from it.
        Shifted,
        ShiftedBack,
        /// A header of this many bytes is stepped over.
        Skips(u64),
        /// Bytes are stepped over, as many as this constant says, which no `sizeof` gave.
        FixedStep(u64),
        /// It is subtracted from another address, or ordered against one.
        Measured,
        /// It is passed to a function, followed by this constant that may be a length.
        PassedWith(u64),
        /// It is copied, cleared or compared with this constant length, which no `sizeof` gave.
        FixedLength(u64),
        /// It is allocated with this constant size, which no `sizeof` gave.
        FixedSize(u64),
        /// Code that was not analysed can reach it.
        Unseen(Outsider),
        /// The same, where that code takes it for a number or for text.
        Handed(Outsider),
        /// The same for a typed pointer, through which only that record can be reached.
        Exposed(Key, Outsider),

        /// It is this constant that `sizeof` went into, or a multiple of it.
        SizeOf(u64),
        /// It is a number that measures the distance to a member.
        Distance,
    }

    /// Code that was not analysed.
    #[derive(Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
    pub enum Outsider {
        /// A function, a virtual method or a variable whose definition was not seen.
        Symbol(Key),
        /// A function whose source was analysed, but is not known to be what the binary calls.
        Beside(Key),
        /// A system call that moves bytes in or out of the program through a structure.
        Transfer,
        /// A function that `dlsym` or `GetProcAddress` found.
        Plugin,
        Assembly,
        /// Whatever calls a library's functions.
        Caller,
        /// Whatever reads a variable that is placed in a section of its own.
        Section,
        /// Code at a constant address, such as a boot ROM's.
        Firmware,
        /// Code that the compiler adds and libclang does not show.
        Hidden,
    }
}

impl Mark {
    /// Whether it says where some memory comes from.
    pub fn is_origin(self) -> bool {
        use Mark::*;
        let is_object = matches!(self, MadeFrom(_) | Member(_) | ArrayMember(_) | Data | Scalar);
        is_object || matches!(self, Fresh | FromInteger | FixedAddress | Unseen(_) | Handed(_))
    }
}

impl Symbol {
    pub fn defined_variable(&self) -> Option<Key> {
        (self.kind == SymbolKind::Variable { is_defined: true }).then_some(self.key)
    }
}

impl Function {
    pub fn kind(&self, var: Var) -> Kind {
        self.variables[var.0 as usize]
    }

    /// Tells the call at this position among the steps from all others.
    pub fn call_key(&self, step: usize) -> Key {
        Key::of((self.key, self.site, self.steps.len(), step))
    }

    /// The variables through which callers reach it.
    pub fn interface(&self) -> impl Iterator<Item = Var> {
        self.parameters.iter().chain([&self.object, &self.result, &self.rest]).flatten().copied()
    }
}
