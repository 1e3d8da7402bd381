//! What both the runner and the addon need of Windows: users, and the client's end of the agent's pipe.

pub mod users;

use std::ffi::OsStr;
use std::fs::{File, OpenOptions};
use std::io::{self, ErrorKind};
use std::os::windows::ffi::OsStrExt;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::Path;
use std::time::Duration;
use users::{Token, own_user, owner_of, owner_of_home};
use windows_sys::Win32::Foundation::{ERROR_PIPE_BUSY, HANDLE, INVALID_HANDLE_VALUE};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_FLAG_OVERLAPPED, FILE_GENERIC_READ, FILE_WRITE_ATTRIBUTES, FILE_WRITE_DATA, SECURITY_IDENTIFICATION,
};
use windows_sys::Win32::System::Pipes::{GetNamedPipeServerProcessId, WaitNamedPipeW};
use windows_sys::Win32::System::Threading::{OpenProcess, PROCESS_QUERY_LIMITED_INFORMATION};

pub const PIPE_PREFIX: &str = r"\\.\pipe\cmdwarden-";
const BUSY_PATIENCE_MS: u32 = 2000;
/// After this long a successor has failed, and the caller starts an agent of its own.
const HANDOVER_PATIENCE: Duration = Duration::from_secs(10);
const HANDOVER_POLL: Duration = Duration::from_millis(10);

pub fn wide(text: impl AsRef<OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

pub fn checked(result: i32) -> io::Result<()> {
    if result == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// For calls that return their error.
pub fn succeeded(code: i32) -> io::Result<()> {
    if code == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(code)) }
}

/// # Safety
/// The text ends in zero, and outlives the result.
pub unsafe fn units_at<'a>(start: *const u16) -> &'a [u16] {
    // SAFETY: as the caller promises.
    unsafe { std::slice::from_raw_parts(start, (0..).take_while(|at| *start.add(*at) != 0).count()) }
}

/// # Safety
/// The text ends in zero.
pub unsafe fn text_at(start: *const u16) -> String {
    // SAFETY: as the caller promises.
    String::from_utf16_lossy(unsafe { units_at(start) })
}

/// # Safety
/// `handle` is what a call has just returned, and has no other owner.
pub unsafe fn owned(handle: HANDLE) -> io::Result<OwnedHandle> {
    if handle.is_null() || handle == INVALID_HANDLE_VALUE {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: as the caller promises.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

pub fn open_process(pid: u32, access: u32) -> io::Result<OwnedHandle> {
    // SAFETY: takes no pointers, and the handle is new.
    unsafe { owned(OpenProcess(access | PROCESS_QUERY_LIMITED_INFORMATION, 0, pid)) }
}

/// Opens the pipe that the home names. A successor cannot take a pipe over, so an agent empties the name before it
/// hands over, and callers wait for the next one.
pub fn open_agents_pipe(root: &Path) -> io::Result<File> {
    let address = root.join(r"run\agent.sock");
    loop {
        let name = std::fs::read_to_string(&address)?;
        if name.is_empty() && age_of(&address)? < HANDOVER_PATIENCE {
            std::thread::sleep(HANDOVER_POLL);
            continue;
        }
        let pipe = open_pipe_named(&name, root);
        if !std::fs::read_to_string(&address).is_ok_and(|now| now != name) {
            return pipe;
        }
    }
}

/// Either way, since the clock may have been set back.
fn age_of(file: &Path) -> io::Result<Duration> {
    Ok(file.metadata()?.modified()?.elapsed().unwrap_or_else(|ahead| ahead.duration()))
}

/// Once its agent has gone anybody may take the name, so the server is checked.
fn open_pipe_named(name: &str, root: &Path) -> io::Result<File> {
    if !name.strip_prefix(PIPE_PREFIX).is_some_and(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit())) {
        return Err(ErrorKind::NotFound.into());
    }
    let mut options = OpenOptions::new();
    // Not the generic right to write, which on a pipe is also the right to serve it.
    options.read(true).access_mode(FILE_GENERIC_READ | FILE_WRITE_DATA | FILE_WRITE_ATTRIBUTES);
    // The server may learn who the client is, but not act as it.
    options.custom_flags(FILE_FLAG_OVERLAPPED).security_qos_flags(SECURITY_IDENTIFICATION);
    let pipe = loop {
        match options.open(name) {
            Err(error) if error.raw_os_error() == Some(ERROR_PIPE_BUSY as i32) => {
                // SAFETY: the name ends in zero and outlives the call.
                checked(unsafe { WaitNamedPipeW(wide(name).as_ptr(), BUSY_PATIENCE_MS) })?
            }
            opened => break opened?,
        }
    };
    if is_served_by(&pipe, &owner_of_home(root)?).unwrap_or(false) { Ok(pipe) } else { Err(ErrorKind::NotFound.into()) }
}

/// No account can make a pipe that another owns. That is all that a sandbox's account can see of the server.
fn is_served_by(pipe: &File, user: &str) -> io::Result<bool> {
    if owner_of(pipe)? != user {
        return Ok(false);
    }
    if own_user()? != user {
        return Ok(true);
    }
    let mut pid = 0;
    // SAFETY: the pipe is open, and the pid a live local.
    checked(unsafe { GetNamedPipeServerProcessId(pipe.as_raw_handle(), &mut pid) })?;
    // A shim runs what its server says, so a server in a sandbox of this user's would get out of it.
    let server = Token::of(pid)?;
    Ok(server.user()? == user && !server.is_confined())
}
