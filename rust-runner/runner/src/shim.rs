//! A tool's shim, and git's credential helper.

use crate::agent::{Connection, Frame, Refusal, Unreachable, say};
use crate::home::Home;
use crate::launch::Launch;
use crate::{REFUSED, broken, os};
use serde::Deserialize;
use serde_json::json;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{Read, Write};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

/// A plain local command goes ahead without an agent that is silent for this long. Others wait ten times as long.
const PATIENCE: Duration = Duration::from_secs(2);
const LONG_PATIENCE: Duration = Duration::from_secs(20);
const MAX_CREDENTIAL_BYTES: u64 = 1 << 20;

/// `Plan` in `src/protocol/runner.ts`.
#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
struct Plan {
    path: PathBuf,
    extra_args: Vec<String>,
    clear_env: bool,
    env: BTreeMap<String, Option<String>>,
    supervise: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Ending {
    exit_status: Option<i32>,
}

#[derive(Deserialize)]
struct HelperAnswer {
    output: String,
}

pub fn run(home: &Home, tool: &str, args: Vec<OsString>) -> i32 {
    let words: Vec<_> = args.iter().map(|arg| arg.to_string_lossy().into_owned()).collect();
    let asked = connect(home).and_then(|mut agent| {
        let mut silences = 0;
        let wait_on = || {
            silences += 1;
            PATIENCE * silences < LONG_PATIENCE && plain_local(home, tool, &words).is_none()
        };
        let sent = agent.request("run", json!({ "tool": tool, "args": words }));
        let answer = sent.and_then(|()| agent.answer::<Plan>(home, PATIENCE, wait_on));
        answer.map(|answer| (answer, agent)).map_err(|_| Unreachable::Down)
    });
    match asked {
        Ok((Ok(plan), agent)) if plan.supervise => supervise(home, agent, &launch(plan, args)),
        Ok((Ok(plan), _)) => exec(&launch(plan, args)),
        Ok((Err(refusal), _)) => refuse(&refusal),
        Err(cause) => match plain_local(home, tool, &words).map_or_else(|| without_agent(home, cause, tool, &args), Ok)
        {
            Ok(path) => exec(&Launch::new(path, args)),
            Err(status) => status,
        },
    }
}

pub fn credential_helper(home: &Home, args: &[OsString]) -> i32 {
    let action = args.last().map(|arg| arg.to_string_lossy()).unwrap_or_default();
    let mut input = Vec::new();
    let _ = std::io::stdin().take(MAX_CREDENTIAL_BYTES).read_to_end(&mut input);
    let asked = connect(home).and_then(|mut agent| {
        let sent = agent.request("credential", json!({ "action": action, "input": String::from_utf8_lossy(&input) }));
        sent.and_then(|()| agent.answer::<HelperAnswer>(home, LONG_PATIENCE, || false)).map_err(|_| Unreachable::Down)
    });
    // `quit` keeps git from asking for a password as though there were no login.
    let (output, status) = match asked {
        Ok(Ok(answer)) => (answer.output, 0),
        Ok(Err(refusal)) => ("quit=1\n".into(), refuse(&refusal)),
        Err(cause) => ("quit=1\n".into(), without_agent(home, cause, "git-credential", args).err().unwrap_or(REFUSED)),
    };
    let _ = std::io::stdout().write_all(output.as_bytes());
    status
}

fn connect(home: &Home) -> Result<Connection, Unreachable> {
    Connection::open(home, || Some(home.launch_file()?.node))
}

fn launch(plan: Plan, mut args: Vec<OsString>) -> Launch {
    args.extend(plan.extra_args.into_iter().map(OsString::from));
    let mut launch = Launch::new(plan.path, args);
    if plan.clear_env {
        launch.env.clear();
    }
    for (name, value) in plan.env {
        match value {
            Some(value) => launch.set(&name, value),
            None => launch.unset(&name),
        }
    }
    launch
}

fn exec(launch: &Launch) -> i32 {
    cannot_start(launch, &os::exec(launch))
}

/// Stays as the tool's parent, for a run whose end the agent must act on before the caller goes on.
fn supervise(home: &Home, mut agent: Connection, launch: &Launch) -> i32 {
    let status = match os::run_forwarding_signals(launch, exec) {
        Ok(status) => status,
        Err(error) => return cannot_start(launch, &error),
    };
    let sent = agent.send(&json!({ "succeeded": status.success() }));
    match sent.and_then(|()| agent.answer::<Ending>(home, LONG_PATIENCE, || false)) {
        Ok(Err(refusal)) => refuse(&refusal),
        Ok(Ok(Ending { exit_status: Some(refused) })) if status.code().is_some() => refused,
        _ => os::exit_like(status),
    }
}

fn cannot_start(launch: &Launch, error: &std::io::Error) -> i32 {
    let path = &launch.program;
    say(&format!("CmdWarden: CW_NO_TOOL: {path:?} does not start: {error}\nInstall it and run `cw harden` again.\n"));
    127
}

fn refuse(refusal: &Refusal) -> i32 {
    say(&refusal.text);
    refusal.exit_status
}

/// The real tool, if the first argument is on the list of verbs that are always `local`.
fn plain_local(home: &Home, tool: &str, words: &[String]) -> Option<PathBuf> {
    let known = home.launch_file()?.tools.remove(tool)?;
    known.local_verbs.contains(words.first()?).then_some(known.path)
}

/// Asks the classifier through Node, which names the real tool for a `local` command and words every refusal.
fn without_agent(home: &Home, cause: Unreachable, tool: &str, args: &[OsString]) -> Result<PathBuf, i32> {
    let file = home.launch_file().ok_or_else(|| broken("launch.json is missing or damaged"))?;
    let cause = match cause {
        Unreachable::Sandboxed => "sandboxed",
        Unreachable::Down => "down",
    };
    let lead = [home.build.join("offline.mjs").into(), home.root.clone().into(), cause.into(), tool.into()];
    let mut node = Launch::new(file.node, lead.into_iter().chain(args.iter().cloned()).collect());
    node.unset("NODE_OPTIONS");
    let output = node.command().stdin(Stdio::null()).output();
    let output = output.map_err(|error| broken(&format!("Node does not start ({error})")))?;
    match serde_json::from_slice::<Frame<Plan>>(&output.stdout) {
        Ok(Frame { result: Some(plan), .. }) => Ok(plan.path),
        Ok(Frame { error: Some(refusal), .. }) => Err(refuse(&refusal)),
        _ => Err(broken("the agent's files are damaged")),
    }
}
