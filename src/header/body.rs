//! The text of one record, enum or typedef, with the attributes that reproduce its layout.

use foldhash::HashMap;

use super::catalogue::ItemId;
use super::pass::{Level, Pass, Refusal, braced, wrapped};
use super::spelling::is_identifier;
use crate::abi::{self, Layout};
use crate::model::{
    Declaration, Element, EnumId, Field, Language, Naming, Record, RecordId, Specials, TypeExpr,
    TypeId, TypedefId, VirtualFunction, VtordispMode, names,
};
use crate::verify::{Outcome, Verified};

/// Operators that take exactly one argument as members.
const BINARY_OPERATORS: &str = "= == != < > <= >= + - * / % += -= *= /= << >> [] & | ^ && ||";

/// A record's definition, apart from its name.
#[derive(Default)]
pub struct Body {
    keyword: &'static str,
    attributes: String,
    bases: Vec<String>,
    pub members: Vec<String>,
    /// The `#pragma` lines that go before the definition, each with the line that undoes it.
    pragmas: Vec<(String, &'static str)>,
    /// The class is not POD, and needs a constructor in the header to stay so.
    constructs: bool,
    /// If it has a virtual destructor: how many virtual functions are declared after that.
    functions_after_destructor: Option<usize>,
}

impl Body {
    pub fn shell(keyword: &'static str) -> Self {
        let members = vec![
            "/* Only its nested types are needed here, so its members are left out. */".to_owned(),
        ];
        Self { keyword, members, ..Self::default() }
    }

    /// Returns the definition, with no semicolon after the closing brace. `name` is empty for an
    /// unnamed type.
    pub fn lines(mut self, prefix: &str, name: &str) -> Vec<String> {
        let short = names::identifier(name);
        if let Some(from_end) = self.functions_after_destructor {
            self.members.insert(self.members.len() - from_end, format!("virtual ~{short}() {{}}"));
        }
        if self.constructs && !name.is_empty() {
            self.members.push(format!("{short}() = default;"));
            self.members.push(format!(
                "explicit {short}(void ***); /* Not POD, so its tail can be reused. */"
            ));
        }
        let bases = if self.bases.is_empty() {
            String::new()
        } else {
            format!(" : {}", self.bases.join(", "))
        };
        let head = format!("{prefix}{} {}{name}{bases}", self.keyword, self.attributes);
        let (before, after): (Vec<_>, Vec<_>) = self.pragmas.into_iter().unzip();
        let braces = braced(&head, self.members, "");
        before.into_iter().chain(braces).chain(after.into_iter().map(str::to_owned)).collect()
    }
}

/// Only a layout that the rules reproduce is known to follow from a declaration.
pub fn layout_of(verified: &Verified, id: RecordId) -> Result<&Layout, Refusal> {
    let record = &verified.program[id];
    if !record.language().is_c_or_cpp() {
        return Err(Refusal::OtherLanguage(record.name.clone()));
    }
    verified.explained(id).or(verified.predictive_layout(id)).ok_or_else(|| {
        match verified.outcome(id) {
            Outcome::Incomplete => Refusal::Incomplete(record.name.clone()),
            _ => Refusal::Unexplained(record.name.clone()),
        }
    })
}

impl Pass<'_, '_> {
    /// Whether a record has no name, and so is defined where it is used.
    pub fn is_written_in_place(&self, id: RecordId) -> bool {
        self.verified.program[id].naming != Naming::Named
    }

