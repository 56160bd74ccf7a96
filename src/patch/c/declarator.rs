//! The shapes of declarations and names in the C and C++ grammars.

use crate::patch::text::Node;

pub const CLASS_KINDS: [&str; 3] = ["struct_specifier", "class_specifier", "union_specifier"];
pub const FUNCTION_KINDS: [&str; 2] = ["function_definition", "lambda_expression"];

/// One name that a statement declares.
#[derive(Clone, Copy)]
pub struct Declared<'a> {
    /// It holds the type that the declarator builds on.
    pub statement: Node<'a>,
    pub declarator: Node<'a>,
}

impl<'a> Declared<'a> {
    pub fn all_in(statement: Node<'a>) -> impl Iterator<Item = Self> {
        statement.fields("declarator").map(move |declarator| Self { statement, declarator })
    }

    /// The declarator's layers, from the outermost to the name.
    pub fn layers(self) -> impl Iterator<Item = Node<'a>> {
        layers(self.declarator)
    }

    pub fn name(self) -> Node<'a> {
        self.layers().last().unwrap_or(self.declarator)
    }

    /// The layer next to the name, which says what the name itself is.
    fn innermost(self) -> Option<Node<'a>> {
        let transparent = ["parenthesized_declarator", "attributed_declarator", "init_declarator"];
        self.layers()
            .filter(|layer| layer.kind().ends_with("_declarator") && !layer.is_any(&transparent))
            .last()
    }

    pub fn as_function(self) -> Option<Node<'a>> {
        self.innermost().filter(|layer| layer.is("function_declarator"))
    }

    pub fn is_reference(self) -> bool {
        self.innermost().is_some_and(|layer| layer.is("reference_declarator"))
    }

    pub fn is_indirect(self) -> bool {
        self.layers().any(|layer| layer.is_any(&["pointer_declarator", "reference_declarator"]))
    }

    pub fn has_specifier(self, word: &str) -> bool {
        self.statement.parts().any(|part| part.role().is_empty() && part.text() == word)
    }

    /// What follows it in its statement, before the next name.
    pub fn suffixes(self) -> impl Iterator<Item = Node<'a>> {
        let later = std::iter::successors(self.declarator.next_part(), |part| part.next_part());
        later.take_while(|part| !part.is_any(&[",", ";"]))
    }

    /// The initialiser, the default argument, or the member's default value.
    pub fn value(self) -> Option<Node<'a>> {
        let default = || self.suffixes().find(|part| part.role() == "default_value");
        self.declarator.field("value").or_else(default)
    }
}

pub fn layers(declarator: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    std::iter::successors(Some(declarator), |layer| match layer.kind() {
        "structured_binding_declarator" => None,
        "reference_declarator"
        | "parenthesized_declarator"
        | "attributed_declarator"
        | "abstract_reference_declarator"
        | "abstract_parenthesized_declarator" => layer
            .children()
            .find(|child| !child.is_any(&["ms_call_modifier", "attribute_declaration"])),
        _ => layer.field("declarator"),
    })
}

/// `a::b<int>::c` as `a`, `b`, `c`.
pub fn path(name: Node<'_>) -> Vec<&str> {
    match name.kind() {
        "qualified_identifier" => ["scope", "name"]
            .into_iter()
            .filter_map(|role| name.field(role))
            .flat_map(path)
            .collect(),
        "template_type" | "template_function" | "template_method" => vec![name.field_text("name")],
        "nested_namespace_specifier" => name.words().collect(),
        _ => vec![name.text()],
    }
}

pub fn last_name(name: Node<'_>) -> &str {
    path(name).pop().unwrap_or_default()
}

/// The type arguments at the end of a name.
pub fn template_arguments(name: Node<'_>) -> Vec<Node<'_>> {
    let last = std::iter::successors(Some(name), |part| part.field("name"));
    last.filter_map(|part| part.field("arguments"))
        .last()
        .iter()
        .flat_map(|list| list.children())
        .collect()
}

/// The names of the namespaces and classes in whose scope `node` stands, outermost first.
pub fn scopes(node: Node<'_>) -> Vec<&str> {
    let mut scopes = Vec::new();
    for outer in node.ancestors() {
        let mut names = Vec::new();
        if outer.is("namespace_definition") || outer.is_any(&CLASS_KINDS) {
            names.extend(
                outer.field("name").filter(|name| !name.contains(node)).into_iter().flat_map(path),
            );
        } else if outer.is("function_definition") {
            names.extend(Declared::all_in(outer).flat_map(|function| path(function.name())));
            names.pop();
        }
        scopes.splice(0..0, names);
    }
    scopes
}

pub fn without_parentheses(mut expression: Node<'_>) -> Node<'_> {
    while expression.is("parenthesized_expression")
        && let Some(inner) = expression.children().next()
    {
        expression = inner;
    }
    expression
}

/// The function's own name, without its scope, object or the prefix of a compiler's built-in.
pub fn callee(call: Node<'_>) -> &str {
    let Some(function) = call.field("function").map(without_parentheses) else { return "" };
    last_name(function.field("field").unwrap_or(function)).trim_start_matches("__builtin_")
}

pub fn arguments(call: Node<'_>) -> Vec<Node<'_>> {
    call.field("arguments").into_iter().flat_map(Node::children).collect()
}

/// The target type and the operand, for a cast in any of its spellings.
pub fn as_cast(node: Node<'_>) -> Option<(Node<'_>, Node<'_>)> {
    match node.kind() {
        "cast_expression" => node.field("type").zip(node.field("value")),
        "call_expression" if callee(node).ends_with("_cast") => {
            let target = *template_arguments(node.field("function")?).first()?;
            Some((target, *arguments(node).first()?))
        }
        _ => None,
    }
}

pub fn without_casts(expression: Node<'_>) -> Node<'_> {
    let mut expression = without_parentheses(expression);
    while let Some((_, operand)) = as_cast(expression) {
        expression = without_parentheses(operand);
    }
    expression
}

/// `expression` with all the parentheses and casts around it.
pub fn with_casts(mut expression: Node<'_>) -> Node<'_> {
    loop {
        let wraps = |outer: &Node| {
            outer.is("parenthesized_expression") && !outer.role().ends_with("condition")
                || as_cast(*outer).is_some_and(|(_, operand)| operand == expression)
        };
        match expression.ancestors().take(2).find(wraps) {
            Some(outer) if outer.is("call_expression") || expression.parent() == Some(outer) => {
                expression = outer;
            }
            _ => return expression,
        }
    }
}

pub fn operator(expression: Node<'_>) -> &str {
    expression.field_text("operator")
}

pub fn number(expression: Node) -> Option<u64> {
    let literal = without_parentheses(expression);
    let digits = literal.text().trim_end_matches(['u', 'U', 'l', 'L']);
    match digits.strip_prefix("0x") {
        Some(hexadecimal) => u64::from_str_radix(hexadecimal, 16).ok(),
        None if digits.len() > 1 && digits.starts_with('0') => u64::from_str_radix(digits, 8).ok(),
        None => digits.parse().ok(),
    }
}
