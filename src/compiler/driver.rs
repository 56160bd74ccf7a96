//! A compiler that the user named, and the arguments that make it describe every type.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::process::run;
use crate::model::Language;

/// Lines of a compiler's complaint that are passed on.
const MESSAGE_LINES: usize = 30;

#[derive(Debug, thiserror::Error)]
pub enum CompilerError {
    #[error("the compiler command `{0}` is empty or has an unclosed quote")]
    Malformed(String),
    #[error("the compiler `{0}` cannot be started: {1}")]
    Missing(String, std::io::Error),
    #[error("the compiler `{0}` failed:\n{1}")]
    Failed(String, String),
}

#[derive(Clone, Debug)]
pub struct Compiler {
    /// As the user typed it.
    pub command: String,
    program: PathBuf,
    pub flags: Vec<String>,
    /// It takes flags as `cl.exe` does.
    pub is_cl: bool,
    pub is_clang: bool,
}

/// One compilation.
pub struct Job<'a> {
    pub source: &'a Path,
    pub language: Language,
    pub object: &'a Path,
    /// These come before the user's own flags, which therefore win.
    pub flags: &'a [String],
    pub folder: Option<&'a Path>,
}

impl Compiler {
    pub fn new(command: &str) -> Result<Self, CompilerError> {
        // On Windows a backslash separates folders, and escapes nothing.
        let escaped = if cfg!(windows) { command.replace('\\', "/") } else { command.to_owned() };
        let mut words = shell_words::split(&escaped).unwrap_or_default().into_iter();
        let mut program = PathBuf::from(
            words.next().ok_or_else(|| CompilerError::Malformed(command.to_owned()))?,
        );
        if program.components().count() > 1 {
            program = std::path::absolute(&program).unwrap_or(program);
        }
        let flags: Vec<String> = words.collect();
        let name = program.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
        let is_cl =
            name == "cl" || command.contains("clang-cl") || command.contains("--driver-mode=cl");
        let mut compiler =
            Self { command: command.to_owned(), program, flags, is_cl, is_clang: false };
        let version =
            run(Command::new(&compiler.program).args(&compiler.flags).arg("--version"), None);
        let version = version.map_err(|error| CompilerError::Missing(command.to_owned(), error))?;
        compiler.is_clang = String::from_utf8_lossy(&version.stdout).contains("clang");
        Ok(compiler)
    }

    /// Whether the command itself asks for one language.
    pub fn language(&self) -> Option<Language> {
        let names_a_standard = |flag: &&String| {
            ["-std=", "/std:", "-std:", "-x"].iter().any(|start| flag.starts_with(start))
        };
        let position = self.flags.iter().rposition(|flag| names_a_standard(&flag))?;
        let value = self.flags.get(position + usize::from(self.flags[position] == "-x"))?;
        Some(if value.contains("++") { Language::Cpp } else { Language::C })
    }

    pub fn compile(&self, job: &Job) -> Result<(), CompilerError> {
        let mut command = Command::new(&self.program);
        // A launcher such as ccache takes the real compiler as its first argument.
        let (launched, flags) = self.flags.split_at(
            self.flags
                .iter()
                .take_while(|word| !(word.starts_with('-') || self.is_cl && word.starts_with('/')))
                .count(),
        );
        command.args(launched).args(job.flags).args(flags).args(self.arguments(job));
        // A compiler that is stopped leaves its temporary files, so they go beside the object.
        command.envs(job.object.parent().map(|scratch| ("TMPDIR", scratch)));
        if let Some(folder) = job.folder {
            command.current_dir(folder);
        }
        let output = run(&mut command, None)
            .map_err(|error| CompilerError::Missing(self.command.clone(), error))?;
        if output.status.success() && job.object.is_file() {
            return Ok(());
        }
        let said = String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned();
        let lines: Vec<&str> = said.lines().take(MESSAGE_LINES).collect();
        let message = if lines.is_empty() {
            format!("it wrote no object file ({})", output.status)
        } else {
            lines.join("\n")
        };
        Err(CompilerError::Failed(self.command.clone(), message))
    }

    /// Asks for an object that describes every type, used or not.
    fn arguments(&self, job: &Job) -> Vec<OsString> {
        let is_cpp = job.language == Language::Cpp;
        // An absolute path cannot be taken for a flag or a response file.
        let absolute = |path: &Path| {
            std::path::absolute(path).unwrap_or_else(|_| path.to_owned()).into_os_string()
        };
        let glued = |flag: &str, path| {
            [OsString::from(flag), absolute(path)].into_iter().collect::<OsString>()
        };
        let words = |text: &str| text.split_whitespace().map(OsString::from).collect::<Vec<_>>();
        if self.is_cl {
            let keep = if self.is_clang {
                "/clang:-fno-eliminate-unused-debug-types /clang:-fstandalone-debug"
            } else {
                ""
            };
            let files = vec![
                glued("/Fo", job.object),
                glued(if is_cpp { "/Tp" } else { "/Tc" }, job.source),
            ];
            return [words("/nologo /c /Z7 /w"), words(keep), files].concat();
        }
        let keep = match (self.is_clang, is_cpp) {
            (true, _) => "-fstandalone-debug",
            (false, true) => "-femit-class-debug-always",
            (false, false) => "",
        };
        let common = words("-c -g -w -fno-lto -fno-eliminate-unused-debug-types");
        let language = words(if is_cpp { "-x c++" } else { "-x c" });
        [
            common,
            words(keep),
            language,
            vec![absolute(job.source), "-o".into(), absolute(job.object)],
        ]
        .concat()
    }
}
