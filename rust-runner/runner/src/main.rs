//! The runner is every shim, the git credential helper and `$CW_HOME/bin/cw`. It holds no policy: it asks the agent
//! and does what it is told.

// Rust's own start-up would ignore SIGPIPE and reopen closed streams, and the real tool would inherit both.
#![no_main]
#![deny(unsafe_code)]

mod agent;
mod helper;
mod home;
mod hook;
mod launch;
mod node;
#[allow(unsafe_code)]
#[cfg_attr(windows, path = "os/windows/mod.rs")]
mod os;
mod output;
mod plan;
mod secrets;
mod shim;

use home::Home;
use std::ffi::OsString;
use std::path::Path;

const REFUSED: i32 = 77;

#[allow(unsafe_code)]
#[unsafe(no_mangle)]
extern "C" fn main() -> i32 {
    os::reserve_closed_streams();
    let name = os::own_name();
    let args: Vec<OsString> = std::env::args_os().skip(1).collect();
    #[cfg(target_os = "linux")]
    match (&*name, args.as_slice()) {
        ("cw-runner", [flag, rest @ ..]) if flag == "--confine" => return os::confine::run(rest),
        ("cw-runner", [flag]) if flag == "--hold" => {
            return os::confine::hold().map_or_else(|error| broken(&error.to_string()), |()| 0);
        }
        _ => {}
    }
    let Some(home) = Home::of_this_binary() else {
        return broken("the shim cannot find its own folder");
    };
    match (&*name, args.as_slice()) {
        ("cw-runner", [flag, root, node, rest @ ..]) if flag == "--inject" => {
            secrets::inject(&home.with_root(root).with_node(node), rest).unwrap_or_else(|refusal| refusal.report())
        }
        ("cw-runner", [flag, root, node, name, format]) if flag == "--print" => {
            secrets::print(&home.with_root(root).with_node(node), name, format)
                .unwrap_or_else(|refusal| refusal.report())
        }
        ("cw" | "cmdwarden", [verb, rest @ ..]) if verb == "inject" && !secrets::wants_help(rest) => {
            secrets::inject(&home.or_named_in_environment(), rest).unwrap_or_else(|refusal| refusal.report())
        }
        #[cfg(windows)]
        ("cw-runner", [flag, program, rest @ ..]) if flag == "--run" => {
            plan::exec(&launch::Launch::new(program.into(), rest.to_vec()), "Install it again.")
        }
        ("cw-runner", [flag, root, node]) if flag == "--start-agent" => {
            match agent::Connection::open(&home.with_root(root), || Some(Path::new(node).to_owned())) {
                Ok(_) => 0,
                Err(agent::Unreachable::Sandboxed) => REFUSED,
                Err(agent::Unreachable::Down) => 1,
            }
        }
        ("cw" | "cmdwarden", [topic, verb, harness, flags @ ..]) if topic == "hook" && verb == "run" => {
            hook::run(&home, harness, flags.iter().any(|flag| flag == "--start"))
        }
        ("cw" | "cmdwarden", _) => match home.or_named_in_environment().cli(args) {
            Ok(cli) => broken(&format!("Node does not start ({})", os::exec(&cli))),
            Err(refusal) => refusal.report(),
        },
        ("git-credential-cmdwarden", _) => shim::credential_helper(&home, &args),
        ("docker-credential-cmdwarden", _) => helper::for_docker(&home, &args),
        ("cmdwarden-credential", [tool, rest @ ..]) => helper::run(&home, &tool.to_string_lossy(), rest, &[]),
        (tool, _) => shim::run(&home, tool, args),
    }
}

fn broken(cause: &str) -> i32 {
    agent::Refusal::broken(cause).report()
}
