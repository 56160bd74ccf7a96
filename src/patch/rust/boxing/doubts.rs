//! What makes a box unproven: a use that rustc did not check, or one that can tell the difference.

use super::code::{Code, function_of};
use super::probe::Probe;
use super::slots::{Kind, Slot};
use super::{patterns, repair};
use crate::patch::rust::declaration::{attributes, derives};
use crate::patch::rust::field_order::{is_macro_attribute, last_name};
use crate::patch::study::Doubt;
use crate::patch::text::Node;

/// The derives that treat a box as they treat what it holds.
const BLIND_TO_BOXES: &str =
    "Clone Copy Debug Default PartialEq Eq PartialOrd Ord Hash Serialize Deserialize";

pub fn of<'a>(code: &Code<'a>, probe: &Probe<'a>, slot: &Slot<'a>) -> Vec<Doubt> {
    if slot.kind == Kind::Await {
        return Vec::new();
    }
    let (mut doubts, item, name) = (Vec::new(), slot.item(), slot.name());
    let mut doubt = |node: Node, reason: &str| {
        doubts.push(Doubt { place: node.place(), reason: reason.to_owned() });
    };
    let inner = slot.declaration.descendants().filter(|own| own.is("attribute_item"));
    for attribute in [item, slot.declaration].into_iter().flat_map(attributes).chain(inner) {
        match attribute.words().next() {
            Some("repr") => doubt(attribute, "its `repr` says that the layout matters"),
            Some("serde" | "default") => {}
            _ if is_macro_attribute(attribute) => {
                doubt(attribute, "a macro reads this declaration")
            }
            _ => {}
        }
    }
    for derive in derives(item) {
        if !BLIND_TO_BOXES.split(' ').any(|known| known == derive.text()) {
            doubt(derive, &format!("the derive `{}` may treat a box differently", derive.text()));
        }
    }
    for word in probe.unreported(code, slot) {
        if !ignores_the_fields(word) {
            let reason = format!("this may use `{name}`, and the build printed no warning for it");
            doubt(word, &reason);
        }
    }
    let mentions = code.words(item.field_text("name")).chain(probe.uses(code, slot));
    let mut users: Vec<Node> = mentions.map(user_of).collect();
    users.dedup();
    for block in users.into_iter().filter_map(|user| user.tokens().find(|own| own.is("unsafe"))) {
        doubt(block, "unsafe code handles the type");
    }
    if code.items.may_run_code_when_dropped(slot.payload) {
        for pattern in repair::changed_patterns(code, probe, slot) {
            if patterns::may_drop_sooner(&pattern) {
                doubt(pattern.parts[0], "with a box, a part of the value may be dropped sooner");
            }
        }
    }
    doubts
}

/// The function that holds a mention, or the whole `impl` if it is the type that is implemented.
fn user_of(mention: Node<'_>) -> Node<'_> {
    let item = function_of(mention);
    let is_own = item.field("type").map(last_name) == Some(mention.text());
    if item.is("impl_item") && !is_own { mention } else { item }
}

/// Whether a variant's name is followed by `(..)`, `(_)` or `{ .. }`.
fn ignores_the_fields(word: Node) -> bool {
    let rest = word.tree.root().tokens().skip_while(|&token| token != word).skip(1);
    let next: String = rest.take(3).map(Node::text).collect();
    ["(..)", "(_)", "{..}"].contains(&next.as_str())
}
