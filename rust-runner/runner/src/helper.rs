//! The credential helper of docker, aws and kubectl. The agent speaks each tool's protocol.

use crate::REFUSED;
use crate::agent::Unreachable;
use crate::home::Home;
use crate::shim::{LONG_PATIENCE, MAX_CREDENTIAL_BYTES, connect, without_agent};
use serde::Deserialize;
use serde_json::json;
use std::ffi::OsString;
use std::io::{Read, Write};

/// `HelperAnswer` in `src/protocol/runner.ts`.
#[derive(Deserialize)]
struct Answer {
    output: String,
    #[serde(default)]
    status: i32,
}

/// Only docker writes to its helper. The others leave it the command's own standard input.
pub fn for_docker(home: &Home, args: &[OsString]) -> i32 {
    let mut input = Vec::new();
    if args.first().is_some_and(|action| action == "get" || action == "store" || action == "erase") {
        let _ = std::io::stdin().take(MAX_CREDENTIAL_BYTES).read_to_end(&mut input);
    }
    run(home, "docker", args, &input)
}

pub fn run(home: &Home, tool: &str, args: &[OsString], input: &[u8]) -> i32 {
    let words: Vec<_> = args.iter().map(|arg| arg.to_string_lossy()).collect();
    let params = json!({ "tool": tool, "args": words, "input": String::from_utf8_lossy(input) });
    let asked = connect(home).and_then(|mut agent| {
        let sent = agent.request("helper", params);
        sent.and_then(|()| agent.answer::<Answer>(home, LONG_PATIENCE, || false)).map_err(|_| Unreachable::Down)
    });
    match asked {
        Ok(Ok(answer)) => {
            let _ = std::io::stdout().write_all(answer.output.as_bytes());
            answer.status
        }
        Ok(Err(refusal)) => refusal.report(),
        Err(cause) => {
            let refusal = without_agent(home, cause, &format!("{tool}-credential"), args).err();
            refusal.map_or(REFUSED, |refusal| refusal.report())
        }
    }
}
