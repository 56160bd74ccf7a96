//! A scratch folder in which to build fixtures and run padscan.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

use serde_json::Value;

/// `.ci/qemu` names another program here: a script that starts an AArch64 build under qemu.
pub const PADSCAN: &str = match option_env!("PADSCAN_UNDER_TEST") {
    Some(program) => program,
    None => env!("CARGO_BIN_EXE_padscan"),
};

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn llvm_suffix() -> String {
    std::env::var("LLVM_SUFFIX").unwrap_or("-19".to_owned())
}

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With copies of the files in these folders of the project.
    pub fn with(folders: &[&str]) -> Self {
        let folder = Self::new();
        for entry in folders.iter().flat_map(|folder| project(folder).read_dir().unwrap()).flatten()
        {
            std::fs::copy(entry.path(), folder.path(entry.file_name())).unwrap();
        }
        folder
    }

    pub fn prebuilt() -> Self {
        Self::with(&["testbins/prebuilt", "testbins/src"])
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
        self
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).unwrap()
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path("")).env("XDG_CACHE_HOME", self.path("cache"));
        command.env("PADSCAN_CACHE_DIR", self.path("cache/types"));
        for name in ["CC", "CXX", "CLICOLOR_FORCE", "NO_COLOR", "DEBUGINFOD_CACHE_PATH"] {
            command.env_remove(name);
        }
        command.env_remove("CARGO_TARGET_DIR");
        command
    }

    /// Runs a script that must succeed. `$V` is the suffix of LLVM's tools.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        let mut command = self.command("bash");
        command.args(["-eo", "pipefail", "-c", script]);
        let output = command.env("V", llvm_suffix()).env("PADSCAN", PADSCAN).output().unwrap();
        Ran::new(script, output).exits(0).out
    }

    /// `arguments` are split as a shell splits them.
    pub fn padscan(&self, arguments: &str) -> Ran {
        let words = shell_words::split(&arguments.replace("$V", &llvm_suffix())).unwrap();
        Ran::new(arguments, self.command(PADSCAN).args(words).output().unwrap())
    }

    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        self.padscan(&format!("{arguments} --format json")).exits(0).json()
    }

    /// Every type, by its name and by each alias.
    #[track_caller]
    pub fn types(&self, arguments: &str) -> Types {
        let report = self.json(&format!("{arguments} --all"));
        let mut types = BTreeMap::new();
        for entry in list(&report["types"]) {
            let bits = entry["bits"].as_object().unwrap().values().map(number);
            assert_eq!(bits.sum::<u64>(), number(&entry["size"]) * 8, "{entry}");
            for name in list(&entry["aliases"]).iter().chain([&entry["name"]]) {
                types.insert(text(name).to_owned(), entry.clone());
            }
        }
        Types(types)
    }

    /// Builds `output` from `source` for a toolchain, as an optimised library with debug info.
    #[track_caller]
    pub fn build(&self, toolchain: &str, source: &str, flags: &str, output: &str) {
        let (language, standard) =
            if source.ends_with(".c") { ("c", "gnu17") } else { ("c++", "gnu++20") };
        let common = format!("-std={standard} -w -O2 -g {flags} -x {language} {source}");
        let gnu = |compiler: &str| format!("{compiler} -shared -fPIC {common} -o {output}");
        let msvc = |arch: &str| {
            format!(
                "clang$V --target={arch}-pc-windows-msvc -gcodeview -fno-rtti -c {common} -o t.obj
                 {LINK_DLL} t.obj /out:{output}"
            )
        };
        self.sh(&match toolchain {
            "rustc" => format!("rustc -g -O --crate-type=cdylib {flags} {source} -o {output}"),
            "gcc" => gnu("gcc"),
            "clang" => gnu("clang$V"),
            "arm" => gnu("arm-linux-gnueabihf-gcc"),
            "mingw" => gnu("x86_64-w64-mingw32-g++-win32"),
            "msvc64" => msvc("x86_64"),
            "msvc32" => msvc("i686"),
            arch => gnu(&format!("{arch}-linux-gnu-gcc")),
        });
    }
}

pub const LINK_DLL: &str =
    "lld-link$V /dll /noentry /nodefaultlib /debug /force:unresolved /safeseh:no /noimplib";

pub struct Types(pub BTreeMap<String, Value>);

impl std::ops::Index<&str> for Types {
    type Output = Value;

    #[track_caller]
    fn index(&self, name: &str) -> &Value {
        self.0.get(name).unwrap_or_else(|| panic!("no {name} among {:?}", self.0.keys()))
    }
}

