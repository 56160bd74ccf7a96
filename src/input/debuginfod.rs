//! Reads the variables with which debuginfod's own client is set up.

use ureq::http::{HeaderMap, HeaderName, HeaderValue};

use super::download::Terms;
use super::places::from_variable;

pub const SERVERS_VARIABLE: &str = "DEBUGINFOD_URLS";
const SIZE_VARIABLE: &str = "DEBUGINFOD_MAXSIZE";
const HEADERS_VARIABLE: &str = "DEBUGINFOD_HEADERS_FILE";

/// Each server's URL, with a scheme and without a last slash.
pub fn servers() -> Vec<String> {
    let words = std::env::var(SERVERS_VARIABLE).unwrap_or_default();
    // Among the servers may stand a policy for signatures, such as `ima:enforcing`.
    let servers = words.split_whitespace().filter(|word| !word.starts_with("ima:"));
    let url = |server: &str| {
        let scheme = if server.contains("://") { "" } else { "http://" };
        format!("{scheme}{}", server.trim_end_matches('/'))
    };
    servers.map(url).collect()
}

pub fn terms() -> Result<Terms, String> {
    let size = std::env::var(SIZE_VARIABLE).unwrap_or_default();
    let size: u64 = match size.trim() {
        "" => 0,
        size => size.parse().map_err(|_| format!("{SIZE_VARIABLE} is not a number of bytes"))?,
    };
    Ok(Terms { headers: headers()?, most_bytes: (size > 0).then_some((size, SIZE_VARIABLE)) })
}

fn headers() -> Result<HeaderMap, String> {
    let mut headers = HeaderMap::new();
    let Some(path) = from_variable(HEADERS_VARIABLE) else { return Ok(headers) };
    let file = format!("{} ({HEADERS_VARIABLE})", path.display());
    let text = std::fs::read_to_string(&path)
        .map_err(|error| format!("{file} cannot be read: {error}"))?;
    for (line, number) in text.trim_start_matches('\u{feff}').lines().map(str::trim).zip(1..) {
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        // The line is not shown, since it may hold a token.
        header(line)
            .and_then(|(name, value)| headers.try_append(name, value).ok())
            .ok_or_else(|| format!("line {number} of {file} is not `Name: value`"))?;
    }
    Ok(headers)
}

fn header(line: &str) -> Option<(HeaderName, HeaderValue)> {
    let (name, value) = line.split_once(':')?;
    Some((name.trim().parse().ok()?, value.trim().parse().ok()?))
}
