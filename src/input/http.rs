//! Asks a server for a URL, through the user's proxy. Nothing else in padscan opens a connection.

use std::io::Read;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use ureq::http::{HeaderMap, Request, Response, Uri, header};
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{
    Buffers, ConnectionDetails, Connector, DefaultConnector, NextTimeout, Transport,
};
use ureq::{Agent, Body, Proxy, ProxyProtocol};

use super::proxy;

/// Seconds for which a server may be silent, unless the variable gives others.
const SILENCE_SECONDS: u64 = 90;
const SILENCE_VARIABLE: &str = "DEBUGINFOD_TIMEOUT";
/// A server that never falls silent and never ends is given up on after this.
const WHOLE_DOWNLOAD: Duration = Duration::from_secs(3600);
const MOST_REDIRECTS: usize = 10;

pub type Failure = Box<dyn std::error::Error>;

pub struct Content {
    pub reader: Box<dyn Read>,
    /// How many bytes the reader will give, if that is known.
    pub length: Option<u64>,
}

/// Returns nothing if the server does not have the file. Redirects are followed here, since each
/// may need another proxy, and since `headers` and the URL's password are for the first server only.
pub fn get(url: &str, headers: &HeaderMap) -> Result<Option<Content>, Failure> {
    let (first, mut headers): (Uri, _) = (url.parse()?, headers.clone());
    if let Some(credentials) = credentials(&first) {
        headers.entry(header::AUTHORIZATION).or_insert(credentials.parse()?);
    }
    let mut url = first.clone();
    for _ in 0..=MOST_REDIRECTS {
        let is_first_server = url.scheme() == first.scheme() && host(&url) == host(&first);
        let headers = if is_first_server { headers.clone() } else { HeaderMap::new() };
        let proxy = proxy::for_url(&url)?;
        let route = proxy.as_ref().map(|(name, _)| format!(", through the proxy in {name}"));
        let failure = |cause: String| cause + route.as_deref().unwrap_or_default();
        let response = ask(&url, headers, proxy.map(|(_, proxy)| proxy))
            .map_err(|error| failure(error.to_string()))?;
        match (response.status().as_u16(), response.headers().get(header::LOCATION)) {
            (200..300, _) => return decoded(response).map(Some),
            (300..400, Some(location)) => url = redirected(&url, location.to_str()?)?,
            (404, _) => return Ok(None),
            _ => return Err(failure(format!("the answer was {}", response.status())).into()),
        }
    }
    Err(format!("it redirects more than {MOST_REDIRECTS} times").into())
}

fn ask(url: &Uri, headers: HeaderMap, proxy: Option<Proxy>) -> Result<Response<Body>, Failure> {
    let mut request = Request::get(url).body(())?;
    *request.headers_mut() = headers;
    request.headers_mut().insert(header::ACCEPT_ENCODING, "gzip".parse()?);
    // Proxies such as Squid open a tunnel to port 443 only, and take plain HTTP as a GET.
    let forwards = |proxy: &&Proxy| {
        url.scheme_str() == Some("http")
            && matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https)
    };
    let Some(forwarder) = proxy.as_ref().filter(forwards).map(Proxy::uri) else {
        return Ok(Agent::from(config(proxy)).run(request)?);
    };
    let path = url.path_and_query().map_or("/", |path| path.as_str());
    let scheme = forwarder.scheme_str().unwrap_or("http");
    *request.uri_mut() =
        format!("{scheme}://{}/http://{}{path}", host(forwarder), host(url)).parse()?;
    request.headers_mut().insert(header::HOST, host(url).parse()?);
    if let Some(credentials) = credentials(forwarder) {
        request.headers_mut().insert(header::PROXY_AUTHORIZATION, credentials.parse()?);
    }
    let connector = DefaultConnector::new().chain(WholeUrl(()));
    Ok(Agent::with_parts(config(None), connector, DefaultResolver::default()).run(request)?)
}

fn decoded(response: Response<Body>) -> Result<Content, Failure> {
    let (head, body) = response.into_parts();
    let coding = head.headers.get(header::CONTENT_ENCODING).map_or(Ok(""), |name| name.to_str())?;
    let (length, reader) = (body.content_length(), body.into_reader());
    match &*coding.to_ascii_lowercase() {
        "" | "identity" => Ok(Content { reader: Box::new(reader), length }),
        "gzip" | "x-gzip" => {
            let reader = Box::new(flate2::read::MultiGzDecoder::new(reader));
            Ok(Content { reader, length: None })
        }
        other => Err(format!("it sent the encoding {other:?}, and was asked for gzip").into()),
    }
}