    pub fn record(&mut self, id: RecordId) -> Result<Body, Refusal> {
        let verified = self.verified;
        let (record, declaration) = (&verified.program[id], verified.declaration(id));
        let layout = layout_of(verified, id)?;
        let is_cpp_only = layout.is_dynamic
            || !declaration.bases.is_empty()
            || (layout.is_empty && record.language() == Language::Cpp);
        if is_cpp_only || declaration.fields.iter().any(|field| field.no_unique_address) {
            self.catalogue.require_cpp();
        }
        let keyword = if declaration.is_union { "union" } else { "struct" };
        let mut body = Body { keyword, ..Body::default() };
        self.add_attributes(&mut body, record, declaration);
        for base in &declaration.bases {
            let class =
                base.class.record().ok_or_else(|| Refusal::Incomplete(record.name.clone()))?;
            let name = self.need(TypeId::Record(class), Level::Complete)?;
            body.bases.push(if base.is_virtual { format!("virtual {name}") } else { name });
        }
        self.add_members(&mut body, record, declaration)?;
        let functions =
            record.virtual_functions.iter().filter(|function| !function.is_destructor());
        let mut repeats = HashMap::<_, usize>::default();
        for function in functions {
            let repeat = repeats.entry((&function.name, function.signature)).or_default();
            body.members.push(self.virtual_function(function, *repeat));
            *repeat += 1;
        }
        let destructor = record.virtual_functions.iter().position(VirtualFunction::is_destructor);
        body.functions_after_destructor =
            destructor.map(|at| record.virtual_functions.len() - 1 - at);
        body.constructs = self.catalogue.is_cpp && self.needs_constructor(declaration, layout);
        Ok(body)
    }

    /// Whether the class would be laid out otherwise with no special functions and all members public.
    fn needs_constructor(&self, declaration: &Declaration, layout: &Layout) -> bool {
        let plain = Declaration { specials: Specials::NONE, ..declaration.clone() };
        let plain = abi::lay_out(&plain, self.verified.target, self.verified);
        let lends_its_tail = !layout.is_pod
            && !layout.is_dynamic
            && layout.base_extent() < layout.size
            && !layout.is_empty;
        lends_its_tail || plain.is_ok_and(|plain| plain.virtual_bases != layout.virtual_bases)
    }

    fn aligned(&self, align: Option<u32>) -> String {
        match align {
            Some(align) if self.verified.target.is_msvc() => format!("__declspec(align({align})) "),
            Some(align) => format!("__attribute__((aligned({align}))) "),
            None => String::new(),
        }
    }

    fn add_attributes(&self, body: &mut Body, record: &Record, declaration: &Declaration) {
        let is_msvc = self.verified.target.is_msvc();
        let is_packed = declaration.is_packed || declaration.dialect.packs_all;
        let pack = declaration.pack.or(declaration.dialect.default_pack);
        body.attributes = self.aligned(declaration.align);
        if is_packed && !is_msvc {
            body.attributes += "__attribute__((packed)) ";
        }
        if declaration.empty_bases {
            body.attributes += "__declspec(empty_bases) ";
        }
        if let Some(pack) = if is_packed && is_msvc { Some(1) } else { pack } {
            body.pragmas.push((format!("#pragma pack(push, {pack})"), "#pragma pack(pop)"));
        } else if record.naming != Naming::Named || record.name.contains("::") {
            let is_packing =
                |frame: &super::pass::OpenType| match self.catalogue.items[frame.item].id {
                    Some(TypeId::Record(outer)) => {
                        self.verified.declaration(outer).pack.is_some()
                            || (is_msvc && self.verified.declaration(outer).is_packed)
                    }
                    _ => false,
                };
            // The packing of a class around it would reach it too.
            if self.open.iter().any(is_packing) {
                body.pragmas
                    .push(("#pragma pack(push)\n#pragma pack()".to_owned(), "#pragma pack(pop)"));
            }
        }
        let mode = match declaration.vtordisp {
            VtordispMode::Never => 0,
            VtordispMode::Default => return,
            VtordispMode::Always => 2,
        };
        body.pragmas.push((format!("#pragma vtordisp(push, {mode})"), "#pragma vtordisp(pop)"));
    }

