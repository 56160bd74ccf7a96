//! Writes a type's data members as a declaration in its own language.

use itertools::Itertools;

use crate::advice::Order;
use crate::explain::{Analysis, declare};
use crate::model::{Access, Language, Naming, Record, RecordId, RecordKind, names};
use crate::schema::Rewrite;

const INDENT: &str = "    ";

pub fn rewrite(analysis: &Analysis, id: RecordId, order: &Order) -> Rewrite {
    let source = Order::source(order.members.len());
    let labels = analysis.record(id).member_labels();
    let labelled = |order| {
        let label = |(line, member): Line| (line, member.map(|member| labels[member].clone()));
        lines(analysis, id, order).into_iter().map(label).unzip()
    };
    let ((old, old_members), (new, new_members)) = (labelled(&source), labelled(order));
    Rewrite { old, new, old_members, new_members }
}

/// A line of source, and the member that it belongs to.
type Line = (String, Option<usize>);

fn lines(analysis: &Analysis, id: RecordId, order: &Order) -> Vec<Line> {
    let (record, declaration) = (analysis.record(id), analysis.verified.declaration(id));
    let name = if record.naming == Naming::Named { names::unqualified(&record.name) } else { "" };
    let body = body(analysis, id, &order.members);
    let (opening, closing) = match record.language() {
        Language::Rust => {
            let align =
                declaration.align.map(|align| format!(", align({align})")).unwrap_or_default();
            let pack = declaration.pack.map(|pack| format!(", packed({pack})")).unwrap_or_default();
            let attribute = format!("#[repr(C{align}{pack})]");
            (vec![attribute, format!("struct {name} {{")], vec!["}".to_owned()])
        }
        Language::Go => {
            // The debug info has an instance's arguments, and not the type's parameters.
            let opening = match name.split_once('[') {
                Some((generic, _)) => format!("type {generic} struct {{ // as {name}"),
                None => format!("type {name} struct {{"),
            };
            (vec![opening], vec!["}".to_owned()])
        }
        _ => {
            let (attributes, bases) = (attributes(analysis, id), bases(analysis, id, order));
            let head = format!("{} {attributes}{name}{bases}", record.kind.keyword());
            let (mut opening, mut closing) =
                (vec![format!("{} {{", head.trim_end())], vec!["};".to_owned()]);
            if let Some(pack) = declaration.pack {
                opening.insert(0, format!("#pragma pack(push, {pack})"));
                closing.push("#pragma pack(pop)".to_owned());
            }
            (opening, closing)
        }
    };
    let frame = |lines: Vec<String>| lines.into_iter().map(|line| (line, None));
    frame(opening).chain(body).chain(frame(closing)).collect()
}

fn aligned(record: &Record, align: Option<u32>) -> String {
    match (align, record.language()) {
        (Some(align), Language::Cpp) => format!("alignas({align}) "),
        (Some(align), Language::C) => format!("__attribute__((aligned({align}))) "),
        _ => String::new(),
    }
}

fn attributes(analysis: &Analysis, id: RecordId) -> String {
    let declaration = analysis.verified.declaration(id);
    let packed = if declaration.is_packed { "__attribute__((packed)) " } else { "" };
    let empty_bases = if declaration.empty_bases { "__declspec(empty_bases) " } else { "" };
    format!("{}{packed}{empty_bases}", aligned(analysis.record(id), declaration.align))
}

fn keyword(access: Access) -> &'static str {
    match access {
        Access::Public => "public",
        Access::Protected => "protected",
        Access::Private => "private",
    }
}

fn default_access(record: &Record) -> Access {
    if record.kind == RecordKind::Class { Access::Private } else { Access::Public }
}

fn bases(analysis: &Analysis, id: RecordId, order: &Order) -> String {
    let record = analysis.record(id);
    let spelled = |base: usize| {
        let access =
            Some(record.bases[base].access).filter(|&access| access != default_access(record));
        let virtuality = record.declaration.bases[base].is_virtual.then_some("virtual");
        let name = analysis.verified.program.base_name(id, base);
        access.map(keyword).into_iter().chain(virtuality).chain([name]).join(" ")
    };
    let order = order.bases.clone().unwrap_or_else(|| (0..record.bases.len()).collect());
    let list: Vec<String> = order.into_iter().map(spelled).collect();
    if list.is_empty() { String::new() } else { format!(" : {}", list.join(", ")) }
}

fn body(analysis: &Analysis, id: RecordId, members: &[usize]) -> Vec<Line> {
    let record = analysis.record(id);
    let (mut lines, mut access) = (Vec::new(), default_access(record));
    for &position in members {
        let member = &record.members[position];
        let has_labels = record.language() == Language::Cpp && record.naming != Naming::Inline;
        if has_labels && member.access != access {
            access = member.access;
            lines.push((format!("{}:", keyword(access)), None));
        }
        let own = member_lines(analysis, id, position).into_iter();
        lines.extend(own.map(|line| (format!("{INDENT}{line}"), Some(position))));
    }
    lines
}

fn member_lines(analysis: &Analysis, id: RecordId, position: usize) -> Vec<String> {
    let (record, declaration) = (analysis.record(id), analysis.verified.declaration(id));
    let member = &record.members[position];
    let Some(field) = declaration.field_of(position).map(|at| &declaration.fields[at]) else {
        return Vec::new();
    };
    let text = declare(record, position);
    let overlap = analysis.verified.target.overlap_attribute(field.no_unique_address);
    let packed = if field.is_packed { " __attribute__((packed))" } else { "" };
    let before = format!("{overlap}{}", aligned(record, field.align));
    let unnamed =
        field.ty.element.record().filter(|&inner| analysis.record(inner).naming != Naming::Named);
    match (record.language(), unnamed) {
        (Language::Rust, _) => vec![format!("{text},")],
        (Language::Go, _) => vec![text],
        (_, None) => vec![format!("{before}{text}{packed};")],
        (_, Some(inner)) => {
            let keyword = analysis.record(inner).kind.keyword();
            let opening = format!("{before}{keyword} {}{{", attributes(analysis, inner));
            let declarator = member.ty.spelling().declarator(&member.name);
            let closing = format!("}}{declarator}{packed}").trim_end().to_owned() + ";";
            let members: Vec<usize> = (0..analysis.record(inner).members.len()).collect();
            let inside = body(analysis, inner, &members).into_iter().map(|(line, _)| line);
            [opening].into_iter().chain(inside).chain([closing]).collect()
        }
    }
}
