//! A harness's hook. It passes the payload to the agent and prints the answer. Whatever goes wrong, it stays neutral:
//! no output and status 0, since the shim is the gate.

use crate::agent::Connection;
use crate::home::Home;
use serde::Deserialize;
use serde_json::json;
use std::ffi::OsStr;
use std::fs::OpenOptions;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::time::Duration;

/// Escaped once more, it still fits in a request.
const MAX_PAYLOAD_BYTES: u64 = 3 << 20;
/// Under the shortest time that a harness gives a hook.
const PATIENCE: Duration = Duration::from_secs(4);

/// `HookAnswer` in `src/protocol/hook.ts`.
#[derive(Deserialize, Default)]
#[serde(default)]
struct Answer {
    stdout: String,
    stderr: String,
    status: i32,
    append: Option<Append>,
}

#[derive(Deserialize)]
struct Append {
    path: PathBuf,
    text: String,
}

/// Only the hook at the start of a session `may_start` the agent.
pub fn run(home: &Home, harness: &OsStr, may_start: bool) -> i32 {
    let answer = ask(home, harness, may_start).unwrap_or_default();
    if let Some(Append { path, text }) = answer.append {
        let file = OpenOptions::new().append(true).create(true).open(path);
        let _ = file.and_then(|mut file| file.write_all(text.as_bytes()));
    }
    let _ = io::stdout().write_all(answer.stdout.as_bytes()).and_then(|()| io::stdout().flush());
    let _ = io::stderr().write_all(answer.stderr.as_bytes());
    answer.status
}

fn ask(home: &Home, harness: &OsStr, may_start: bool) -> Option<Answer> {
    let mut payload = Vec::new();
    io::stdin().take(MAX_PAYLOAD_BYTES).read_to_end(&mut payload).ok()?;
    // The rest is read too, so that the harness does not write to a closed pipe.
    if io::copy(&mut io::stdin(), &mut io::sink()).ok()? > 0 {
        return None;
    }
    let node = || home.launch_file().filter(|_| may_start).and_then(|file| crate::node::for_agent(&file.node));
    let mut agent = Connection::open(home, node).ok()?;
    let params = json!({ "harness": harness.to_string_lossy(), "payload": String::from_utf8_lossy(&payload) });
    agent.request("hook.run", params).ok()?;
    agent.answer(home, PATIENCE, || false).ok()?.ok()
}
