//! Carrying out what the agent decided.

use crate::agent::{Connection, Refusal, say};
use crate::home::Home;
use crate::launch::Launch;
use crate::output::Output;
use crate::shim::LONG_PATIENCE;
use crate::{REFUSED, os};
use serde::Deserialize;
use serde_json::json;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

/// As `timeout` exits.
const TIMED_OUT: i32 = 124;

/// `Plan` in `src/protocol/runner.ts`.
#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
pub struct Plan {
    pub path: PathBuf,
    argv: Option<Vec<Word>>,
    extra_args: Vec<String>,
    clear_env: bool,
    env: BTreeMap<String, Option<String>>,
    supervise: bool,
    private_folder: Option<PathBuf>,
    output: Option<Output>,
    timeout: Option<Timeout>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Word {
    Callers(usize),
    Given(String),
}

#[derive(Deserialize)]
struct Timeout {
    ms: u64,
    notice: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Ending {
    exit_status: Option<i32>,
}

impl Plan {
    pub fn only(path: PathBuf) -> Plan {
        Plan { path, ..Plan::default() }
    }

    pub fn launch(&self, callers: &[OsString]) -> Launch {
        let mut launch = Launch::new(self.path.clone(), callers.to_vec());
        if let Some(argv) = &self.argv {
            let mut words = argv.iter().filter_map(|word| match word {
                Word::Callers(index) => callers.get(*index).cloned(),
                Word::Given(text) => Some(text.into()),
            });
            (launch.name, launch.args) = (words.next(), words.collect());
        }
        launch.args.extend(self.extra_args.iter().map(OsString::from));
        if self.clear_env {
            launch.env.clear();
        }
        // Removals first: on Windows two names that differ in letter case are one variable.
        self.env.keys().for_each(|name| launch.unset(name));
        for (name, value) in &self.env {
            value.iter().for_each(|value| launch.set(name, value));
        }
        launch
    }

    /// Stays as the program's parent only to mask its output, or where the agent must act before the caller goes on.
    pub fn carry_out(&self, home: &Home, agent: Connection, launch: &Launch, fix: &str) -> i32 {
        if !self.supervise && self.output.is_none() {
            return exec(launch, fix);
        }
        let mut agent = self.supervise.then_some(agent);
        let timeout = self.timeout.as_ref().map(|timeout| Duration::from_millis(timeout.ms));
        // A fork becomes the program on Unix. Windows starts it.
        #[cfg(unix)]
        let start = || exec(launch, fix);
        #[cfg(windows)]
        let start = launch;
        let status = match &self.output {
            Some(output) => os::run_masked(start, output, timeout),
            None => os::run_forwarding_signals(start).map(Some),
        };
        let status = match status {
            Ok(status) => status,
            Err(error) => return cannot_start(launch, &error, fix),
        };
        let ending = agent.as_mut().map(|agent| {
            agent.send(&json!({ "succeeded": status.is_some_and(|status| status.success()) }))?;
            agent.answer::<Ending>(home, LONG_PATIENCE, || false)
        });
        if let (Some(Err(_)), Some(folder)) = (&ending, &self.private_folder) {
            let _ = std::fs::remove_dir_all(folder);
        }
        match (ending, status) {
            (Some(Ok(Err(refusal))), _) => refusal.report(),
            (Some(Ok(Ok(Ending { exit_status: Some(refused) }))), Some(status)) if status.code().is_some() => refused,
            // A command of the caller's own choosing keeps no login in its folder.
            (Some(Err(_)), _) if self.private_folder.is_some() && self.argv.is_none() => {
                let cause = "the agent ended before this command did, so no change to a login was kept";
                Refusal::new("CW_NO_AGENT", cause, "Run the same command again.", REFUSED).report()
            }
            (_, Some(status)) => os::exit_like(status),
            (_, None) => {
                say(self.timeout.as_ref().map_or("", |timeout| &timeout.notice));
                TIMED_OUT
            }
        }
    }
}

pub fn exec(launch: &Launch, fix: &str) -> i32 {
    cannot_start(launch, &os::exec(launch), fix)
}

fn cannot_start(launch: &Launch, error: &std::io::Error, fix: &str) -> i32 {
    no_tool(&format!("{:?} does not start: {error}", launch.program), fix)
}

pub fn no_tool(cause: &str, fix: &str) -> i32 {
    Refusal::new("CW_NO_TOOL", cause, fix, 127).report()
}
