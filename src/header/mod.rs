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

use body::layout_of;
use catalogue::Catalogue;
pub use pass::Refusal;
use pass::{Level, Pass};

use crate::model::{Language, Naming, TypeId};
use crate::verify::Verified;

/// Each pass learns something, and real types settle in fewer than ten.
const PASSES: usize = 100;

pub struct Header {
    pub text: String,
    pub is_cpp: bool,
    /// Types that stand under another name than their own.
    pub renamed: usize,
}

/// The header for those of `roots` that can be declared, if any can, and why the others cannot.
pub fn declare(verified: &Verified, roots: &[TypeId]) -> (Option<Header>, Vec<(String, Refusal)>) {
    let (mut roots, mut refused) = (roots.to_vec(), Vec::new());
    // A type with no name is written where it is used, unless only such types are asked for.
    let is_named = |root: &TypeId| match *root {
        TypeId::Record(id) => verified.program[id].naming == Naming::Named,
        _ => true,
    };
    if roots.iter().any(is_named) {
        roots.retain(is_named);
    }
    let mut refuse = |root, refusal| {
        refused.push((catalogue::describe(&verified.program, root).0.to_owned(), refusal));
    };
    roots.retain(|&root| match root {
        TypeId::Record(id) => layout_of(verified, id).map_err(|why| refuse(root, why)).is_ok(),
        _ => true,
    });
    let mut catalogue = Catalogue::new(&verified.program);
    for _ in 0..PASSES {
        catalogue.has_changed = false;
        let (mut pass, mut checks) = (Pass::new(verified, &mut catalogue), Vec::new());
        let before = roots.len();
        roots.retain(|&root| {
            let check = write_root(&mut pass, root).map_err(|why| refuse(root, why));
            check.map(|check| checks.push(check)).is_ok()
        });
        let text = pass.finish() + &checks.concat();
        if roots.is_empty() {
            return (None, refused);
        }
        if !catalogue.has_changed && roots.len() == before {
            let language = if catalogue.is_cpp { "C++20, with data members only" } else { "C" };
            let target = verified.target.name;
            let text = format!("/* From padscan, for {target}: {language}. */\n\n{text}");
            let header = Header { text, is_cpp: catalogue.is_cpp, renamed: catalogue.renamed() };
            return (Some(header), refused);
        }
    }
    roots.into_iter().for_each(|root| refuse(root, Refusal::Tangled));
    (None, refused)
}

/// Writes a type that was asked for, and gives the assertion that checks its size.
fn write_root(pass: &mut Pass, root: TypeId) -> Result<String, Refusal> {
    let name = pass.need(root, Level::Complete)?;
    let TypeId::Record(id) = root else { return Ok(String::new()) };
    let size = pass.verified.size(id);
    let test = format!("(sizeof({name}) == {size}, \"the size in the binary\");");
    Ok(match (pass.catalogue.is_cpp, pass.verified.program[id].language()) {
        (true, _) => format!("static_assert{test}\n"),
        (false, Language::Cpp) => format!("#ifdef __cplusplus\nstatic_assert{test}\n#endif\n"),
        (false, _) => format!("#ifndef __cplusplus\n_Static_assert{test}\n#endif\n"),
    })
}
