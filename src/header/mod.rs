//! Writes types out as a C or C++ header that compiles to the same layouts.
//!
//! A pass writes each type after all that it needs. What a pass learns too late, such as a type
//! nested in a class that is already written, goes into the `catalogue`, and the pass runs again.
//! Where C++ cannot declare a type under its own name in any order, the type gets a flat one.

mod body;
mod catalogue;
mod order;
mod pass;
mod spelling;

use catalogue::{Catalogue, Key};
pub use pass::Refusal;
use pass::{Level, Pass};

use crate::model::{Language, Program, TypeId};
use crate::verify::Verified;

/// Each pass learns something, and real types settle in fewer than ten.
const PASSES: usize = 100;

pub struct Header {
    pub text: String,
    pub is_cpp: bool,
    /// Types that stand under another name than their own.
    pub renamed: usize,
}

pub fn name_of(program: &Program, id: TypeId) -> &str {
    catalogue::describe(program, id).0
}

pub fn declare(verified: &Verified, roots: &[TypeId]) -> Result<Header, Refusal> {
    let mut catalogue = Catalogue::new(&verified.program);
    for _ in 0..PASSES {
        catalogue.has_changed = false;
        let mut pass = Pass::new(verified, &mut catalogue);
        let mut checks = Vec::new();
        for &root in roots {
            let item = pass.catalogue.item(Key::Known(root));
            pass.ensure(item, Level::Complete)?;
            if let TypeId::Record(id) = root {
                checks.push((pass.reference(item, true)?, id));
            }
        }
        let mut text = pass.finish();
        if catalogue.has_changed {
            continue;
        }
        for (name, id) in checks {
            let test =
                format!("(sizeof({name}) == {}, \"the size in the binary\");", verified.size(id));
            text += &match (catalogue.is_cpp, verified.program[id].language()) {
                (true, _) => format!("static_assert{test}\n"),
                (false, Language::Cpp) => {
                    format!("#ifdef __cplusplus\nstatic_assert{test}\n#endif\n")
                }
                (false, _) => format!("#ifndef __cplusplus\n_Static_assert{test}\n#endif\n"),
            };
        }
        let language = if catalogue.is_cpp { "C++20, with data members only" } else { "C" };
        let text =
            format!("/* From padscan, for {}: {language}. */\n\n{text}", verified.target.name);
        return Ok(Header { text, is_cpp: catalogue.is_cpp, renamed: catalogue.renamed() });
    }
    Err(Refusal::Tangled)
}