fn redirected(from: &Uri, location: &str) -> Result<Uri, Failure> {
    let (scheme, host) = (from.scheme_str().unwrap_or("http"), host(from));
    let folder = from.path().rsplit_once('/').map_or("", |(folder, _)| folder);
    let has_scheme = location.split(['/', '?']).next().is_some_and(|start| start.contains(':'));
    let url = match location {
        _ if is_url(location) => location.to_owned(),
        _ if has_scheme => return Err("it redirects to neither HTTP nor HTTPS".into()),
        _ if location.starts_with("//") => format!("{scheme}:{location}"),
        _ if location.starts_with('/') => format!("{scheme}://{host}{location}"),
        _ => format!("{scheme}://{host}{folder}/{location}"),
    };
    Ok(url.parse()?)
}

pub fn is_url(text: &str) -> bool {
    let scheme = text.split_once("://").map(|(scheme, _)| scheme.to_ascii_lowercase());
    matches!(scheme.as_deref(), Some("http" | "https"))
}

/// The host and the port, without the user and the password.
fn host(url: &Uri) -> &str {
    url.authority().and_then(|all| all.as_str().rsplit('@').next()).unwrap_or_default()
}

/// The URL's user and password, as the value of a header.
fn credentials(url: &Uri) -> Option<String> {
    let (user, _) = url.authority()?.as_str().rsplit_once('@')?;
    let colon = (!user.contains(':')).then_some(b':');
    let pair: Vec<u8> = percent_decode_str(user).chain(colon).collect();
    Some(format!("Basic {}", BASE64_STANDARD.encode(pair)))
}

fn config(proxy: Option<Proxy>) -> ureq::config::Config {
    /// A bare container has no certificates, and then Mozilla's serve.
    static ROOTS: LazyLock<RootCerts> = LazyLock::new(|| {
        let system = rustls_native_certs::load_native_certs().certs;
        let roots: Vec<_> =
            system.iter().map(|der| Certificate::from_der(der).to_owned()).collect();
        if roots.is_empty() { RootCerts::WebPki } else { RootCerts::Specific(Arc::new(roots)) }
    });
    let given = std::env::var(SILENCE_VARIABLE).ok().and_then(|seconds| seconds.parse().ok());
    let seconds = given.filter(|&seconds| seconds > 0).unwrap_or(SILENCE_SECONDS);
    let silence = Some(Duration::from_secs(seconds).min(WHOLE_DOWNLOAD));
    #[allow(deprecated, reason = "the other provider is a large C library")]
    let ciphers = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder().unversioned_rustls_crypto_provider(ciphers);
    Agent::config_builder()
        .tls_config(tls.root_certs(ROOTS.clone()).build())
        .proxy(proxy)
        .max_redirects(0)
        .http_status_as_error(false)
        .user_agent(concat!("padscan/", env!("CARGO_PKG_VERSION")))
        .timeout_resolve(silence)
        .timeout_connect(silence)
        .timeout_per_read(silence)
        .timeout_global(Some(WHOLE_DOWNLOAD))
        .build()
}

/// Turns `GET /http://…` into `GET http://…`, which a proxy expects and ureq cannot write.
#[derive(Debug)]
struct WholeUrl<T>(T);

impl<T: Transport> Connector<T> for WholeUrl<()> {
    type Out = WholeUrl<T>;

    fn connect(
        &self,
        _: &ConnectionDetails,
        chained: Option<T>,
    ) -> Result<Option<Self::Out>, ureq::Error> {
        Ok(chained.map(WholeUrl))
    }
}

impl<T: Transport> Transport for WholeUrl<T> {
    fn buffers(&mut self) -> &mut dyn Buffers {
        self.0.buffers()
    }

    fn transmit_output(&mut self, amount: usize, timeout: NextTimeout) -> Result<(), ureq::Error> {
        let output = &mut self.0.buffers().output()[..amount];
        let has_slash = output.starts_with(b"GET /http://");
        if has_slash {
            output.copy_within("GET /".len().., "GET ".len());
        }
        self.0.transmit_output(amount - usize::from(has_slash), timeout)
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, ureq::Error> {
        self.0.await_input(timeout)
    }

    fn is_open(&mut self) -> bool {
        self.0.is_open()
    }

    fn is_tls(&self) -> bool {
        self.0.is_tls()
    }
}
