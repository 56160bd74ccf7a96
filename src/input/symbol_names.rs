//! Turns the symbol of a variable into the name that the source gives it.

use msvc_demangler::DemangleFlags;

/// Demangles the symbol, and takes off what a compiler appends to keep two statics apart. A symbol
/// that cannot be demangled is left as it is.
pub fn readable_symbol(symbol: &str) -> String {
    if let Ok(rust) = rustc_demangle::try_demangle(symbol) {
        return format!("{rust:#}");
    }
    let symbol = without_serial_number(symbol);
    let demangled = if symbol.starts_with("_Z") {
        itanium(symbol)
    } else if symbol.starts_with("??_C@") {
        Some("(string literal)".to_owned())
    } else if symbol.starts_with('?') {
        msvc_demangler::demangle(symbol, DemangleFlags::NAME_ONLY).ok()
    } else {
        None
    };
    demangled.unwrap_or_else(|| symbol.to_owned())
}

fn itanium(symbol: &str) -> Option<String> {
    let options = cpp_demangle::DemangleOptions::new().no_params().no_return_type();
    let name = cpp_demangle::Symbol::new(symbol).ok()?.demangle_with_options(&options).ok()?;
    // The demangler writes `{vtable(Shape)}`.
    let special = name.strip_prefix('{').and_then(|rest| rest.strip_suffix(")}")?.split_once('('));
    Some(
        special.map_or_else(
            || without_parameters(&name),
            |(kind, class)| format!("{kind} for {class}"),
        ),
    )
}

/// `next::calls` for `next(int) const::calls`, the static of a function.
fn without_parameters(name: &str) -> String {
    let Some((function, own)) = name.rsplit_once("::") else { return name.to_owned() };
    let (function, mut depth) = (function.trim_end_matches(" const"), 0);
    let opening = function.rfind(|symbol| {
        depth += i32::from(symbol == ')') - i32::from(symbol == '(');
        depth == 0
    });
    match opening {
        Some(at) if function.ends_with(')') && !function.ends_with("(anonymous namespace)") => {
            format!("{}::{own}", &function[..at])
        }
        _ => name.to_owned(),
    }
}

/// `count` for `count.2`, and for the `count.lto_priv.0` and `count.llvm.123` of a link-time build.
fn without_serial_number(symbol: &str) -> &str {
    match symbol.rsplit_once('.') {
        Some((name, number)) if !name.is_empty() && number.parse::<u64>().is_ok() => {
            name.trim_end_matches(".lto_priv").trim_end_matches(".llvm")
        }
        _ => symbol,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_compilers_symbols_become_source_names() {
        for (symbol, name) in [
            ("count.2", "count"),
            ("count.lto_priv.0", "count"),
            ("_ZL5table", "table"),
            ("_ZZN3app4nextEiE5calls", "app::next::calls"),
            ("_ZTVN4shop5CrateE", "vtable for shop::Crate"),
            ("_ZN3app4POOL17h0123456789abcdefE", "app::POOL"),
            ("?ring@app@@3PAUSlot@@A", "app::ring"),
            ("_Z_damaged", "_Z_damaged"),
        ] {
            assert_eq!(super::readable_symbol(symbol), name);
        }
    }
}
