//! Chooses the proxy for a URL from the environment, by curl's conventions.

use std::net::IpAddr;

use ureq::http::Uri;
use ureq::{Proxy, ProxyProtocol};

/// curl's port for a proxy that is given none and is not reached over TLS.
const USUAL_PORT: u16 = 1080;

/// The proxy, and the variable that names it. A variable that cannot be understood is an error.
pub fn for_url(url: &Uri) -> Result<Option<(&'static str, Proxy)>, String> {
    let names = match url.scheme_str() {
        Some("https") => ["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"],
        // curl ignores HTTP_PROXY. It counts last here, so that no proxy is passed by in silence.
        _ => ["http_proxy", "all_proxy", "ALL_PROXY", "HTTP_PROXY"],
    };
    let host = url.host().unwrap_or_default();
    if first_set(&["no_proxy", "NO_PROXY"]).is_some_and(|(_, list)| is_exempt(host, &list)) {
        return Ok(None);
    }
    let Some((name, value)) = first_set(&names) else { return Ok(None) };
    // The value is not shown, since it may hold a password.
    let refusal = || format!("{name} is not the URL of an HTTP, HTTPS or SOCKS proxy");
    Ok(Some((name, parse(value.trim()).ok_or_else(refusal)?)))
}

fn first_set(names: &[&'static str]) -> Option<(&'static str, String)> {
    names.iter().find_map(|&name| {
        let value = std::env::var_os(name).filter(|value| !value.is_empty())?;
        Some((name, value.to_string_lossy().into_owned()))
    })
}

fn parse(text: &str) -> Option<Proxy> {
    let proxy = Proxy::new(text).ok()?;
    if proxy.protocol() != ProxyProtocol::Http || proxy.uri().port().is_some() {
        return Some(proxy);
    }
    Proxy::new(&format!("http://{}:{USUAL_PORT}", proxy.uri().authority()?)).ok()
}

/// Whether a `no_proxy` list names the host, a domain above it, or a network that holds it.
fn is_exempt(host: &str, list: &str) -> bool {
    let plain = |name: &str| name.trim_matches(['.', '[', ']']).to_ascii_lowercase();
    let host = plain(host);
    let entries = list.split([',', ' ']).map(|entry| plain(entry.trim_start_matches("*.")));
    entries.filter(|entry| !entry.is_empty()).any(|entry| match host.parse() {
        _ if entry == "*" => true,
        Ok(address) => is_in_network(address, &entry) == Some(true),
        Err(_) => host == entry || host.ends_with(&format!(".{entry}")),
    })
}

fn is_in_network(address: IpAddr, network: &str) -> Option<bool> {
    let (start, prefix) = network.split_once('/').map_or((network, None), |(a, b)| (a, Some(b)));
    let (shared_bits, width) = match (address, start.parse().ok()?) {
        (IpAddr::V4(a), IpAddr::V4(b)) => ((a.to_bits() ^ b.to_bits()).leading_zeros(), 32),
        (IpAddr::V6(a), IpAddr::V6(b)) => ((a.to_bits() ^ b.to_bits()).leading_zeros(), 128),
        _ => return None,
    };
    Some(shared_bits >= prefix.map_or(Ok(width), str::parse::<u32>).ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_proxy_names_domains_addresses_and_networks() {
        let list = "Corp.test, .lab.test,10.1.0.0/16,,::1 192.0.2.7";
        for host in ["corp.test", "a.CORP.test.", "lab.test", "10.1.9.9", "[::1]", "192.0.2.7"] {
            assert!(is_exempt(host, list), "{host}");
        }
        for host in ["acorp.test", "test", "10.2.0.1", "[::2]", "192.0.2.6"] {
            assert!(!is_exempt(host, list) && is_exempt(host, "*"), "{host}");
        }
    }

    #[test]
    fn a_proxy_without_a_port_has_curls() {
        let ports = ["p", "http://me:word@p/", "p:3128", "https://p", "socks5h://p"];
        assert_eq!(ports.map(|text| parse(text).unwrap().port()), [1080, 1080, 3128, 443, 1080]);
    }
}
