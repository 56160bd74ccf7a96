//! What a census saw of one type, in words.

use crate::phrases::{counted, memory, number, observed};
use crate::schema::{Live, LiveMember};

pub fn facts(live: &Live) -> String {
    let inferred = match live.inferred {
        0 => String::new(),
        count => format!(" ({} inferred)", number(count)),
    };
    format!("{}{inferred} in {}", counted(live.objects, "live object"), memory(live.bytes))
}

/// What a member was seen to hold. Empty if nothing is known.
pub fn seen(member: &LiveMember) -> String {
    let owned = (member.owned_bytes > 0).then(|| format!("owns {}", memory(member.owned_bytes)));
    let values = Some(observed(member)).filter(|values| !values.is_empty());
    let said = Vec::from_iter(values.into_iter().chain(owned)).join(", ");
    if said.is_empty() { said } else { format!("on the heap: {said}") }
}
