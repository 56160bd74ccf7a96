//! `padscan heap`, on programs that print their own true counts.

mod allocators;
#[cfg(target_os = "linux")]
mod commands;
mod damaged;
mod hints;
mod recorded;
#[cfg(target_os = "linux")]
mod running;
mod savings;

use std::collections::BTreeMap;

use serde_json::Value;

use crate::support::*;

/// With the recorded program `name`, its core as `core`, and the programs' sources.
pub fn recorded(name: &str) -> Folder {
    let folder = Folder::with(&["testbins/heap/src"]);
    let read =
        |suffix| std::fs::read(project(&format!("testbins/heap/prebuilt/{name}{suffix}"))).unwrap();
    let unpacked = |suffix| zstd::decode_all(&*read(suffix)).unwrap();
    folder
        .write(name, unpacked(".zst"))
        .write("core", unpacked(".core.zst"))
        .write("truth.json", read(".json"));
    folder
}

/// A report, whose every live byte is known to be counted once.
struct Census(Value);

impl Census {
    #[track_caller]
    fn of(folder: &Folder, arguments: &str) -> Self {
        Self::checked(folder.json(&format!("heap {arguments}")))
    }

    #[track_caller]
    fn checked(report: Value) -> Self {
        let heap = &report["heap"];
        let sum = |field| list(&heap[field]).iter().map(|part| number(&part["bytes"])).sum::<u64>();
        assert_eq!(sum("memory"), number(&heap["resident_bytes"]));
        assert_eq!(
            number(&heap["typed_bytes"]) + sum("owners") + number(&heap["unreached_bytes"]),
            number(&heap["live_bytes"])
        );
        let untyped = list(&heap["untyped"])
            .iter()
            .map(|group| number(&group["size"]) * number(&group["blocks"]));
        assert_eq!(
            number(&heap["typed_bytes"]) + untyped.sum::<u64>(),
            number(&heap["live_bytes"])
        );
        // The objects that are cut from a pool lie inside it.
        let apart = list(&report["types"]).iter().filter(|entry| entry["name"] != "pool");
        let held: u64 = apart.map(|entry| number(&entry["live"]["bytes"])).sum();
        assert!(held <= number(&heap["live_bytes"]));
        Self(report)
    }

    fn entry(&self, name: &str) -> Option<&Value> {
        let is_it =
            |entry: &&Value| text(&entry["name"]).trim_start_matches("containers::") == name;
        list(&self.0["types"]).iter().find(is_it)
    }

    #[track_caller]
    fn live(&self, name: &str) -> &Value {
        &self.entry(name).unwrap_or_else(|| panic!("the census does not list `{name}`"))["live"]
    }

    /// A type with no live objects is not listed, and counts as zero.
    fn objects(&self, name: &str) -> u64 {
        self.entry(name).map_or(0, |entry| number(&entry["live"]["objects"]))
    }

    /// The types whose count is not the true one, each with the count that was found.
    fn misses(&self, truth: &str) -> BTreeMap<String, u64> {
        let truth: BTreeMap<String, u64> = serde_json::from_str(truth).unwrap();
        assert!(truth.len() > 10);
        let wrong = truth.into_iter().filter(|(name, count)| self.objects(name) != *count);
        wrong.map(|(name, _)| (name.clone(), self.objects(&name))).collect()
    }

    #[track_caller]
    fn assert_exact(&self, truth: &str) {
        assert_eq!(self.misses(truth), BTreeMap::new());
        assert_eq!(self.0["heap"]["conflicts"], serde_json::json!([]));
    }

    /// The bytes of a saving, or zero if it is not offered. For zero, the kind, the type and the
    /// member must still exist, so that a misspelt name fails.
    #[track_caller]
    fn saving(&self, kind: &str, type_name: &str, member: Option<&str>) -> u64 {
        let is_it = |saving: &&Value| {
            text(&saving["kind"]) == kind
                && optional(saving, "type").map(text) == Some(type_name)
                && optional(saving, "member").map(text) == member
        };
        if let Some(saving) = list(&self.0["heap"]["savings"]).iter().find(is_it) {
            return number(&saving["bytes"]);
        }
        let schema = std::fs::read_to_string(project("docs/schema.json")).unwrap();
        assert!(schema.contains(&format!("\"{kind}\"")), "no saving is of the kind `{kind}`");
        let entry = self.entry(type_name.trim_start_matches("containers::")).expect(type_name);
        assert!(member.is_none_or(|member| part(entry, member).is_some()), "no `{member:?}`");
        0
    }
}
