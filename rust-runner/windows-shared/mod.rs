//! What both the runner and the addon need of Windows: users, and the client's end of the agent's pipe.

use std::ffi::OsStr;
use std::fs::{File, OpenOptions};
use std::io::{self, ErrorKind};
use std::os::windows::ffi::OsStrExt;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::Path;
use std::ptr::null_mut;
use windows_sys::Win32::Foundation::{ERROR_PIPE_BUSY, HANDLE, INVALID_HANDLE_VALUE};
use windows_sys::Win32::Security::{GetLengthSid, GetTokenInformation, TOKEN_QUERY, TOKEN_USER, TokenUser};
use windows_sys::Win32::Storage::FileSystem::{FILE_FLAG_OVERLAPPED, SECURITY_IDENTIFICATION};
use windows_sys::Win32::System::Pipes::{GetNamedPipeServerProcessId, WaitNamedPipeW};
use windows_sys::Win32::System::Threading::{OpenProcess, OpenProcessToken, PROCESS_QUERY_LIMITED_INFORMATION};

pub const PIPE_PREFIX: &str = r"\\.\pipe\cmdwarden-";
const BUSY_PATIENCE_MS: u32 = 2000;

pub fn wide(text: impl AsRef<OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

pub fn checked(result: i32) -> io::Result<()> {
    if result == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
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

/// The security identifier of the user that a process runs as.
pub fn user_of(pid: u32) -> io::Result<Vec<u32>> {
    let process = open_process(pid, 0)?;
    let (mut token, mut buffer, mut length) = (null_mut(), [0u64; 16], 0);
    // SAFETY: the buffer is aligned and as large as is said, and the identifier lies within it.
    unsafe {
        checked(OpenProcessToken(process.as_raw_handle(), TOKEN_QUERY, &mut token))?;
        let (token, size) = (owned(token)?, size_of_val(&buffer) as u32);
        checked(GetTokenInformation(token.as_raw_handle(), TokenUser, buffer.as_mut_ptr().cast(), size, &mut length))?;
        let user = (*buffer.as_ptr().cast::<TOKEN_USER>()).User.Sid;
        Ok(std::slice::from_raw_parts(user.cast::<u32>(), GetLengthSid(user) as usize / 4).to_vec())
    }
}

pub fn is_own(pid: u32) -> bool {
    matches!((user_of(pid), user_of(std::process::id())), (Ok(theirs), Ok(ours)) if theirs == ours)
}

/// Opens the pipe that this file names. Once its agent has gone anybody may take the name, so the server is checked.
pub fn open_agents_pipe(address_file: &Path) -> io::Result<File> {
    let name = std::fs::read_to_string(address_file)?;
    if !name.strip_prefix(PIPE_PREFIX).is_some_and(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit())) {
        return Err(ErrorKind::NotFound.into());
    }
    let mut options = OpenOptions::new();
    // The server may learn who the client is, but not act as it.
    options.read(true).write(true).custom_flags(FILE_FLAG_OVERLAPPED).security_qos_flags(SECURITY_IDENTIFICATION);
    let pipe = loop {
        match options.open(&name) {
            Err(error) if error.raw_os_error() == Some(ERROR_PIPE_BUSY as i32) => {
                // SAFETY: the name ends in zero and outlives the call.
                checked(unsafe { WaitNamedPipeW(wide(&name).as_ptr(), BUSY_PATIENCE_MS) })?
            }
            opened => break opened?,
        }
    };
    let mut server = 0;
    // SAFETY: the pipe is open, and the pid a live local.
    checked(unsafe { GetNamedPipeServerProcessId(pipe.as_raw_handle(), &mut server) })?;
    if is_own(server) { Ok(pipe) } else { Err(ErrorKind::NotFound.into()) }
}
