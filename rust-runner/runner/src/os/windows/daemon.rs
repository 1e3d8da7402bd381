//! Reaching the agent, and starting exactly one.

use super::command_line::{command_line, system_folder};
use super::process::{Start, has_ended};
use super::shared::open_agents_pipe;
use super::shared::users::{Token, own_user, owner_of_home};
use super::stream::Stream;
use crate::home::Home;
use crate::launch::Launch;
use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind};
use std::os::windows::io::AsRawHandle;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use windows_sys::Win32::System::Threading::{CREATE_BREAKAWAY_FROM_JOB, CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW};

/// A virus scanner can hold up Node's first start for many seconds.
const LOAD_PATIENCE: Duration = Duration::from_secs(20);
const RECHECK: Duration = Duration::from_millis(10);

/// A shim is a copy of the runner in `$CW_HOME\bin`, and `runtime\current` is a file that names the build.
pub fn build_folder() -> Option<PathBuf> {
    let folder = std::env::current_exe().ok()?.parent()?.to_owned();
    if folder.join("agent.mjs").exists() {
        return Some(folder);
    }
    let runtime = folder.parent()?.join("runtime");
    Some(runtime.join(fs::read_to_string(runtime.join("current")).ok()?))
}

/// The file's own name: what a caller typed for it may be in any letter case, or be anything at all.
pub fn own_name() -> String {
    let path = std::env::current_exe().unwrap_or_default();
    path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub fn connect(home: &Home) -> io::Result<Stream> {
    Stream::new(open_agents_pipe(&home.root)?)
}

/// An agent started in a sandbox would be confined with it.
pub fn in_sandbox() -> bool {
    crate::agent::has_sandbox_marker() || Token::of(std::process::id()).is_ok_and(|own| own.is_confined())
}

/// Nothing while another process holds it.
fn lock(path: PathBuf) -> io::Result<Option<File>> {
    let file = OpenOptions::new().write(true).create(true).truncate(false).open(path)?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

/// Starts an agent and waits until it listens. False if one runs, or another caller is starting it.
pub fn start_agent(home: &Home, node: &Path) -> io::Result<bool> {
    if owner_of_home(&home.root)? != own_user()? {
        return Err(ErrorKind::PermissionDenied.into());
    }
    let run = home.root.join("run");
    fs::create_dir_all(&run)?;
    let Some(_starting) = lock(run.join("start.lock"))? else { return Ok(false) };
    // The agent takes this one itself, since no lock can be handed down.
    if lock(run.join("agent.lock"))?.is_none() {
        return Ok(false);
    }
    let (nothing, log) = (File::open("NUL")?, File::create(run.join("agent.log"))?);
    let system = system_folder();
    let mut launch = Launch::new(node.to_owned(), vec![home.build.join("agent.mjs").into(), home.root.clone().into()]);
    // Node starts no program at all without a PATH.
    launch.env = vec![("TEMP".into(), run.into()), ("PATH".into(), system.clone().into())];
    launch.set("SystemRoot", system.parent().unwrap_or(&system));
    let start = |flags| Start {
        command: command_line(&launch),
        env: &launch.env,
        streams: [nothing.as_raw_handle(), log.as_raw_handle(), log.as_raw_handle()],
        inherits_all: false,
        folder: Some(&system),
        flags: CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP | flags,
        job: None,
    };
    // A caller's job may end all its members with it. Not every job lets one go.
    let agent = start(CREATE_BREAKAWAY_FROM_JOB).spawn().or_else(|_| start(0).spawn())?;
    let deadline = Instant::now() + LOAD_PATIENCE;
    while connect(home).is_err() {
        if has_ended(&agent, Some(RECHECK)) || Instant::now() > deadline {
            return Err(ErrorKind::TimedOut.into());
        }
    }
    Ok(true)
}
