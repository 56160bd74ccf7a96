//! Neither a short cut nor the number of threads changes an answer.

use rayon::prelude::*;

use crate::support::*;

const FOLDERS: [&str; 4] =
    ["testbins/prebuilt", "testbins/lookup", "testbins/advice/prebuilt", "testbins/dwarf"];

fn binaries(folder: &Folder) -> Vec<String> {
    let entries = std::fs::read_dir(folder.path(".")).unwrap();
    let mut names: Vec<String> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names
        .retain(|name| [".so", ".o", ".dll", ".obj", ".btf"].iter().any(|end| name.ends_with(end)));
    // It has no type that can be read.
    names.retain(|name| name != "classes-gnustep.o");
    assert!(names.len() > 15, "{names:?}");
    names
}

#[test]
fn show_says_of_every_type_what_the_audit_does() {
    let folder = Folder::with(&FOLDERS);
    binaries(&folder).par_iter().for_each(|file| {
        let audit = folder.json(&format!("{file} --all"));
        let names = each(&audit["types"], "name");
        let show = format!("show {file} --all --format json -- {}", shell_words::join(names));
        let shown = folder.padscan(&show).exits(0).json();
        for entry in list(&audit["types"]) {
            assert!(list(&shown["types"]).contains(entry), "{file}: {}", entry["name"]);
        }
    });
}

#[test]
fn the_number_of_threads_changes_no_byte() {
    let folder = Folder::with(&FOLDERS);
    binaries(&folder).par_iter().for_each(|file| {
        for format in ["text", "json", "html"] {
            let [one, two, many] = [1, 2, 16].map(|jobs| {
                folder
                    .padscan(&format!("{file} --all --format {format} --jobs {jobs}"))
                    .exits(0)
                    .out
            });
            assert!(one == two && one == many, "{file} as {format}");
        }
    });
}
