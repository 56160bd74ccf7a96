//! Reads `_NT_SYMBOL_PATH`, in which Windows tools are told their symbol stores and servers.
//!
//! It has elements with `;` between them: a folder, `cache*FOLDER`, or `srv*STORE*…*SERVER`.

use std::path::{Path, PathBuf};

use super::disk;
use super::http::is_url;
use super::places::{cache_home, from_variable};

pub const VARIABLE: &str = "_NT_SYMBOL_PATH";

#[derive(Debug, Default, PartialEq)]
pub struct SymbolPath {
    /// Stores and plain folders.
    pub folders: Vec<PathBuf>,
    /// Each server, and the store that keeps what comes from it.
    pub servers: Vec<(String, PathBuf)>,
}

impl SymbolPath {
    pub fn from_environment() -> Self {
        let debuggers = from_variable("PROGRAMDATA").map(|data| data.join("dbg").join("sym"));
        let usual = debuggers.or_else(|| Some(cache_home()?.join("padscan").join("symbols")));
        let text = disk::variable(VARIABLE).unwrap_or_default();
        Self::parse(&text.to_string_lossy(), usual.as_deref())
    }

    /// `usual` is the store for a server that is given none.
    fn parse(text: &str, usual: Option<&Path>) -> Self {
        let (mut path, mut cache) = (Self::default(), usual.map(Path::to_owned));
        for element in text.split(';') {
            let words: Vec<&str> = element.split('*').map(str::trim).collect();
            let kind = words[0].to_ascii_lowercase();
            let places = match &*kind {
                "srv" | "cache" => &words[1..],
                // The name of a library comes first.
                "symsrv" => words.get(2..).unwrap_or_default(),
                _ => &words[..],
            };
            let mut store = None;
            for &place in places.iter().filter(|place| !place.is_empty()) {
                if !is_url(place) {
                    store.get_or_insert(PathBuf::from(place));
                    path.folders.push(place.into());
                } else if let Some(store) = store.as_ref().or(cache.as_ref()) {
                    path.folders.push(store.clone());
                    path.servers.push((place.trim_end_matches('/').to_owned(), store.clone()));
                }
            }
            if kind == "cache" {
                cache = store.or(cache);
            }
        }
        path.folders.dedup();
        path
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_server_is_paired_with_its_store() {
        let text =
            r"C:\own;SRV*https://a/;srv*C:\s*https://b; cache*D:\c;symsrv*symsrv.dll**http://c;";
        let path = SymbolPath::parse(text, Some(Path::new("usual")));
        assert_eq!(path.folders, [r"C:\own", "usual", r"C:\s", r"D:\c"].map(PathBuf::from));
        let servers = [("https://a", "usual"), ("https://b", r"C:\s"), ("http://c", r"D:\c")];
        assert_eq!(path.servers, servers.map(|(url, store)| (url.into(), store.into())));
    }
}
