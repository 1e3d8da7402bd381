//! A program to start. Arguments and variables stay bytes, so the tool gets exactly what the caller gave.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::process::Command;

pub struct Launch {
    pub program: PathBuf,
    /// What the program is told that it was called, if not its path.
    pub name: Option<OsString>,
    pub args: Vec<OsString>,
    pub env: Vec<(OsString, OsString)>,
}

impl Launch {
    pub fn new(program: PathBuf, args: Vec<OsString>) -> Launch {
        Launch { program, name: None, args, env: std::env::vars_os().collect() }
    }

    pub fn unset(&mut self, name: &str) {
        self.env.retain(|(held, _)| if cfg!(windows) { !held.eq_ignore_ascii_case(name) } else { held != name });
    }

    pub fn set(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.unset(name);
        self.env.push((name.into(), value.as_ref().into()));
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.args).env_clear().envs(self.env.iter().cloned());
        command
    }
}
