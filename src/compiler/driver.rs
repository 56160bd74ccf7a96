//! A compiler that the user named, and the arguments that make it describe every type.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::Duration;

use super::process::run;
use super::{flag, triple};
use crate::model::Language;

/// Lines of a compiler's complaint that are passed on.
const MESSAGE_LINES: usize = 30;
/// Seconds for one compilation, unless the variable gives others.
const COMPILE_SECONDS: u64 = 300;
const SECONDS_VARIABLE: &str = "PADSCAN_COMPILE_SECONDS";
/// Seconds in which a compiler must say what it is.
const PROBE_SECONDS: u64 = 20;

#[derive(Debug, thiserror::Error)]
pub enum CompilerError {
    #[error("the compiler command `{0}` is empty or has an unclosed quote")]
    Malformed(String),
    #[error("the compiler `{0}` cannot be started: {1}")]
    Missing(String, std::io::Error),
    #[error("the compiler `{0}` failed:\n{1}")]
    Failed(String, String),
    #[error("the compiler `{0}` did not finish in {1} s, and was stopped")]
    TimedOut(String, u64),
}

impl CompilerError {
    /// What to do about it, where a source file was being compiled.
    pub(super) fn fix(&self) -> String {
        match self {
            Self::Failed(..) => {
                "Give the flags that it needs with --cc 'COMMAND', or in a compile_commands.json."
                    .to_owned()
            }
            Self::TimedOut(..) => {
                format!("Try the command by hand. {SECONDS_VARIABLE} sets the time for a file.")
            }
            _ => "Install a compiler, or name one with --cc 'COMMAND'.".to_owned(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Compiler {
    /// As the user typed it.
    pub command: String,
    program: PathBuf,
    pub flags: Vec<String>,
    /// The compiler takes flags as `cl.exe` does.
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
        let compiler = Self::unprobed(command)?;
        let version = compiler.run(compiler.command_with(&[]).arg("--version"), PROBE_SECONDS)?;
        let is_clang = String::from_utf8_lossy(&version.stdout).contains("clang");
        Ok(Self { is_clang, ..compiler })
    }

    /// Returns the compiler that the user named, or else `$CC` or `$CXX`, or else the system's
    /// compiler.
    pub fn chosen(command: Option<&str>, language: Language) -> Result<Self, CompilerError> {
        let (variable, usual) =
            if language == Language::Cpp { ("CXX", "c++") } else { ("CC", "cc") };
        let in_variable = std::env::var(variable).ok().filter(|command| !command.trim().is_empty());
        let usual = if cfg!(windows) { "cl" } else { usual };
        Self::new(command.or(in_variable.as_deref()).unwrap_or(usual))
    }

    /// Judged by its words alone, without running it.
    pub fn unprobed(command: &str) -> Result<Self, CompilerError> {
        // On Windows a backslash separates folders, and escapes nothing.
        let escaped = if cfg!(windows) { command.replace('\\', "/") } else { command.to_owned() };
        let words = shell_words::split(&escaped).unwrap_or_default();
        let Some((first, flags)) = words.split_first() else {
            return Err(CompilerError::Malformed(command.to_owned()));
        };
        let mut program = PathBuf::from(first);
        if program.components().count() > 1 {
            program = std::path::absolute(&program).unwrap_or(program);
        }
        let compiler = &words[triple::program_position(&words)];
        Ok(Self {
            command: command.to_owned(),
            program,
            flags: flags.to_vec(),
            is_cl: triple::is_cl(compiler, flags) || command.contains("clang-cl"),
            is_clang: triple::stem(compiler).contains("clang"),
        })
    }

    /// Whether the command itself asks for one language.
    pub fn language(&self) -> Option<Language> {
        let names_a_standard = |flag: &String| {
            ["-std=", "/std:", "-std:", "-x"].iter().any(|start| flag.starts_with(start))
        };
        let position = self.flags.iter().rposition(names_a_standard)?;
        let value = self.flags.get(position + usize::from(self.flags[position] == "-x"))?;
        Some(if value.contains("++") { Language::Cpp } else { Language::C })
    }

    /// The program and its flags.
    pub fn words(&self) -> Vec<String> {
        [&[self.program.to_string_lossy().into_owned()], &self.flags[..]].concat()
    }

    /// The target that the command itself names.
    pub fn named_triple(&self) -> Option<String> {
        let words = self.words();
        let flags = flag::parse(&self.flags, Path::new(""), self.is_cl);
        triple::named_by(&words[triple::program_position(&words)], &flags)
    }

    /// The target for which it compiles unless it is told another.
    pub(super) fn default_triple(&self) -> Option<String> {
        if self.is_cl {
            // Visual Studio's prompt sets this, as it puts one target's `cl.exe` on the path.
            let arch = std::env::var("VSCMD_ARG_TGT_ARCH").unwrap_or_default();
            let in_folder = self.program.components().count() > 1;
            let path = if in_folder { self.program.clone() } else { Path::new(&arch).join("cl") };
            return Some(triple::of_cl(&path.to_string_lossy()));
        }
        let said = self.run(self.command_with(&[]).arg("-dumpmachine"), PROBE_SECONDS).ok()?;
        Some(String::from_utf8_lossy(&said.stdout).trim().to_owned())
    }

    /// The program, then `first`, then the user's own flags.
    pub fn command_with(&self, first: &[String]) -> Command {
        let is_flag = |word: &String| word.starts_with('-') || self.is_cl && word.starts_with('/');
        // A launcher such as ccache takes the real compiler as its first argument.
        let launched = self.flags.iter().position(is_flag).unwrap_or(self.flags.len());
        let (launched, flags) = self.flags.split_at(launched);
        let mut command = Command::new(&self.program);
        command.args(launched).args(first).args(flags);
        command
    }

    pub fn compile(&self, job: &Job) -> Result<(), CompilerError> {
        let mut command = self.command_with(job.flags);
        command.args(self.arguments(job));
        // A compiler that is stopped leaves its temporary files, so they go beside the object.
        command.envs(job.object.parent().map(|scratch| ("TMPDIR", scratch)));
        if let Some(folder) = job.folder {
            command.current_dir(folder);
        }
        let output = self.run(&mut command, u64::MAX)?;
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

    /// Waits for the time that a compilation may take, and at most `most_seconds`.
    fn run(&self, command: &mut Command, most_seconds: u64) -> Result<Output, CompilerError> {
        let given = std::env::var(SECONDS_VARIABLE).ok().and_then(|seconds| seconds.parse().ok());
        let seconds = most_seconds.min(given.unwrap_or(COMPILE_SECONDS));
        run(command, Some(Duration::from_secs(seconds))).map_err(|error| match error.kind() {
            ErrorKind::TimedOut => CompilerError::TimedOut(self.command.clone(), seconds),
            _ => CompilerError::Missing(self.command.clone(), error),
        })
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
        // avr-gcc's -g means stabs.
        let is_avr = self.named_triple().is_some_and(|triple| triple == "avr");
        let format = words(if is_avr { "-gdwarf-4" } else { "" });
        let language = words(if is_cpp { "-x c++" } else { "-x c" });
        [
            common,
            format,
            words(keep),
            language,
            vec![absolute(job.source), "-o".into(), absolute(job.object)],
        ]
        .concat()
    }
}
