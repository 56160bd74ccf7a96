//! One entry of a compile database, and its flags as the user's compiler must be given them.

use std::path::{Path, PathBuf};

use super::driver::Compiler;
use super::flag::{self, Flag};
use super::languages::languages;
use super::triple;
use super::words::{self, Quoting};
use crate::abi::Target;
use crate::input::Error;
use crate::model::{Language, paths};

/// As the database has it.
pub struct Recorded {
    pub database: PathBuf,
    pub directory: String,
    pub arguments: Vec<String>,
    pub command: String,
}

pub struct Unit {
    pub file: PathBuf,
    /// Where its command ran.
    pub folder: PathBuf,
    recorded: Recorded,
}

#[derive(Debug, Default)]
pub struct Flags {
    /// Each is one argument, and none depends on the folder in which the compiler runs.
    pub passed: Vec<String>,
    /// The flags that may affect a layout, but cannot be passed on.
    pub left_out: Vec<String>,
    /// The entry's own compiler, which is not run.
    pub program: String,
    /// The entry's target, where the user's compiler names another.
    pub overridden_target: Option<String>,
}

struct Parsed {
    program: String,
    is_cl: bool,
    flags: Vec<Flag>,
}

impl Unit {
    pub(super) fn new(file: PathBuf, folder: PathBuf, recorded: Recorded) -> Self {
        Self { file, folder, recorded }
    }

    /// A command that no database lists, and that runs in the current folder.
    pub fn of_words(file: &Path, arguments: Vec<String>) -> Self {
        let (directory, command) = (String::new(), String::new());
        let recorded = Recorded { database: file.to_owned(), directory, arguments, command };
        Self::new(file.to_owned(), std::env::current_dir().unwrap_or_default(), recorded)
    }

    /// The language in which its command compiles it.
    pub fn language(&self) -> Option<Language> {
        let by_name = languages(&self.file).first().copied();
        let Ok(Parsed { program, flags, .. }) = self.parse() else { return by_name };
        let by_flag = flags.iter().rev().find_map(|flag| match flag {
            Flag::Language(language) => Some(*language),
            _ => None,
        });
        by_flag.or(triple::stem(&program).contains("++").then_some(Language::Cpp)).or(by_name)
    }

    /// Fails where `compiler` would answer for another target than the entry's, unasked.
    pub fn flags_for(&self, compiler: &Compiler, language: Language) -> Result<Flags, Error> {
        let parsed = self.parse()?;
        let mut flags = Flags { program: parsed.program.clone(), ..Flags::default() };
        self.follow_target(&parsed, compiler, &mut flags)?;
        let named = compiler.named_triple();
        let keeps_machine = flags.overridden_target.is_none()
            && (named.is_none() || parsed.triple().is_some() || is_host(named.as_deref()));
        for flag in parsed.flags {
            match flag {
                Flag::Standard(name) if name.contains("++") != (language == Language::Cpp) => {}
                Flag::Machine(flag) if !keeps_machine => flags.left_out.push(flag),
                flag => flags.add(flag, compiler),
            }
        }
        if compiler.is_clang && !compiler.is_cl {
            // For some targets clang would look for an assembler to run, under `--sysroot` too.
            flags.passed.push("-fintegrated-as".to_owned());
        }
        Ok(flags)
    }

    fn parse(&self) -> Result<Parsed, Error> {
        let Recorded { database, directory, arguments, command } = &self.recorded;
        let first = command.trim_start_matches('"').split(' ').next().unwrap_or_default();
        let is_from_windows = has_drive(directory) || has_drive(first) || first.ends_with(".exe");
        let quoting = if is_from_windows { Quoting::Windows } else { Quoting::Posix };
        let words =
            if arguments.is_empty() { quoting.split(command) } else { Some(arguments.clone()) };
        let mut words = words.filter(|words| !words.is_empty()).ok_or_else(|| {
            let cause =
                format!("the command for {} is empty or has an unclosed quote", self.name());
            Error::new(database, cause, "Generate it again, or remove it.")
        })?;
        let arguments = words.split_off(triple::program_position(&words) + 1);
        let arguments = words::expand(arguments, &self.folder, quoting);
        let program = words.pop().unwrap_or_default();
        let is_cl = triple::is_cl(&program, &arguments);
        Ok(Parsed { flags: flag::parse(&arguments, &self.folder, is_cl), program, is_cl })
    }

