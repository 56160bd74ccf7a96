//! Fetches a debug file into a cache. Nothing else in padscan uses the network.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use ureq::tls::TlsConfig;

use super::bytes::Bytes;
use super::error::Error;
use super::interrupt::{on_interrupt, uninterrupted};
use super::progress::Progress;
use crate::model::limits;

/// Seconds for which a server may be silent, unless the variable gives others.
const SILENCE_SECONDS: u64 = 90;
const SILENCE_VARIABLE: &str = "DEBUGINFOD_TIMEOUT";
/// A server that never falls silent and never ends is given up on after this.
const WHOLE_DOWNLOAD: Duration = Duration::from_secs(3600);

/// Where a file may be had, and where it is then kept.
pub struct Offer {
    pub url: String,
    pub destination: PathBuf,
}

pub struct Wanted<'a> {
    /// The binary whose debug info it is.
    pub binary: &'a Path,
    /// The variable of the environment that names the servers.
    pub variable: &'static str,
    pub offers: Vec<Offer>,
}

type Failure = Box<dyn std::error::Error>;

/// Takes the first offer that passes `check`, and returns where it is now. Nothing else is kept.
pub fn fetch(
    Wanted { binary, variable, offers }: Wanted,
    progress: &Progress,
    check: impl Fn(&Path, &Bytes) -> Result<(), Error>,
) -> Result<PathBuf, Error> {
    if offers.is_empty() {
        let cause = format!("its debug info is missing, and {variable} names no server");
        return Err(Error::no_types(binary, cause, format!("Set {variable} for --download.")));
    }
    let (mut answers, mut is_only_absent) = (String::new(), true);
    for offer in offers {
        let Err(failure) = fetch_one(&offer, progress, &check) else {
            return Ok(offer.destination);
        };
        let answer = match failure.downcast_ref() {
            Some(ureq::Error::StatusCode(404)) => "the server does not have it".to_owned(),
            _ => {
                is_only_absent = false;
                failure.to_string()
            }
        };
        answers += &format!("  {}: {answer}\n", without_password(&offer.url));
    }
    let fix = format!("{answers}Check {variable}, or name the file with --debug-file.");
    let error = Error::no_types(binary, "its debug info could not be downloaded", fix);
    Err(if is_only_absent { error } else { error.unusable() })
}

fn fetch_one(
    Offer { url, destination }: &Offer,
    progress: &Progress,
    check: impl Fn(&Path, &Bytes) -> Result<(), Error>,
) -> Result<(), Failure> {
    let body = agent().get(url).call()?.into_body();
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

    let length = body.content_length();
    if length.is_some_and(|length| length > limits::INFLATED_BYTES) {
        return Err(format!("it is larger than {} GiB", limits::INFLATED_BYTES >> 30).into());
    }
    progress.expect(length.unwrap_or(0) as usize);
    let mut reader = body.into_with_config().limit(limits::INFLATED_BYTES).reader();
    let mut buffer = vec![0; 1 << 16];
    while let count @ 1.. = reader.read(&mut buffer)? {
        partial.write_all(&buffer[..count]).map_err(unwritable)?;
        progress.advance(if length.is_some() { count } else { 0 });
    }
    let checked = Bytes::map(partial.path()).and_then(|bytes| check(Path::new("the file"), &bytes));
    checked.map_err(|error| format!("it sent the wrong file: {}", error.cause))?;
    std::fs::create_dir_all(folder).map_err(unwritable)?;
    partial.persist(destination).map_err(|failure| unwritable(failure.error))?;
    Ok(())
}

fn agent() -> ureq::Agent {
    let given = std::env::var(SILENCE_VARIABLE).ok().and_then(|seconds| seconds.parse().ok());
    let seconds = given.filter(|&seconds| seconds > 0).unwrap_or(SILENCE_SECONDS);
    let silence = Some(Duration::from_secs(seconds).min(WHOLE_DOWNLOAD));
    #[allow(deprecated, reason = "the other provider is a large C library")]
    let ciphers = Arc::new(rustls::crypto::ring::default_provider());
    let config = ureq::Agent::config_builder()
        .tls_config(TlsConfig::builder().unversioned_rustls_crypto_provider(ciphers).build())
        .user_agent(concat!("padscan/", env!("CARGO_PKG_VERSION")))
        .timeout_resolve(silence)
        .timeout_connect(silence)
        .timeout_per_read(silence)
        .timeout_global(Some(WHOLE_DOWNLOAD));
    config.build().into()
}

fn without_password(url: &str) -> String {
    let (scheme, rest) = url.split_once("://").unwrap_or(("", url));
    let user = rest.split('/').next().and_then(|authority| authority.rfind('@'));
    user.map_or(url.to_owned(), |end| format!("{scheme}://{}", &rest[end + 1..]))
}

pub fn is_url(text: &str) -> bool {
    let scheme = text.split_once("://").map(|(scheme, _)| scheme.to_ascii_lowercase());
    matches!(scheme.as_deref(), Some("http" | "https"))
}
