//! Splits a recorded command into its arguments, and reads its response files.

use std::path::Path;

use crate::input::{self, Bytes};

/// Response files that one command may read. They can name each other.
const RESPONSE_FILES: usize = 64;
const RESPONSE_FILE_BYTES: usize = 4 << 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quoting {
    Posix,
    Windows,
}

impl Quoting {
    /// None if a quote is left open.
    pub fn split(self, command: &str) -> Option<Vec<String>> {
        match self {
            Self::Posix => shell_words::split(command).ok(),
            Self::Windows => Some(split_as_windows(command)),
        }
    }
}

/// As Microsoft's C runtime does it: backslashes escape only where a quote follows them.
fn split_as_windows(command: &str) -> Vec<String> {
    let (mut words, mut word, mut is_quoted) = (Vec::new(), None::<String>, false);
    let mut letters = command.chars().peekable();
    while let Some(letter) = letters.next() {
        if letter.is_ascii_whitespace() && !is_quoted {
            words.extend(word.take());
            continue;
        }
        let word = word.get_or_insert_default();
        match letter {
            '\\' => {
                let run = 1 + std::iter::from_fn(|| letters.next_if_eq(&'\\')).count();
                let escapes = letters.peek() == Some(&'"');
                word.extend(std::iter::repeat_n('\\', if escapes { run / 2 } else { run }));
                if escapes && run % 2 == 1 {
                    word.extend(letters.next());
                }
            }
            '"' if is_quoted && letters.peek() == Some(&'"') => word.extend(letters.next()),
            '"' => is_quoted = !is_quoted,
            _ => word.push(letter),
        }
    }
    words.extend(word);
    words
}

/// Replaces each `@name` with the arguments in that response file. If the file cannot be read, the
/// `@name` stays.
pub fn expand(mut words: Vec<String>, folder: &Path, quoting: Quoting) -> Vec<String> {
    let (mut expanded, mut files_left) = (Vec::new(), RESPONSE_FILES);
    words.reverse();
    while let Some(word) = words.pop() {
        let inner = match word.strip_prefix('@') {
            Some(name) if files_left > 0 => {
                files_left -= 1;
                read_response_file(&folder.join(name), quoting)
            }
            _ => None,
        };
        match inner {
            Some(inner) => words.extend(inner.into_iter().rev()),
            None => expanded.push(word),
        }
    }
    expanded
}

fn read_response_file(path: &Path, quoting: Quoting) -> Option<Vec<String>> {
    match Bytes::map(path) {
        Ok(bytes) if bytes.len() > RESPONSE_FILE_BYTES => None,
        Ok(_) => quoting.split(&input::read_text(path).ok()?.replace('\r', "")),
        Err(error) => (error.kind == input::ErrorKind::NoTypes).then(Vec::new),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_shell_has_its_own_quotes() {
        let windows = r#""C:\Program Files\cl.exe" /IC:\a\b /I"c d\\" /DS=\"x\" /DT="a""b" """#;
        assert_eq!(
            Quoting::Windows.split(windows).unwrap(),
            [r"C:\Program Files\cl.exe", r"/IC:\a\b", r"/Ic d\", r#"/DS="x""#, r#"/DT=a"b"#, ""]
        );
        let posix = r#"cc -I'c d' -DS=\"x\" "-DT=a b""#;
        assert_eq!(Quoting::Posix.split(posix).unwrap(), ["cc", "-Ic d", "-DS=\"x\"", "-DT=a b"]);
        assert_eq!(Quoting::Posix.split("cc -I'c d"), None);
    }

    #[test]
    fn response_files_nest_and_a_loop_of_them_ends() {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in [("outer", "-DA @inner\r\n-DC"), ("inner", "-DB"), ("loop", "@loop")] {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        let words = ["@outer", "@absent", "@loop"].map(str::to_owned).to_vec();
        let expanded = expand(words, folder.path(), Quoting::Posix);
        assert_eq!(expanded, ["-DA", "-DB", "-DC", "@absent", "@loop"]);
    }
}
