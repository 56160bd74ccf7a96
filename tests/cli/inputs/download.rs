//! `--download`, against servers that each test starts on the loopback address.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};

use crate::support::*;

const PROXY_VARIABLES: [&str; 6] =
    ["ALL_PROXY", "all_proxy", "HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy"];

enum Answer {
    File(Vec<u8>),
    Absent,
    /// It promises more than it sends, and falls silent.
    Stall,
}

/// Gives every request the same answer. Returns its URL, and the paths that it is asked for.
fn serve(answer: Answer) -> (String, Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (url, (log, asked)) = (format!("http://{}", listener.local_addr().unwrap()), channel());
    std::thread::spawn(move || {
        let mut stalled = Vec::new();
        for mut client in listener.incoming().flatten() {
            let lines = BufReader::new(&client).lines().map_while(Result::ok);
            let request: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
            let _ = log.send(request[0].split(' ').nth(1).unwrap().to_owned());
            let (status, length, body) = match &answer {
                Answer::File(bytes) => (200, bytes.len(), &bytes[..]),
                Answer::Absent => (404, 0, &[][..]),
                Answer::Stall => (200, 1000, &b"\x7fELF"[..]),
            };
            write!(client, "HTTP/1.1 {status} -\r\nContent-Length: {length}\r\n\r\n").unwrap();
            client.write_all(body).unwrap();
            stalled.push(client);
        }
    });
    (url, asked)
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
    assert_eq!(asked.try_iter().collect::<Vec<_>>(), [format!("/buildid/{id}/debuginfo")]);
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
    let [path] = &asked.try_iter().collect::<Vec<_>>()[..] else { panic!("one request") };
    let ["", "symbols", "shop-msvc64.pdb", key, "shop-msvc64.pdb"] =
        path.split('/').collect::<Vec<_>>()[..]
    else {
        panic!("{path}")
    };
    assert!(key.len() == 33 && folder.path(format!("store/shop-msvc64.pdb/{key}")).is_dir());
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
