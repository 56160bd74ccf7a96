//! Fetches a debug file into a cache.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use ureq::http::HeaderMap;

use super::bytes::Bytes;
use super::disk;
use super::error::Error;
use super::http::{self, Content, Failure};
use super::interrupt::{on_interrupt, uninterrupted};
use super::progress::Progress;
use crate::model::limits;

/// Where a file may be had, and where it is then kept.
pub struct Offer {
    /// The places on one server. The next is asked for if the server does not have the last.
    pub urls: Vec<String>,
    pub destination: PathBuf,
}

pub struct Wanted<'a> {
    /// The binary whose debug info it is.
    pub binary: &'a Path,
    /// The variable of the environment that names the servers.
    pub variable: &'static str,
    pub offers: Vec<Offer>,
    pub terms: Terms,
}

/// What the user has set for every request.
#[derive(Default)]
pub struct Terms {
    pub headers: HeaderMap,
    /// The size of the largest file to take, and the variable that gives it.
    pub most_bytes: Option<(u64, &'static str)>,
}

/// Takes the first offer that passes `check`, and returns where it is now. Nothing else is kept.
pub fn fetch(
    Wanted { binary, variable, offers, terms }: Wanted,
    progress: &Progress,
    check: impl Fn(&Path, &Bytes) -> Result<(), Error>,
) -> Result<PathBuf, Error> {
    disk::note_unrepeatable();
    if offers.is_empty() {
        let cause = format!("its debug info is missing, and {variable} names no server");
        return Err(Error::no_types(binary, cause, format!("Set {variable} for --download.")));
    }
    let (mut answers, mut is_only_absent) = (String::new(), true);
    for Offer { urls, destination } in offers {
        for url in urls {
            let kept = open(&url, &terms).and_then(|content| {
                content.map(|it| keep(it, &destination, &terms, progress, &check)).transpose()
            });
            let url = without_password(&url);
            match kept {
                Ok(Some(())) => return Ok(destination),
                Ok(None) => answers += &format!("  {url}: the server does not have it\n"),
                Err(failure) => {
                    answers += &format!("  {url}: {failure}\n");
                    is_only_absent = false;
                    break;
                }
            }
        }
    }
    let fix = format!("{answers}Check {variable}, or name the file with --debug-file.");
    let error = Error::no_types(binary, "its debug info could not be downloaded", fix);
    Err(if is_only_absent { error } else { error.unusable() })
}

fn open(url: &str, terms: &Terms) -> Result<Option<Content>, Failure> {
    let Some(path) = url.strip_prefix("file://") else {
        if !http::is_url(url) {
            return Err("it is not an http, https or file URL".into());
        }
        return http::get(url, &terms.headers);
    };
    let path = percent_decode_str(path.strip_prefix("localhost").unwrap_or(path)).decode_utf8()?;
    // A drive letter follows a slash, as in `file:///C:/symbols`.
    let has_drive = cfg!(windows) && path.get(2..3) == Some(":");
    let path = Path::new(path.strip_prefix('/').filter(|_| has_drive).unwrap_or(&path));
    if !path.is_file() {
        return Ok(None);
    }
    let file = std::fs::File::open(path)?;
    Ok(Some(Content { length: Some(file.metadata()?.len()), reader: Box::new(file) }))
}

fn keep(
    Content { mut reader, length }: Content,
    destination: &Path,
    terms: &Terms,
    progress: &Progress,
    check: impl Fn(&Path, &Bytes) -> Result<(), Error>,
) -> Result<(), Failure> {
    let check_size = |size: u64| match terms.most_bytes {
        Some((most, name)) if size > most => Err(format!("it is larger than {name}, {most} bytes")),
        _ if size > limits::INFLATED_BYTES => {
            Err(format!("it is larger than {} GiB", limits::INFLATED_BYTES >> 30))
        }
        _ => Ok(()),
    };
    check_size(length.unwrap_or(0))?;
    // The download is written beside the cache's folders, so that a failure leaves no empty folder.
    let folder = destination.parent().unwrap_or(destination);
    let cache = folder.parent().unwrap_or(folder);
    let unwritable = |error| format!("{} cannot be written: {error}", cache.display());
    std::fs::create_dir_all(cache).map_err(unwritable)?;
    let (mut partial, _clean_up) = uninterrupted(|| {
        let partial = tempfile::NamedTempFile::new_in(cache)?;
        let path = partial.path().to_owned();
        Ok((partial, on_interrupt(move || _ = std::fs::remove_file(path))))
    })
    .map_err(unwritable)?;

    progress.expect(length.unwrap_or(0) as usize);
    let (mut buffer, mut size) = (vec![0; 1 << 16], 0);
    while let count @ 1.. = reader.read(&mut buffer)? {
        size += count as u64;
        check_size(size)?;
        partial.write_all(&buffer[..count]).map_err(unwritable)?;
        progress.advance(if length.is_some() { count } else { 0 });
    }
    let checked = Bytes::map(partial.path()).and_then(|bytes| check(Path::new("the file"), &bytes));
    checked.map_err(|error| format!("it sent the wrong file: {}", error.cause))?;
    std::fs::create_dir_all(folder).map_err(unwritable)?;
    partial.persist(destination).map_err(|failure| unwritable(failure.error))?;
    Ok(())
}

fn without_password(url: &str) -> String {
    let (scheme, rest) = url.split_once("://").unwrap_or(("", url));
    let user = rest.split('/').next().and_then(|authority| authority.rfind('@'));
    user.map_or(url.to_owned(), |end| format!("{scheme}://{}", &rest[end + 1..]))
}
