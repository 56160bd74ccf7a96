//! `--download`, against servers that each test starts on the loopback address.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};

use crate::support::*;

const PROXY_VARIABLES: [&str; 8] = [
    "ALL_PROXY",
    "all_proxy",
    "HTTP_PROXY",
    "http_proxy",
    "HTTPS_PROXY",
    "https_proxy",
    "NO_PROXY",
    "no_proxy",
];

enum Answer {
    File(Vec<u8>),
    Absent,
    Gzip(Vec<u8>),
    Redirect(String),
    /// It has the file only under this path.
    Under(&'static str, Vec<u8>),
    /// It is a SOCKS5 proxy, and the server behind it.
    Socks(Vec<u8>),
    /// It promises more than it sends, and falls silent.
    Stall,
}

/// Gives every request the same answer. Returns its URL, and the requests that it gets.
fn serve(answer: Answer) -> (String, Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (url, (log, asked)) = (format!("http://{}", listener.local_addr().unwrap()), channel());
    std::thread::spawn(move || {
        let mut stalled = Vec::new();
        for mut client in listener.incoming().flatten() {
            if let Answer::Socks(_) = answer {
                let mut greeting = [0; 2];
                client.read_exact(&mut greeting).unwrap();
                client.read_exact(&mut vec![0; greeting[1].into()]).unwrap();
                client.write_all(&[5, 0]).unwrap();
                client.read_exact(&mut [0; 10]).unwrap();
                client.write_all(&[5, 0, 0, 1, 127, 0, 0, 1, 0, 0]).unwrap();
            }
            let lines = BufReader::new(&client).lines().map_while(Result::ok);
            let request: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
            let _ = log.send(request.join("\n"));
            let header = match &answer {
                Answer::Gzip(_) => "Content-Encoding: gzip\r\n".to_owned(),
                Answer::Redirect(url) => format!("Location: {url}\r\n"),
                _ => String::new(),
            };
            let (status, length, body) = match &answer {
                Answer::File(bytes) | Answer::Gzip(bytes) | Answer::Socks(bytes) => {
                    (200, bytes.len(), &bytes[..])
                }
                Answer::Under(start, bytes) if path(&request[0]).starts_with(start) => {
                    (200, bytes.len(), &bytes[..])
                }
                Answer::Absent | Answer::Under(..) => (404, 0, &[][..]),
                Answer::Redirect(_) => (302, 0, &[][..]),
                Answer::Stall => (200, 1000, &b"\x7fELF"[..]),
            };
            write!(client, "HTTP/1.1 {status} -\r\n{header}Content-Length: {length}\r\n\r\n")
                .unwrap();
            let _ = client.write_all(body);
            stalled.push(client);
        }
    });
    (url, asked)
}

fn path(request: &str) -> String {
    request.split(' ').nth(1).unwrap().to_owned()
}

fn padscan(folder: &Folder, variables: &[(&str, &str)], arguments: &str) -> Ran {
    let mut command = folder.command(PADSCAN);
    for name in PROXY_VARIABLES.iter().chain(&["DEBUGINFOD_URLS", "_NT_SYMBOL_PATH"]) {
        command.env_remove(name);
    }
    command.env("HOME", folder.path("home")).envs(variables.iter().copied());
    Ran::new(arguments, command.args(arguments.split(' ')).output().unwrap())
}

/// With `app`, which is shop-gcc.so without its DWARF. Also returns the build ID.
fn with_stripped_binary() -> (Folder, String) {
    let folder = Folder::prebuilt();
    let mut bytes = folder.bytes("shop-gcc.so");
    let id = object::Object::build_id(&object::File::parse(&*bytes).unwrap()).unwrap().unwrap();
    let id = id.iter().map(|byte| format!("{byte:02x}")).collect();
    for name in memchr::memmem::find_iter(&bytes.clone(), b".debug_") {
        bytes[name + 1] = b'x';
    }
    folder.write("app", bytes);
    (folder, id)
}

#[test]
fn a_debug_file_is_fetched_only_on_request_and_then_kept() {
    let (folder, id) = with_stripped_binary();
    let ((bare, _), (url, asked)) =
        (serve(Answer::Absent), serve(Answer::File(folder.bytes("shop-gcc.so"))));
    let servers = [("DEBUGINFOD_URLS", &*format!("{bare} {url}/"))];
    padscan(&folder, &servers, "app").refuses(&["stripped", "--download"]);
    assert_eq!(asked.try_iter().count(), 0);
    for arguments in ["app --download", "app --download", "app"] {
        padscan(&folder, &servers, arguments).exits(0).prints(&["shop::Crate"]);
    }
    assert_eq!(
        asked.try_iter().map(|it| path(&it)).collect::<Vec<_>>(),
        [format!("/buildid/{id}/debuginfo")]
    );
    assert!(folder.path(format!("cache/debuginfod_client/{id}/debuginfo")).is_file());
}

#[test]
fn a_wrong_or_silent_server_is_named_and_leaves_nothing_in_the_cache() {
    let (folder, _) = with_stripped_binary();
    padscan(&folder, &[], "app --download").refuses(&["app", "DEBUGINFOD_URLS names no server"]);
    for (answer, cause) in [
        (Answer::Absent, "does not have it"),
        (Answer::File(folder.bytes("shop-i686.so")), "another build"),
        (Answer::File(folder.bytes("app")), "no debug info"),
        (Answer::File(b"<html>Sign in</html>".to_vec()), "not a binary"),
        (Answer::Stall, "timeout"),
    ] {
        let (url, _) = serve(answer);
        let with_password = url.replace("://", "://me:secret@");
        let variables = [("DEBUGINFOD_URLS", &*with_password), ("DEBUGINFOD_TIMEOUT", "2")];
        let ran = padscan(&folder, &variables, "app --download").refuses(&[&url, cause]);
        assert!(!ran.err.contains("secret"));
        let cache = folder.path("cache/debuginfod_client").read_dir();
        assert_eq!(cache.into_iter().flatten().count(), 0);
    }
}

#[test]
fn debuginfods_old_cache_is_searched() {
    let (folder, id) = with_stripped_binary();
    folder.write(
        &format!("home/.debuginfod_client_cache/{id}/debuginfo"),
        folder.bytes("shop-gcc.so"),
    );
    padscan(&folder, &[], "app").exits(0).prints(&["shop::Crate"]);
}

#[test]
fn a_pdb_is_fetched_into_its_store() {
    let folder = Folder::prebuilt();
    let (url, asked) = serve(Answer::File(folder.bytes("shop-msvc64.pdb")));
    let (wrong, _) = serve(Answer::File(folder.bytes("shop-msvc32.pdb")));
    std::fs::remove_file(folder.path("shop-msvc64.pdb")).unwrap();
    let wrong = [("_NT_SYMBOL_PATH", &*format!("srv*store*{wrong}"))];
    padscan(&folder, &wrong, "shop-msvc64.dll --download").refuses(&["another build", "GUID"]);

    let right = [("_NT_SYMBOL_PATH", &*format!("elsewhere;SRV*store*{url}/symbols"))];
    padscan(&folder, &right, "shop-msvc64.dll").refuses(&["shop-msvc64.pdb", "--download"]);
    for arguments in ["shop-msvc64.dll --download", "shop-msvc64.dll"] {
        padscan(&folder, &right, arguments).exits(0).prints(&["shop::"]);
    }
    let [path] = &asked.try_iter().map(|it| path(&it)).collect::<Vec<_>>()[..] else {
        panic!("one request")
    };
    let ["", "symbols", "shop-msvc64.pdb", key, "shop-msvc64.pdb"] =
        path.split('/').collect::<Vec<_>>()[..]
    else {
        panic!("{path}")
    };
    assert!(key.len() == 33 && folder.path(format!("store/shop-msvc64.pdb/{key}")).is_dir());
}

/// Downloads the debug file of `app` into an empty cache.
fn fetch(folder: &Folder, servers: &str, variables: &[(&str, &str)]) -> Ran {
    let _ = std::fs::remove_dir_all(folder.path("cache"));
    padscan(folder, &[&[("DEBUGINFOD_URLS", servers)], variables].concat(), "app --download")
}

#[test]
fn each_proxy_variable_serves_its_own_scheme() {
    let (folder, id) = with_stripped_binary();
    let file = || folder.bytes("shop-gcc.so");
    let ((url, direct), (proxy, proxied)) =
        (serve(Answer::File(file())), serve(Answer::File(file())));
    fetch(&folder, &url, &[("HTTPS_PROXY", &proxy)]).exits(0);
    fetch(&folder, &url, &[("http_proxy", &proxy), ("NO_PROXY", "a, 127.0.0.0/8")]).exits(0);
    assert_eq!((direct.try_iter().count(), proxied.try_iter().count()), (2, 0));

    for name in ["http_proxy", "HTTP_PROXY", "ALL_PROXY"] {
        fetch(&folder, &url, &[(name, &proxy.replace("://", "://me:p%40ss@"))]).exits(0);
        let request = proxied.try_recv().unwrap();
        assert!(request.starts_with(&format!("GET {url}/buildid/{id}/debuginfo HTTP/1.1\n")));
        assert!(request.contains("\nproxy-authorization: Basic bWU6cEBzcw=="), "{request}");
        assert!(request.contains(&url.replace("http://", "\nhost: ")), "{request}");
    }
    let (closed, tunnels) = serve(Answer::Absent);
    fetch(&folder, &url.replace("http", "https"), &[("https_proxy", &closed)])
        .refuses(&["the proxy in https_proxy"]);
    assert!(tunnels.try_recv().unwrap().starts_with(&url.replace("http://", "CONNECT ")));

    let (socks, _) = serve(Answer::Socks(file()));
    fetch(&folder, &url, &[("ALL_PROXY", &socks.replace("http", "socks5"))]).exits(0);
    let ran = fetch(&folder, &url, &[("all_proxy", "gopher://me:secret@127.0.0.1")]);
    assert!(!ran.refuses(&["all_proxy is not the URL"]).err.contains("secret"));
    assert_eq!(direct.try_iter().count(), 0);
}

#[test]
fn gzip_is_decoded_and_the_size_limit_counts_what_is_kept() {
    let (folder, _) = with_stripped_binary();
    let (file, mut packed) = (folder.bytes("shop-gcc.so"), Vec::new());
    flate2::read::GzEncoder::new(&file[..], Default::default()).read_to_end(&mut packed).unwrap();
    let (exact, short) = (file.len().to_string(), (file.len() - 1).to_string());
    for (url, _) in [serve(Answer::Gzip(packed)), serve(Answer::File(file))] {
        fetch(&folder, &url, &[("DEBUGINFOD_MAXSIZE", &exact)]).exits(0).prints(&["shop::Crate"]);
        for (size, cause) in [(&*short, "larger than DEBUGINFOD_MAXSIZE"), ("1M", "not a number")] {
            fetch(&folder, &url, &[("DEBUGINFOD_MAXSIZE", size)]).refuses(&[cause]);
        }
    }
}

#[test]
fn a_server_may_be_a_host_and_port_or_a_folder() {
    let (folder, id) = with_stripped_binary();
    let (url, _) = serve(Answer::File(folder.bytes("shop-gcc.so")));
    fetch(&folder, &url.replace("http://", ""), &[]).exits(0);
    let mirror = format!("file://{}my%20mirror/", folder.path("").display());
    fetch(&folder, &mirror, &[]).refuses(&["does not have it"]);
    folder.write(&format!("my mirror/buildid/{id}/debuginfo"), folder.bytes("shop-gcc.so"));
    fetch(&folder, &mirror, &[]).exits(0).prints(&["shop::Crate"]);
}

#[test]
fn headers_and_passwords_do_not_follow_a_redirect_to_another_server() {
    let (folder, _) = with_stripped_binary();
    let (other, asked_other) = serve(Answer::File(folder.bytes("shop-gcc.so")));
    let (url, asked) = serve(Answer::Redirect(format!("{other}/file")));
    let headers = [("DEBUGINFOD_HEADERS_FILE", "headers")];
    fetch(&folder, &url, &headers).refuses(&["headers", "cannot be read"]);
    folder.write("headers", "\nsecret\n");
    assert!(!fetch(&folder, &url, &headers).refuses(&["line 2"]).err.contains("secret"));
    folder.write("headers", "\u{feff}X-Token: secret\r\n\r\n");
    fetch(&folder, &url.replace("://", "://me:p%40ss@"), &headers).exits(0);
    let (first, second) = (asked.try_recv().unwrap(), asked_other.try_recv().unwrap());
    for header in ["x-token: secret", "authorization: Basic bWU6cEBzcw=="] {
        assert!(first.contains(header) && !second.contains(header), "{first}\n{second}");
    }
    for (location, cause) in [("/again", "more than 10"), ("file:///absent", "neither HTTP")] {
        fetch(&folder, &serve(Answer::Redirect(location.into())).0, &[]).refuses(&[cause]);
    }
}

#[test]
fn a_store_may_have_two_tiers_or_pointers() {
    let folder = Folder::prebuilt();
    let (url, asked) = serve(Answer::Under("/sh/", folder.bytes("shop-msvc64.pdb")));
    std::fs::remove_file(folder.path("shop-msvc64.pdb")).unwrap();
    folder.write("tiers/index2.txt", "");
    let server = [("_NT_SYMBOL_PATH", &*format!("srv*tiers*{url}"))];
    for arguments in ["shop-msvc64.dll --download", "shop-msvc64.dll"] {
        padscan(&folder, &server, arguments).exits(0).prints(&["shop::"]);
    }
    let file = path(&asked.try_recv().unwrap());
    let pointer = format!("pointers{}/file.ptr", file.rsplit_once('/').unwrap().0);
    let store = [("_NT_SYMBOL_PATH", "srv*pointers")];
    folder.write(&pointer, "MSG: withdrawn");
    padscan(&folder, &store, "shop-msvc64.dll").refuses(&["was not found"]);
    folder.write(
        &pointer,
        format!("PATH:{}\r\n", folder.path(&*format!("tiers/sh{file}")).display()),
    );
    padscan(&folder, &store, "shop-msvc64.dll").exits(0).prints(&["shop::"]);
}

#[test]
#[ignore = "needs openssl"]
fn a_companys_own_certificate_is_trusted_once_the_system_has_it() {
    let (folder, id) = with_stripped_binary();
    folder.write(&format!("buildid/{id}/debuginfo"), folder.bytes("shop-gcc.so"));
    let said = folder.sh(&format!(
        r#"unset {}
        new='openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes'
        $new -subj /CN=company -keyout ca.key -out ca.pem
        $new -subj /CN=server -keyout key.pem -out cert.pem -CA ca.pem -CAkey ca.key \
            -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE
        openssl s_server -WWW -accept 127.0.0.1:0 -cert cert.pem -key key.pem > log 2>&1 &
        trap "kill $!" EXIT
        for _ in $(seq 300); do grep -qs ACCEPT log && break; sleep 0.1; done
        export DEBUGINFOD_URLS=https://$(sed -n 's/^ACCEPT //p' log)
        "$PADSCAN" app --download 2>&1 || true
        SSL_CERT_FILE=ca.pem "$PADSCAN" app --download"#,
        PROXY_VARIABLES.join(" ")
    ));
    assert!(said.contains("UnknownIssuer") && said.contains("shop::Crate"), "{said}");
}

/// debuginfod listens on every address, so it runs in a network that has only the loopback.
#[test]
#[ignore = "needs compilers and debuginfod"]
fn debuginfod_itself_serves_a_debug_file_and_its_dwz_file() {
    let folder = Folder::with(&["testbins/src"]);
    let script = format!(
        r#"ip link set lo up
        unset {}
        debuginfod -d :memory: -p 8002 -F "$PWD/served" 2> log & trap "kill $!" EXIT
        export DEBUGINFOD_URLS=http://127.0.0.1:8002 HOME=$PWD
        for _ in $(seq 300); do "$PADSCAN" app --download > out 2> err && break; sleep 0.2; done
        cat out err; ls cache/debuginfod_client/*/debuginfo | wc -l"#,
        PROXY_VARIABLES.join(" ")
    );
    let said = folder.write("serve", script).sh(
        "g++ -g -w -shared -fPIC shop.cpp -o app; cp app twin; mkdir served
         dwz -m served/shared -M /absent/shared.dwz app twin
         objcopy --only-keep-debug app served/app.debug; strip app
         env -u DEBUGINFOD_URLS unshare --net --map-root-user bash serve",
    );
    assert!(said.contains("shop::Crate") && said.ends_with("\n2\n"), "{said}");
}
