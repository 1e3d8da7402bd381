//! A tool's shim, and git's credential helper.

use crate::REFUSED;
use crate::agent::{Connection, Frame, Refusal, Unreachable};
use crate::home::Home;
use crate::launch::Launch;
use crate::node;
use crate::plan::{Plan, exec, no_tool};
use serde::Deserialize;
use serde_json::json;
use std::cell::LazyCell;
use std::ffi::OsString;
use std::io::{BufReader, Read, Write};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

/// A local command goes ahead without an agent that is silent for this long. Others wait ten times as long.
const PATIENCE: Duration = Duration::from_secs(2);
pub const LONG_PATIENCE: Duration = Duration::from_secs(20);
pub const MAX_CREDENTIAL_BYTES: u64 = 1 << 20;
/// Counts the shims above a process. Only a "real" tool that starts its shim again gets as deep as the limit.
const DEPTH_VARIABLE: &str = "CW_SHIM_DEPTH";
const MAX_DEPTH: u32 = 16;
const REINSTALL: &str = "Install the tool and run `cw harden` again.";

#[derive(Deserialize)]
struct HelperAnswer {
    output: String,
}

pub fn run(home: &Home, tool: &str, args: Vec<OsString>) -> i32 {
    if depth() >= MAX_DEPTH {
        return no_tool(&format!("the pinned {tool} only starts CmdWarden's shim again"), REINSTALL);
    }
    let offline = |cause| plain_local(home, tool, &args).map_or_else(|| without_agent(home, cause, tool, &args), Ok);
    let when_down = LazyCell::new(|| offline(Unreachable::Down));
    let go_alone = |verdict: &Result<PathBuf, Refusal>| match verdict {
        Ok(path) => exec(&launch(&Plan::only(path.clone()), &args), REINSTALL),
        Err(refusal) => refusal.report(),
    };
    let mut agent = match connect(home) {
        Ok(agent) => agent,
        Err(cause) => return go_alone(&offline(cause)),
    };
    let mut silences = 0;
    let wait_on = || {
        silences += 1;
        PATIENCE * silences < LONG_PATIENCE && when_down.is_err()
    };
    let words: Vec<_> = args.iter().map(|arg| arg.to_string_lossy()).collect();
    let sent = agent.request("run", json!({ "tool": tool, "args": words }));
    match sent.and_then(|()| agent.answer::<Plan>(home, PATIENCE, wait_on)) {
        Ok(Ok(plan)) => plan.carry_out(home, agent, &launch(&plan, &args), REINSTALL),
        Ok(Err(refusal)) => refusal.report(),
        Err(_) => go_alone(&when_down),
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
        Ok(Err(refusal)) => ("quit=1\n".into(), refusal.report()),
        Err(cause) => {
            let refusal = without_agent(home, cause, "git-credential", args).err();
            ("quit=1\n".into(), refusal.map_or(REFUSED, |refusal| refusal.report()))
        }
    };
    let _ = std::io::stdout().write_all(output.as_bytes());
    status
}

pub fn connect(home: &Home) -> Result<Connection, Unreachable> {
    Connection::open(home, || node::for_agent(&home.launch_file()?.node))
}

fn depth() -> u32 {
    std::env::var(DEPTH_VARIABLE).ok().and_then(|depth| depth.parse().ok()).unwrap_or(0)
}

fn launch(plan: &Plan, args: &[OsString]) -> Launch {
    let mut launch = plan.launch(args);
    launch.set(DEPTH_VARIABLE, (depth() + 1).to_string());
    launch
}

/// The real tool, if the first argument is on the list of verbs that are always `local`.
fn plain_local(home: &Home, tool: &str, args: &[OsString]) -> Option<PathBuf> {
    let known = home.launch_file()?.tools.remove(tool)?;
    let first = args.first()?;
    known.local_verbs.iter().any(|verb| first == verb.as_str()).then_some(known.path)
}

/// Asks the classifier through Node, which names the real tool for a `local` command and words every refusal.
pub fn without_agent(home: &Home, cause: Unreachable, tool: &str, args: &[OsString]) -> Result<PathBuf, Refusal> {
    let file = home.launch_file().ok_or_else(|| Refusal::broken("launch.json is missing or damaged"))?;
    let program = node::for_caller(&file.node).ok_or_else(Refusal::no_node)?;
    let agent_lacks_node = matches!(cause, Unreachable::Down) && node::for_agent(&file.node).is_none();
    let cause = match cause {
        Unreachable::Sandboxed => "sandboxed",
        Unreachable::Down => "down",
    };
    let lead = [home.build.join("offline.mjs").into(), home.root.clone().into(), cause.into(), tool.into()];
    let mut node = Launch::new(program, lead.into_iter().chain(args.iter().cloned()).collect());
    node.unset("NODE_OPTIONS");
    let no_node = |error| Refusal::broken(&format!("Node does not start ({error})"));
    let mut node =
        node.command().stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().map_err(no_node)?;
    let frame =
        node.stdout.take().and_then(|output| serde_json::from_reader::<_, Frame<Plan>>(BufReader::new(output)).ok());
    // The wait fails if the caller ignores SIGCHLD, which does no harm.
    let _ = node.wait();
    match frame {
        Some(Frame { result: Some(plan), .. }) => Ok(plan.path),
        _ if agent_lacks_node => Err(Refusal::no_node()),
        Some(Frame { error: Some(refusal), .. }) => Err(refusal),
        _ => Err(Refusal::broken("the agent's files are damaged")),
    }
}
