//! `cw-runner --confine OPTION... -- PROGRAM ARG...` becomes the program, confined as the options say. They come from
//! `src/platform/confinement/runner.ts`. With no program, it only finds out whether the system can do it.

mod broker;
mod descriptors;
mod filter;
mod landlock;
mod mounts;
mod namespaces;
mod supervise;

pub use namespaces::hold;

use crate::agent::{Refusal, say};
use crate::launch::Launch;
use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::OsStrExt;

/// What root keeps: CHOWN, DAC_OVERRIDE, FOWNER, FSETID, KILL, SETGID, SETUID and NET_BIND_SERVICE. None undoes a mount or a rule.
const KEPT_CAPABILITIES: u32 = 0b100_1111_1011;

/// Each is written `NAME=VALUE`, and may be repeated.
struct Options<'a>(&'a [OsString]);

impl Options<'_> {
    fn all(&self, name: &str) -> Vec<&OsStr> {
        let values = self.0.iter().filter_map(|word| word.as_bytes().strip_prefix(name.as_bytes())?.strip_prefix(b"="));
        values.map(OsStr::from_bytes).collect()
    }
}

fn checked(result: impl Into<i64>) -> io::Result<i32> {
    let result = result.into();
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result as i32) }
}

pub fn run(args: &[OsString]) -> i32 {
    let (options, command) = args.split_at(args.iter().position(|word| word == "--").unwrap_or(args.len()));
    let start = || match command {
        [_, program, rest @ ..] => crate::plan::exec(
            &Launch::new(program.into(), rest.to_vec()),
            "Check the program, and a script's first line, such as #!/bin/sh.",
        ),
        _ => 0,
    };
    confine(&Options(options), start).unwrap_or_else(|error| {
        if command.is_empty() {
            say(&error.to_string());
            return crate::REFUSED;
        }
        let fix = "Add --no-confine to start it guarded, but free to do all that you can. See docs/run.md.";
        Refusal::new("CW_NO_CONFINEMENT", &format!("the sandbox does not start: {error}"), fix, crate::REFUSED).report()
    })
}

/// Where it forks, both processes return, each with its own exit status.
fn confine(options: &Options, start: impl FnOnce() -> i32) -> io::Result<i32> {
    // SAFETY: takes no pointers.
    checked(unsafe { libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1usize, 0usize, 0usize, 0usize) })?;
    if let [program, args @ ..] = &options.all("bwrap")[..] {
        let holder = namespaces::Holder::start(program, args)?;
        let isolates = args.contains(&OsStr::new("--unshare-pid"));
        let broker = if isolates { Some(broker::start(&holder)?) } else { None };
        holder.join(isolates, || mounts::finish(options))?;
        if let Some(broker) = broker {
            // Only a child can be in the new PID namespace.
            if let Some(status) = supervise::fork()? {
                return Ok(super::exit_like(status));
            }
            descriptors::send(&broker, &filter::refer_to_broker()?)?;
        }
    }
    landlock::restrict(options)?;
    drop_capabilities()?;
    filter::refuse_calls()?;
    Ok(start())
}

/// With no new privileges, not even root gets them back by starting a program.
fn drop_capabilities() -> io::Result<()> {
    let mut header = [0x2008_0522_u32, 0];
    let mut sets = [[0_u32; 3]; 2];
    // SAFETY: version 3 of the header goes with two records of three sets.
    unsafe {
        checked(libc::syscall(libc::SYS_capget, header.as_mut_ptr(), sets.as_mut_ptr()))?;
        sets = [sets[0].map(|set| set & KEPT_CAPABILITIES), [0; 3]];
        checked(libc::syscall(libc::SYS_capset, header.as_mut_ptr(), sets.as_ptr())).map(drop)
    }
}
