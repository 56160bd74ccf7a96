//! A member as its language declares it.

use crate::model::{Language, Record};

/// `member` is a position in the record. There is no closing semicolon or comma.
pub fn declare(record: &Record, member: usize) -> String {
    let (name, ty) = (&record.members[member].name, &record.members[member].ty);
    match (record.language(), record.declaration.fields[member].bit_width) {
        (Language::Rust, _) => format!("{name}: {}", ty.spell()),
        (Language::Go, _) => {
            let ty = as_written_in_go(&ty.spell(), record.module().unwrap_or_default());
            if record.members[member].is_embedded { ty } else { format!("{name} {ty}") }
        }
        (_, Some(width)) => format!("{} : {width}", ty.declare(name)),
        (_, None) => ty.declare(name).trim_end().to_owned(),
    }
}

/// Go's debug info gives each name its package's whole path. The source has the path's last part,
/// and nothing for a name of its own package.
fn as_written_in_go(spelling: &str, own_package: &str) -> String {
    let is_in_name = |c: char| c.is_alphanumeric() || "_./-%~".contains(c);
    let written = |piece: &str| {
        let (word, after) = piece.split_at(piece.trim_end_matches(|c| !is_in_name(c)).len());
        let (dots, word) = word.split_at(if word.starts_with("...") { 3 } else { 0 });
        let Some((path, name)) = word.rsplit_once('.') else { return piece.to_owned() };
        let is_version =
            |part: &&str| part.strip_prefix('v').is_some_and(|rest| rest.parse::<u32>().is_ok());
        let last = path.rsplit('/').find(|part| !is_version(part)).unwrap_or(path);
        // `gopkg.in/yaml.v3` is recorded as `yaml%2ev3`, and `go-redis` calls itself `redis`.
        let package =
            last.split('%').next().and_then(|last| last.rsplit('-').next()).unwrap_or(last);
        if path == own_package {
            format!("{dots}{name}{after}")
        } else {
            format!("{dots}{package}.{name}{after}")
        }
    };
    spelling.split_inclusive(|c| !is_in_name(c)).map(written).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_go_type_is_spelled_as_its_package_would_write_it() {
        for (recorded, written) in [
            ("map[string]*example.com/app/db.Row", "map[string]*Row"),
            ("func(...example.com/app/db.Row) net/http.Header", "func(...Row) http.Header"),
            ("struct { example.com/app/db.a int }", "struct { a int }"),
            ("chan<- gopkg.in/yaml%2ev3.Node", "chan<- yaml.Node"),
            ("*example.com/go-redis/v9.Client", "*redis.Client"),
        ] {
            assert_eq!(super::as_written_in_go(recorded, "example.com/app/db"), written);
        }
    }
}
