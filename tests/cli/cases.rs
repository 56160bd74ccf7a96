//! Builds each file in testbins/cases, and checks the values that its comments state.
//! testbins/README.md gives their format.

use rayon::prelude::*;
use serde_json::Value;

use crate::support::*;

fn bytes(bits: u64) -> String {
    if bits.is_multiple_of(8) {
        (bits / 8).to_string()
    } else {
        format!("{}.{}", bits / 8, bits % 8)
    }
}

fn observed(entry: &Value, subject: &str) -> Option<String> {
    let bits = |kind: &str| number(&entry["bits"][kind]);
    Some(match subject {
        "size=" => entry["size"].to_string(),
        "align=" => entry["align"].to_string(),
        "padding=" => {
            bytes(bits("own_padding") + bits("inherited_padding") + bits("nested_padding"))
        }
        "unknown=" => bytes(bits("unknown")),
        "reused=" => list(&entry["tail_reuse"]).len().to_string(),
        "verdict=" => text(&entry["verdict"]["status"]).to_owned(),
        "best=" => {
            optional(entry, "advice").map_or("none".to_owned(), |advice| advice["size"].to_string())
        }
        member => bytes(part(entry, member.strip_suffix('@')?)?["bit_offset"].as_u64()?),
    })
}

/// Returns how many claims it checked.
fn check(case: &str) -> usize {
    let folder = Folder::with(&["testbins/cases"]);
    let source = folder.text(case);
    let comments = source.lines().filter_map(|line| line.strip_prefix("// ")?.split_once(": "));
    let flags = comments.clone().find(|(key, _)| *key == "flags").map_or("", |(_, flags)| flags);
    let mut claims = std::collections::BTreeMap::<&str, Vec<_>>::new();
    for (toolchains, rest) in comments.filter(|(key, _)| *key != "flags") {
        for toolchain in toolchains.split(' ').filter(|_| rest.contains(" | ")) {
            claims.entry(toolchain).or_default().extend(rest.split_once(" | "));
        }
    }
    let mut checked = 0;
    for (toolchain, claims) in claims {
        for flags in flags.split('|') {
            folder.build(toolchain, case, flags, "case.dll");
            let types = folder.types("case.dll");
            for (name, claim) in claims
                .iter()
                .flat_map(|(name, claims)| claims.split(' ').map(|claim| (*name, claim)))
            {
                let (subject, wanted) = claim.split_at(claim.rfind(['=', '@']).unwrap() + 1);
                let found = observed(&types[name.trim()], subject).unwrap_or_default();
                assert!(
                    wanted.split('/').any(|allowed| allowed == found),
                    "{case} {toolchain} {flags}: {name}: wanted {claim}, got {found}"
                );
                checked += 1;
            }
        }
    }
    checked
}

#[test]
#[ignore = "needs compilers"]
fn every_case_has_its_stated_values() {
    let cases: Vec<_> = project("testbins/cases").read_dir().unwrap().flatten().collect();
    cases.par_iter().for_each(|case| {
        let name = case.file_name().into_string().unwrap();
        assert!(check(&name) > 0, "{name} states nothing");
    });
}