    fn follow_target(
        &self,
        parsed: &Parsed,
        compiler: &Compiler,
        flags: &mut Flags,
    ) -> Result<(), Error> {
        let Some(wanted) = parsed.triple() else { return Ok(()) };
        match compiler.named_triple() {
            Some(named) if !triple::agree(&named, &wanted) => {
                flags.overridden_target = Some(wanted);
                return Ok(());
            }
            Some(_) => {}
            // For other targets, such as a GPU, clang runs tools that it finds under `--sysroot`.
            None if compiler.is_clang && Target::from_triple(&wanted).is_some() => {
                flags.passed.push(format!("--target={wanted}"));
            }
            None if !compiler.is_clang
                && compiler.default_triple().is_some_and(|own| triple::agree(&own, &wanted)) => {}
            None => return Err(self.wrong_target(parsed, compiler, &wanted)),
        }
        // gcc for bare ARM makes enums as small as it can, and clang must be told to.
        let is_bare_arm_gcc = triple::stem(&parsed.program).starts_with("arm-none-eabi-g");
        if is_bare_arm_gcc && compiler.is_clang {
            flags.add(Flag::Gnu("-fshort-enums".to_owned()), compiler);
        }
        Ok(())
    }

    fn wrong_target(&self, parsed: &Parsed, compiler: &Compiler, wanted: &str) -> Error {
        let (database, used) = (self.recorded.database.display(), &compiler.command);
        let cause =
            format!("{database} builds it for {wanted}, which `{used}` does not compile for");
        // A path could lead into the project, so only the name is offered.
        let fix = format!(
            "padscan runs no program that a database names. Name one yourself: --cc {}, or \
             --cc 'clang --target={wanted}'.",
            triple::stem(&parsed.program)
        );
        Error::new(&self.file, cause, fix)
    }

    pub fn name(&self) -> std::ffi::os_str::Display<'_> {
        self.file.file_name().unwrap_or_default().display()
    }
}

fn has_drive(path: &str) -> bool {
    paths::is_absolute(path) && !path.starts_with('/')
}

fn is_host(triple: Option<&str>) -> bool {
    triple.and_then(Target::from_triple) == Target::host()
}

impl Parsed {
    fn triple(&self) -> Option<String> {
        let named = triple::named_by(&self.program, &self.flags);
        named.or_else(|| self.is_cl.then(|| triple::of_cl(&self.program)))
    }
}

impl Flags {
    fn add(&mut self, flag: Flag, compiler: &Compiler) {
        let spelled = if compiler.is_cl { as_cl(flag, compiler.is_clang) } else { as_gnu(flag) };
        match spelled {
            Ok(flag) => self.passed.extend(flag),
            Err(flag) => self.left_out.push(flag),
        }
    }
}

/// None for a flag that has been acted on already. The error is a flag that is left out.
fn as_gnu(flag: Flag) -> Result<Option<String>, String> {
    Ok(Some(match flag {
        Flag::Search(option, path) | Flag::Include(option, path) => format!("{option}{path}"),
        Flag::Define(definition) => format!("-D{definition}"),
        Flag::Undefine(name) => format!("-U{name}"),
        Flag::Standard(name) if name.ends_with("latest") => return Err(format!("/std:{name}")),
        Flag::Standard(name) => format!("-std={name}"),
        Flag::Gnu(flag) | Flag::Machine(flag) => flag,
        Flag::Microsoft(name) => match name.strip_prefix("Zp") {
            Some("") => "-fpack-struct=1".to_owned(),
            Some(bytes) => format!("-fpack-struct={bytes}"),
            None => return Err(format!("/{name}")),
        },
        Flag::LeftOut(flag) => return Err(flag),
        Flag::Language(_) | Flag::Triple(_) | Flag::Arch(_) => return Ok(None),
    }))
}