#[derive(Debug)]
pub struct Ran {
    command: String,
    pub status: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Ran {
    pub fn new(command: &str, output: Output) -> Self {
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { command: command.to_owned(), status: output.status.code(), out, err }
    }

    #[track_caller]
    fn expect(self, holds: bool, wanted: impl std::fmt::Debug) -> Self {
        let Self { command, status, out, err } = &self;
        assert!(holds, "wanted {wanted:?} of `{command}`, which gave {status:?}\n{err}{out:.3000}");
        self
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        let holds = self.status == Some(status);
        self.expect(holds, status)
    }

    #[track_caller]
    pub fn prints(self, phrases: &[&str]) -> Self {
        let spaced = self.out.split_whitespace().collect::<Vec<_>>().join(" ");
        let missing = phrases.iter().find(|phrase| !spaced.contains(**phrase));
        self.expect(missing.is_none(), missing)
    }

    #[track_caller]
    pub fn warns(self, phrases: &[&str]) -> Self {
        let missing = phrases.iter().find(|phrase| !self.err.contains(**phrase));
        self.expect(missing.is_none(), missing)
    }

    /// Exit status 2, and these phrases in the message.
    #[track_caller]
    pub fn refuses(self, phrases: &[&str]) -> Self {
        self.exits(2).warns(phrases)
    }

    /// Checked against the published schema for its shape.
    #[track_caller]
    pub fn json(&self) -> Value {
        static SCHEMAS: LazyLock<[jsonschema::Validator; 2]> =
            LazyLock::new(|| ["docs/schema.json", "docs/changes.schema.json"].map(validator));
        let report: Value = serde_json::from_str(&self.out).unwrap();
        let schema = &SCHEMAS[usize::from(report.get("changes").is_some())];
        schema.validate(&report).unwrap_or_else(|error| panic!("{}: {error}", self.command));
        report
    }
}

pub fn validator(path: &str) -> jsonschema::Validator {
    let schema = std::fs::read(project(path)).unwrap_or_else(|error| panic!("{path}: {error}"));
    // SARIF's schema leaves one bracket in a pattern unescaped.
    let schema = String::from_utf8(schema).unwrap().replace("{2}]?$", "{2}$");
    jsonschema::validator_for(&serde_json::from_str(&schema).unwrap()).unwrap()
}

#[track_caller]
pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("wanted a list, and found {value}"))
}

/// A field that a report leaves out, or sets to null, when it has no value. A published schema must
/// have a field of this name, so that a misspelt name fails.
#[track_caller]
pub fn optional<'a>(owner: &'a Value, field: &str) -> Option<&'a Value> {
    static SCHEMAS: LazyLock<[String; 3]> = LazyLock::new(|| {
        ["docs/schema.json", "docs/changes.schema.json", "docs/fix.schema.json"]
            .map(|path| std::fs::read_to_string(project(path)).unwrap())
    });
    let property = format!("\"{field}\": {{");
    assert!(SCHEMAS.iter().any(|schema| schema.contains(&property)), "no schema has `{field}`");
    let fields = owner.as_object().unwrap_or_else(|| panic!("wanted an object, and found {owner}"));
    fields.get(field).filter(|value| !value.is_null())
}

/// A list that a report leaves out when it is empty.
#[track_caller]
pub fn optional_list<'a>(owner: &'a Value, field: &str) -> &'a [Value] {
    optional(owner, field).map_or(&[], list)
}

#[track_caller]
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

#[track_caller]
pub fn number(value: &Value) -> u64 {
    value.as_u64().unwrap()
}

/// One field of each item in a list.
#[track_caller]
pub fn each<'a>(items: &'a Value, field: &str) -> Vec<&'a str> {
    list(items).iter().map(|item| text(&item[field])).collect()
}

/// An outer part hides an inner one of the same name.
pub fn part<'a>(owner: &'a Value, name: &str) -> Option<&'a Value> {
    let parts = optional_list(owner, "parts");
    let own = parts.iter().find(|part| part["name"] == name);
    own.or_else(|| parts.iter().find_map(|outer| part(outer, name)))
}

/// Compares types with a `.truth` file, which the compiler wrote.
#[track_caller]
pub fn assert_true_to(truth: &str, types: &Types, label: &str) {
    assert!(!truth.is_empty());
    for line in truth.lines() {
        let [name, subject, value] = line.split(' ').collect::<Vec<_>>()[..] else { panic!() };
        let found = match subject {
            "size" | "align" => types[name][subject].as_u64(),
            member => part(&types[name], member).map(|found| number(&found["bit_offset"]) / 8),
        };
        assert_eq!(found, value.parse().ok(), "{label}: {line}");
    }
}

impl Folder {
    /// What `compiler` says of the types in shop.cpp.
    pub fn truth(&self, compiler: &str) -> String {
        self.sh(&format!(
            r#"{compiler} -O2 -w -fno-access-control -S truth.cpp -o - | sed -n 's/.*"TRUTH \(.*\)"/\1/p'"#
        ))
    }
}
