//! The `cw` commands that hand out a secret. The agent reads their arguments, and the runner can show their card.

use crate::agent::{Connection, Refusal, Unreachable};
use crate::home::Home;
use crate::plan::Plan;
use crate::shim::{LONG_PATIENCE, connect};
use crate::{REFUSED, os};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use std::ffi::OsString;
use std::fs::File;
use std::io::{Read, Write};

/// `MAX_INPUT_BYTES` in `src/protocol/inject.ts`, and one more to tell a file that is too large.
const MAX_FILE_BYTES: u64 = (1 << 20) + 1;

/// `InjectApi` in `src/protocol/inject.ts`.
#[derive(Deserialize)]
struct Step {
    #[serde(default)]
    read: Vec<String>,
    #[serde(default)]
    plan: Plan,
}

#[derive(Deserialize)]
struct Printed {
    output: String,
}

pub fn wants_help(args: &[OsString]) -> bool {
    args.iter().take_while(|arg| *arg != "--").any(|arg| arg == "--help" || arg == "-h")
}

pub fn inject(home: &Home, args: &[OsString]) -> Result<i32, Refusal> {
    let words: Vec<_> = args.iter().map(|arg| arg.to_string_lossy()).collect();
    let (mut agent, mut step) = ask::<Step>(home, "inject.run", json!({ "args": words }))?;
    if !step.read.is_empty() {
        let files: Map<_, _> = step.read.iter().map(|path| (path.clone(), file_as_json(path))).collect();
        (agent, step) = ask(home, "inject.run", json!({ "args": words, "files": files }))?;
    }
    let fix = "Check the program, and a script's first line, such as #!/bin/sh.";
    Ok(step.plan.carry_out(home, agent, &step.plan.launch(args), fix))
}

pub fn print(home: &Home, name: &OsString, format: &OsString) -> Result<i32, Refusal> {
    let params = json!({ "name": name.to_string_lossy(), "format": format.to_string_lossy() });
    let (_, Printed { output }) = ask(home, "secrets.print", params)?;
    Ok(os::standard(1).write_all(output.as_bytes()).map_or(1, |()| 0))
}

/// With the caller's own rights and descriptors, which the agent does not have. Each byte becomes one character.
fn file_as_json(path: &str) -> Value {
    let mut bytes = Vec::new();
    match File::open(path).and_then(|file| file.take(MAX_FILE_BYTES).read_to_end(&mut bytes)) {
        Ok(_) => json!({ "bytes": bytes.into_iter().map(char::from).collect::<String>() }),
        Err(error) => json!({ "error": error.kind().to_string() }),
    }
}

fn ask<T: DeserializeOwned>(home: &Home, method: &str, params: Value) -> Result<(Connection, T), Refusal> {
    let mut agent = connect(home).map_err(out_of_reach)?;
    let answer = agent.request(method, params).and_then(|()| agent.answer(home, LONG_PATIENCE, || false));
    Ok((agent, answer.map_err(|_| out_of_reach(Unreachable::Down))??))
}

fn out_of_reach(cause: Unreachable) -> Refusal {
    let (code, cause, fix) = match cause {
        Unreachable::Sandboxed => (
            "CW_SANDBOXED",
            "a sandbox keeps this command from reaching the CmdWarden agent",
            "Run it outside the sandbox, or ask the person to let it out. Do not look for another credential.",
        ),
        Unreachable::Down => (
            "CW_NO_AGENT",
            "the agent does not answer",
            "Ask the person to run `cw agent start`, then `cw doctor`. Do not look for another credential.",
        ),
    };
    Refusal::new(code, cause, fix, REFUSED)
}