fn as_cl(flag: Flag, is_clang: bool) -> Result<Option<String>, String> {
    Ok(Some(match flag {
        Flag::Search("-I" | "-isystem" | "-iquote" | "-idirafter", path) => format!("/I{path}"),
        Flag::Include("-include", path) => format!("/FI{path}"),
        Flag::Define(definition) => format!("/D{definition}"),
        Flag::Undefine(name) => format!("/U{name}"),
        Flag::Standard(name) => {
            format!("/std:{}", name.replace("gnu++", "c++").replace("gnu", "c"))
        }
        Flag::Microsoft(name) => format!("/{name}"),
        flag => match as_gnu(flag)? {
            Some(flag) if is_clang => format!("/clang:{flag}"),
            Some(flag) => return Err(flag),
            None => return Ok(None),
        },
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flags(command: &str, compiler: &str) -> Result<(String, String), Error> {
        let recorded = Recorded {
            database: "/p/compile_commands.json".into(),
            directory: "/p".to_owned(),
            arguments: Vec::new(),
            command: command.to_owned(),
        };
        let unit = Unit::new("/p/a.c".into(), "/p/".into(), recorded);
        let flags = unit.flags_for(&Compiler::unprobed(compiler).unwrap(), Language::C)?;
        Ok((flags.passed.join(" "), flags.left_out.join(" ")))
    }

    #[test]
    fn only_listed_flags_pass_and_those_that_may_matter_are_named() {
        for (command, passed, left_out) in [
            ("cc -I inc -DW=1 -m32 -fshort-enums -c a.c", "-I/p/inc -DW=1 -m32 -fshort-enums", ""),
            ("ccache cc -Wall -g -MD -MF -DX -o -DY -fno-common -mno-red-zone", "", ""),
            ("cc -Wp,-DA,-UB --define-macro=C --include w.h", "-DA -UB -DC -includew.h", ""),
            ("cc -I@more -D@more -include @more", "-I/p/@more -include/p/@more", "-D@more"),
            ("cc -I -std=c++17 -I -fplugin=x.so", "", "-I -std=c++17 -I -fplugin=x.so"),
            ("cc -mllvm=-x -mllvm -y -march=../z", "", "-mllvm=-x -mllvm -y -march=../z"),
            ("cc -Xclang -load -Xclang x.so -B. -specs=s", "", "-load x.so -B. -specs=s"),
            ("cc --target=../x @absent -std=@s", "", "--target=../x @absent -std=@s"),
            ("cc -std=c++17 -std=gnu11", "-std=gnu11", ""),
        ] {
            assert_eq!(flags(command, "gcc").unwrap(), (passed.into(), left_out.into()));
        }
    }

    #[test]
    fn microsoft_flags_are_spelled_for_the_compiler_in_use() {
        let command = r"C:\VC\x86\cl.exe /nologo /I inc -DW /Zp2 /MDd /B1x.dll /Foa.obj /c a.c";
        let passed = "--target=i686-pc-windows-msvc /I/p/inc /DW /Zp2 /MDd";
        assert_eq!(flags(command, "clang-cl").unwrap(), (passed.into(), "/B1x.dll".into()));
        let passed = "--target=i686-pc-windows-msvc -I/p/inc -DW -fpack-struct=2 -fintegrated-as";
        assert_eq!(flags(command, "clang").unwrap(), (passed.into(), "/MDd /B1x.dll".into()));
    }

    #[test]
    fn another_target_is_followed_or_refused_unless_the_user_names_one() {
        let command = "arm-none-eabi-gcc -mthumb -c a.c";
        let passed = "--target=arm-none-eabi -fshort-enums -mthumb -fintegrated-as";
        assert_eq!(flags(command, "clang").unwrap().0, passed);
        assert!(flags(command, "./absent/gcc").unwrap_err().fix.contains("--cc arm-none-eabi-gcc"));
        assert_eq!(flags(command, "i686-linux-gnu-gcc").unwrap(), ("".into(), "-mthumb".into()));
    }
}