    fn add_members(
        &mut self,
        body: &mut Body,
        record: &Record,
        declaration: &Declaration,
    ) -> Result<(), Refusal> {
        let mut previous = None;
        for field in &declaration.fields {
            let width = field.bit_width.map(|width| format!(" : {width}")).unwrap_or_default();
            let Some(position) = field.member() else {
                let Element::Scalar(unit) = field.ty.element else { continue };
                body.members.push(format!("{}{width};", self.integer(unit.size, false)));
                continue;
            };
            let member = &record.members[position];
            if !member.name.is_empty() && !is_identifier(&member.name) {
                return Err(Refusal::Unwritable(member.name.clone()));
            }
            self.catalogue.add_inner_name(&member.name);
            if record.declaration.fields[position].ty.element == Element::Unknown
                && let Element::Scalar(unit) = field.ty.element
            {
                let (unit, count) = (self.integer(unit.size, false), field.ty.extent.count());
                let name = if member.name.is_empty() {
                    format!("opaque{position}")
                } else {
                    member.name.clone()
                };
                let attributes = self.member_attributes(field);
                body.members.push(format!(
                    "{attributes}{unit} {name}[{count}]; /* Its type has no definition here. */"
                ));
                previous = None;
                continue;
            }
            let unnamed = self.unnamed(&member.ty);
            let after =
                format!("{width}{}", if field.is_packed { " __attribute__((packed))" } else { "" });
            // `struct { … } a, b;` gives both members one type.
            let is_joined = unnamed.is_some() && unnamed == previous && !member.name.is_empty();
            previous = unnamed.filter(|_| !member.name.is_empty());
            let lines = self.declarator(&member.ty, &member.name, unnamed, is_joined, true)?;
            let is_code = |line: &&mut String| !line.starts_with('#');
            if is_joined && let Some(last) = body.members.iter_mut().rfind(is_code) {
                *last = format!("{}, {}{after};", last.trim_end_matches(';'), lines.concat());
                continue;
            }
            body.members.extend(wrapped(
                &self.member_attributes(field),
                lines,
                &format!("{after};"),
            ));
        }
        Ok(())
    }

    fn member_attributes(&self, field: &Field) -> String {
        self.verified.target.overlap_attribute(field.no_unique_address).to_owned()
            + &self.aligned(field.align)
    }

    /// The record or enum with no name at all that a type is built from.
    fn unnamed(&self, ty: &TypeExpr) -> Option<TypeId> {
        let is_unnamed = |id: &TypeId| match *id {
            TypeId::Record(id) => self.is_written_in_place(id),
            TypeId::Enum(id) => self.verified.program.enumeration(id).name.is_empty(),
            TypeId::Typedef(_) => false,
        };
        ty.layers().find_map(TypeExpr::name)?.id().filter(is_unnamed)
    }

    /// Declares `name`. An `unnamed` type is defined in place, unless the member `is_joined` to the
    /// declaration of the previous member. `holds` says that a value of `ty` must be complete.
    fn declarator(
        &mut self,
        ty: &TypeExpr,
        name: &str,
        unnamed: Option<TypeId>,
        is_joined: bool,
        holds: bool,
    ) -> Result<Vec<String>, Refusal> {
        let ty = self.as_written(ty, unnamed, holds)?;
        let Some(unnamed) = unnamed else { return Ok(vec![ty.declare(name)]) };
        let spelling = ty.spelling();
        let (qualifiers, declarator) = (spelling.specifier(), spelling.declarator(name));
        let declarator = declarator.trim().to_owned();
        if is_joined {
            return Ok(vec![declarator]);
        }
        let lines = match unnamed {
            TypeId::Enum(id) => self.enumeration(id, "")?,
            TypeId::Record(id) => self.record(id)?.lines("", ""),
            TypeId::Typedef(_) => Vec::new(),
        };
        Ok(wrapped(qualifiers, lines, format!(" {declarator}").trim_end()))
    }

    /// Declares a function with the same name and vtable slot. Overloads are told apart by a
    /// made-up parameter. `repeat` counts the class's earlier overloads that the reader could not
    /// tell from this function.
    fn virtual_function(&mut self, function: &VirtualFunction, repeat: usize) -> String {
        let operator = function.name.strip_prefix("operator").map(str::trim);
        let is_binary = BINARY_OPERATORS.split(' ').any(|known| operator == Some(known));
        let is_writable = is_binary || operator == Some("()") || is_identifier(&function.name);
        let name = if is_writable {
            function.name.clone()
        } else {
            super::spelling::flattened(&function.name) + "_"
        };
        let signatures = self.overloads.entry(name.clone()).or_default();
        let signature = (function.signature, repeat);
        if !signatures.contains(&signature) {
            signatures.push(signature);
        }
        match signatures.iter().position(|&known| known == signature) {
            Some(0) if !is_binary => format!("virtual void {name}() {{}}"),
            overload => {
                format!("virtual void {name}(char (*)[{}]) {{}}", overload.unwrap_or(0) + 1)
            }
        }
    }

