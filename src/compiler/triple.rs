//! Reads the target for which a command compiles from its program's name and its flags.

use super::flag::Flag;
use crate::abi::Target;

/// Programs that run the compiler which follows them.
const LAUNCHERS: [&str; 7] = ["ccache", "sccache", "distcc", "icecc", "buildcache", "env", "xcrun"];

/// Cross compilers with no triple in their names.
const CROSS_COMPILERS: [(&str, &str); 14] = [
    ("emcc", "wasm32-unknown-emscripten"),
    ("em++", "wasm32-unknown-emscripten"),
    ("armcc", "arm-none-eabi"),
    ("armclang", "arm-none-eabi"),
    ("armcl", "arm-none-eabi"),
    ("tiarmclang", "arm-none-eabi"),
    ("iccarm", "arm-none-eabi"),
    ("iccavr", "avr"),
    ("icc430", "msp430"),
    ("cl430", "msp430"),
    ("cl2000", "c2000"),
    ("cl6x", "tic6x"),
    ("sdcc", "mcs51"),
    ("xc8-cc", "pic"),
];

/// What stands before `-gcc` or the like, where that is no target.
const WRAPPERS: [&str; 8] = ["musl", "afl", "hfuzz", "color", "llvm", "c89", "c99", "diet"];

/// The position of the compiler among a command's words.
pub fn program_position(words: &[impl AsRef<str>]) -> usize {
    let is_compiler = |word: &str| !LAUNCHERS.contains(&&*stem(word)) && !word.contains('=');
    words.iter().position(|word| is_compiler(word.as_ref())).unwrap_or(0)
}

/// A program's name on any system, in lower case and without `.exe`.
pub fn stem(program: &str) -> String {
    let name = program.rsplit(['/', '\\']).next().unwrap_or_default().to_lowercase();
    [".exe", ".bat", ".cmd"].iter().find_map(|end| name.strip_suffix(end)).unwrap_or(&name).into()
}

/// Whether the command takes flags as `cl.exe` does.
pub fn is_cl(program: &str, arguments: &[String]) -> bool {
    let name = stem(program);
    name == "cl"
        || name.starts_with("clang-cl")
        || arguments.iter().any(|argument| argument == "--driver-mode=cl")
}

/// None where the command compiles for whatever machine its compiler was built for.
pub fn named_by(program: &str, flags: &[Flag]) -> Option<String> {
    let in_flag = |flag: &Flag| match flag {
        Flag::Triple(triple) => Some(triple.clone()),
        _ => None,
    };
    let apple = |flag: &Flag| match flag {
        Flag::Arch(arch) => Some(format!("{arch}-apple-darwin")),
        _ => None,
    };
    let in_flags = flags.iter().rev().find_map(in_flag).or_else(|| flags.iter().find_map(apple));
    in_flags.or_else(|| in_program_name(program))
}

fn in_program_name(program: &str) -> Option<String> {
    let name = stem(program);
    if let Some((_, triple)) = CROSS_COMPILERS.iter().find(|(known, _)| *known == name) {
        return Some((*triple).to_owned());
    }
    let (driver, at) = ["-gcc", "-g++", "-clang", "-c++", "-cc"]
        .into_iter()
        .find_map(|driver| Some((driver, name.find(driver)?)))?;
    let prefix = &name[..at];
    // Any script may be called `something-cc`.
    let is_target = Target::from_triple(prefix).is_some()
        || prefix.contains('-')
        || (driver.starts_with("-g") && !WRAPPERS.contains(&prefix));
    (is_target && super::flag_lists::is_plain_value(prefix)).then(|| prefix.to_owned())
}

/// Visual Studio keeps one `cl.exe` for each target, in a folder of that name.
pub fn of_cl(program: &str) -> String {
    let folder = program.rsplit(['/', '\\']).nth(1).unwrap_or_default().to_lowercase();
    let arch = match &*folder {
        "x86" => "i686",
        "arm" => "thumbv7",
        "arm64" => "aarch64",
        _ => "x86_64",
    };
    format!("{arch}-pc-windows-msvc")
}

/// Whether two triples have one ABI.
pub fn agree(one: &str, other: &str) -> bool {
    let row = Target::from_triple(one);
    one == other || (row.is_some() && row == Target::from_triple(other))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cross_compiler_is_known_by_its_name() {
        for (program, triple) in [
            ("/opt/bin/arm-none-eabi-gcc", Some("arm-none-eabi")),
            ("x86_64-w64-mingw32-g++-posix", Some("x86_64-w64-mingw32")),
            (r"C:\ndk\aarch64-linux-android21-clang++.cmd", Some("aarch64-linux-android21")),
            ("avr-gcc", Some("avr")),
            ("xc32-gcc", Some("xc32")),
            ("em++", Some("wasm32-unknown-emscripten")),
            ("/usr/bin/gcc-12", None),
            ("clang-19", None),
            ("musl-gcc", None),
            ("./my-cc", None),
        ] {
            assert_eq!(named_by(program, &[]).as_deref(), triple, "{program}");
        }
    }
}
