//! The runner's side of the agent's protocol, which `src/protocol/` defines.

use crate::home::Home;
use crate::{REFUSED, os};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::path::PathBuf;
use std::process::Child;
use std::time::{Duration, Instant};

const START_PATIENCE: Duration = Duration::from_secs(5);
/// Longer than the agent lets a card wait.
const CARD_PATIENCE: Duration = Duration::from_secs(115);
const SANDBOX_MARKERS: [&str; 4] =
    ["SANDBOX_RUNTIME", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED", "CURSOR_SANDBOX"];

#[derive(Clone, Copy)]
pub enum Unreachable {
    Sandboxed,
    Down,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Refusal {
    text: String,
    exit_status: i32,
}

impl Refusal {
    /// For the few refusals that the runner words itself.
    pub fn new(code: &str, cause: &str, fix: &str, exit_status: i32) -> Refusal {
        Refusal { text: format!("CmdWarden: {code}: {cause}\n{fix}\n"), exit_status }
    }

    pub fn broken(cause: &str) -> Refusal {
        Refusal::new(
            "CW_NO_AGENT",
            cause,
            "Ask the person to install CmdWarden again and run its `cw harden`.",
            REFUSED,
        )
    }

    pub fn no_node() -> Refusal {
        let text = "CmdWarden: CW_NO_AGENT: its Node is gone. Ask the person to put Node 20.19 or later on PATH and run `cw unlock`, then `cw doctor --fix`.\n";
        Refusal { text: text.into(), exit_status: REFUSED }
    }

    pub fn report(&self) -> i32 {
        say(&self.text);
        self.exit_status
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Frame<T> {
    notice: Option<String>,
    show_card: Option<String>,
    pub error: Option<Refusal>,
    pub result: Option<T>,
}

pub struct Connection {
    stream: BufReader<os::Stream>,
    /// The request, until the agent has said anything.
    unanswered: Option<Value>,
}

impl Connection {
    /// Connects, and starts the agent if none runs. `node` is asked only then.
    pub fn open(home: &Home, node: impl Fn() -> Option<PathBuf>) -> Result<Connection, Unreachable> {
        let deadline = Instant::now() + START_PATIENCE;
        loop {
            match os::connect(home) {
                Ok(stream) => return Ok(Connection { stream: BufReader::new(stream), unanswered: None }),
                Err(_) if os::in_sandbox() => return Err(Unreachable::Sandboxed),
                Err(error) if is_barred(&error) => return Err(why_barred(home)),
                Err(_) if Instant::now() > deadline => return Err(Unreachable::Down),
                Err(_) => {}
            }
            match os::start_agent(home, &node().ok_or(Unreachable::Down)?) {
                Ok(true) => {}
                Ok(false) => std::thread::sleep(Duration::from_millis(2)),
                Err(error) if is_barred(&error) => return Err(why_barred(home)),
                Err(_) => return Err(Unreachable::Down),
            }
        }
    }

    pub fn request(&mut self, method: &str, params: Value) -> io::Result<()> {
        let lossy = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
        // Of a variable that is set twice, programs read the first.
        let mut env = BTreeMap::new();
        for (name, value) in std::env::vars_os() {
            env.entry(lossy(name)).or_insert_with(|| lossy(value));
        }
        let cwd = lossy(std::env::current_dir().unwrap_or_default().into());
        let frame = json!({ "method": method, "params": params, "cwd": cwd, "env": env });
        // When the agent has gone, reading says so too.
        self.send(&frame).or_else(|error| if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })?;
        self.unanswered = Some(frame);
        Ok(())
    }

    pub fn send(&mut self, frame: &Value) -> io::Result<()> {
        let mut line = serde_json::to_vec(frame)?;
        line.push(b'\n');
        // A stopped agent takes no more than the socket's buffer holds.
        self.stream.get_ref().set_write_timeout(Some(START_PATIENCE))?;
        self.stream.get_mut().write_all(&line)
    }

    /// macOS refuses this once the agent has answered and hung up, and the answer must still be read.
    fn set_patience(&mut self, patience: Duration) {
        let _ = self.stream.get_ref().set_read_timeout(Some(patience));
    }

    /// Shows notices and cards until the answer comes. `on_silence` says whether to wait one more `patience`.
    pub fn answer<T: DeserializeOwned>(
        &mut self,
        home: &Home,
        patience: Duration,
        mut on_silence: impl FnMut() -> bool,
    ) -> io::Result<Result<T, Refusal>> {
        self.set_patience(patience);
        let mut card: Option<Child> = None;
        let mut line = Vec::new();
        let answer = loop {
            match self.stream.read_until(b'\n', &mut line) {
                Err(error) if error.kind() == ErrorKind::WouldBlock && on_silence() => continue,
                Err(error) => match self.unanswered.take() {
                    // A reset says that an agent ended with the request unread, so the next one may have it.
                    Some(request) if error.kind() == ErrorKind::ConnectionReset => {
                        *self = crate::shim::connect(home).map_err(|_| error)?;
                        self.send(&request)?;
                        self.set_patience(patience);
                        continue;
                    }
                    _ => break Err(error),
                },
                Ok(_) => self.unanswered = None,
            }
            let frame: Frame<T> = match serde_json::from_slice(&std::mem::take(&mut line)) {
                Ok(frame) => frame,
                Err(error) => break Err(error.into()),
            };
            if let Some(answer) = frame.error.map(Err).or(frame.result.map(Ok)) {
                break Ok(answer);
            }
            say(&frame.notice.unwrap_or_default());
            card = card.or_else(|| show_card(home, frame.show_card?));
            self.set_patience(CARD_PATIENCE);
        };
        // The card gives the terminal back before the tool takes it.
        if let Some(mut card) = card {
            card.wait()?;
        }
        answer
    }
}

pub fn has_sandbox_marker() -> bool {
    SANDBOX_MARKERS.iter().any(|name| std::env::var_os(name).is_some())
}

/// Writes to standard error, which the caller may have closed.
pub fn say(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

/// The card uses the terminal itself, and none of the command's three streams.
fn show_card(home: &Home, id: String) -> Option<Child> {
    let terminal = || os::terminal().ok();
    let mut command = home.cli(vec!["gate".into(), "--request".into(), id.into()]).ok()?.command();
    command.stdin(os::keyboard().ok()?).stdout(terminal()?).stderr(terminal()?).spawn().ok()
}

fn is_barred(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem)
}

/// A sandbox leaves a folder's permissions as they are. `readOnlyHome` in TypeScript words the other cause.
fn why_barred(home: &Home) -> Unreachable {
    let nearest = home.root.join("run").ancestors().find_map(|folder| folder.metadata().ok());
    if nearest.is_some_and(|folder| folder.permissions().readonly()) {
        Unreachable::Down
    } else {
        Unreachable::Sandboxed
    }
}