    fn integer(&self, size: u32, is_signed: bool) -> String {
        let name = match size {
            1 => "char",
            _ if size == self.verified.target.int => "int",
            2 => "short",
            4 => "long",
            8 => "long long",
            _ => "__int128",
        };
        format!("{} {name}", if is_signed { "signed" } else { "unsigned" })
    }

    /// Returns the enum's definition, with no semicolon after it.
    pub fn enumeration(&mut self, id: EnumId, name: &str) -> Result<Vec<String>, Refusal> {
        let enumeration = self.verified.program.enumeration(id);
        if enumeration.is_scoped || enumeration.enumerators.is_empty() {
            self.catalogue.require_cpp();
        }
        let scope = enumeration
            .name
            .strip_suffix(names::unqualified(&enumeration.name))
            .unwrap_or_default();
        let scope = if enumeration.is_scoped { &enumeration.name } else { scope };
        let mut values = Vec::new();
        for enumerator in &enumeration.enumerators {
            if !is_identifier(&enumerator.name) {
                return Err(Refusal::Unwritable(enumerator.name.clone()));
            }
            let mut label = enumerator.name.clone();
            // Two functions, or two files, may each have had an enumerator of this name. And a PDB
            // does not mark an `enum class`, whose enumerators would then hide types in its scope.
            let hides_a_type = self.catalogue.is_cpp
                && !enumeration.is_scoped
                && self.catalogue.known(&format!("{scope}{label}")).is_some();
            if hides_a_type {
                label.push('_');
            }
            while !self.taken.insert(format!("{scope} {label}")) {
                label.push('_');
            }
            self.catalogue.add_inner_name(&label);
            let suffix = if enumerator.value > i64::MAX.into() { "u" } else { "" };
            values.push(format!("{label} = {}{suffix},", enumerator.value));
        }
        let mut head = format!(
            "enum {}{name}",
            if enumeration.is_scoped && !name.is_empty() { "class " } else { "" }
        );
        let mut attribute = String::new();
        if self.catalogue.is_cpp {
            let is_signed = enumeration.is_signed
                || enumeration.enumerators.iter().any(|enumerator| enumerator.value < 0);
            head = format!("{} : {}", head.trim_end(), self.integer(enumeration.size, is_signed));
        } else if enumeration.size != self.verified.target.int {
            let mode =
                ["QI", "HI", "SI", "DI", "TI"][enumeration.size.trailing_zeros().min(4) as usize];
            attribute = format!(" __attribute__((mode({mode})))");
        }
        Ok(braced(&head, values, &attribute))
    }

    /// The record or enum in `typedef struct Node Node;` or `typedef struct { … } Node;`.
    pub fn namesake(&self, item: ItemId) -> Option<TypeId> {
        let Some(TypeId::Typedef(id)) = self.catalogue.items[item].id else { return None };
        let (program, typedef) = (&self.verified.program, self.verified.program.typedef(id));
        let mut unqualified = typedef.written.layers();
        let Some(TypeExpr::Named(named)) =
            unqualified.find(|layer| !matches!(layer, TypeExpr::Qualified(..)))
        else {
            return None;
        };
        let target = named.id();
        let (name, _) = super::catalogue::describe(program, target?);
        target.filter(|_| name == typedef.name)
    }

    pub fn typedef(
        &mut self,
        item: ItemId,
        id: TypedefId,
        name: &str,
    ) -> Result<Vec<String>, Refusal> {
        let typedef = self.verified.program.typedef(id);
        if self.catalogue.is_cpp
            && let Some(namesake) = self.namesake(item)
        {
            let written = self.need(namesake, Level::Declared)?;
            if names::unqualified(&written) == name {
                return Ok(Vec::new());
            }
        }
        let unnamed = self.unnamed(&typedef.written);
        let lines = self.declarator(&typedef.written, name, unnamed, false, false)?;
        // `typedef Node Node;` says nothing new, and with an attribute it crashes gcc 12.
        let held = typedef.ty.single_record().and_then(|id| self.verified.explained(id));
        let realigns = |align| held.is_none_or(|layout| layout.align != align);
        if lines == [format!("{name} {name}")] && !typedef.ty.align.is_some_and(realigns) {
            return Ok(Vec::new());
        }
        Ok(wrapped(&format!("typedef {}", self.aligned(typedef.ty.align)), lines, ";"))
    }
}
