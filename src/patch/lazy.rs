//! The C++ class that keeps a member behind a pointer. It goes into the class that has the member, so
//! the patch needs no new file and no `#include`.

use super::text::{Body, Edit, trivia};

pub const NAME: &str = "Lazy";

/// What the uses of a member need of the class. It gets only the methods that are used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    FromValue,
    Get,
    Existing,
    Edit,
    Clear,
}

impl Method {
    /// What is written after the member's name.
    pub fn call(self) -> Option<&'static str> {
        match self {
            Self::Get => Some(".get()"),
            Self::Existing => Some(".existing()"),
            Self::Edit => Some(".edit()"),
            Self::FromValue | Self::Clear => None,
        }
    }
}

/// Each line with the methods that need it, or none if all do. A tab stands for one level of indentation.
const LINES: [(&[Method], &str); 29] = [
    (&[], "// A value that is nearly always empty, and so is allocated on the first write."),
    (&[], "template <typename Value>"),
    (&[], "struct Lazy {"),
    (&[], "\tLazy() noexcept : value(nullptr) {}"),
    (&[Method::FromValue], "\texplicit Lazy(Value given)"),
    (
        &[Method::FromValue],
        "\t\t: value(given == Value() ? nullptr : new Value(static_cast<Value&&>(given))) {}",
    ),
    (&[], "\tLazy(const Lazy& other) : value(other.value ? new Value(*other.value) : nullptr) {}"),
    (&[], "\tLazy(Lazy&& other) noexcept : value(other.value) { other.value = nullptr; }"),
    (&[], "\tLazy& operator=(Lazy other) noexcept {"),
    (&[], "\t\tValue* old = value;"),
    (&[], "\t\tvalue = other.value;"),
    (&[], "\t\tother.value = old;"),
    (&[], "\t\treturn *this;"),
    (&[], "\t}"),
    (&[], "\t~Lazy() { delete value; }"),
    (&[], ""),
    (&[Method::Get], "\tconst Value& get() const { return value ? *value : none(); }"),
    (&[Method::Existing], "\t// For changes that add no element."),
    (&[Method::Existing], "\tValue& existing() { return value ? *value : none(); }"),
    (&[Method::Edit], "\tValue& edit() { return *(value ? value : value = new Value()); }"),
    (&[Method::Clear], "\tvoid clear() { if (value) value->clear(); }"),
    (&[], ""),
    (&[], "private:"),
    (&[Method::Get, Method::Existing], "\tstatic Value& none() {"),
    (&[Method::Get, Method::Existing], "\t\tstatic Value* const empty = new Value();"),
    (&[Method::Get, Method::Existing], "\t\treturn *empty;"),
    (&[Method::Get, Method::Existing], "\t}"),
    (&[], "\tValue* value;"),
    (&[], "};"),
];

/// Adds the class at the start of `body`, indented as the members are.
pub fn definition(body: &Body, text: &[u8], methods: &[Method]) -> Edit {
    let outer = trivia::indentation(text, body.close);
    let inner = body
        .statements
        .first()
        .map(|first| trivia::indentation(text, first.code.start))
        .unwrap_or_default();
    let step = inner.strip_prefix(&outer).filter(|step| !step.is_empty()).unwrap_or("    ");
    let newline = trivia::newline(text, body.head.end);
    let is_needed = |(users, _): &&(&[Method], &str)| {
        users.is_empty() || users.iter().any(|user| methods.contains(user))
    };
    let line = |&(_, line): &(_, &str)| match line {
        "" => newline.to_owned(),
        _ => format!("{newline}{outer}{step}{}", line.replace('\t', step)),
    };
    let lines: String = LINES.iter().filter(is_needed).map(line).collect();
    // A comment after the opening brace stays on its line.
    let line_end = trivia::line_end(text, body.head.end);
    let at = if line_end <= body.close
        && trivia::comments(text, body.head.end..line_end).1 == line_end
    {
        line_end
    } else {
        body.head.end
    };
    Edit::insert(body.file, at, lines + newline)
}
