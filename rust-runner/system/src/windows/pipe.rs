//! The agent's named pipe. Node's own server would not say who a client is, nor keep other users out.

use super::access::Rules;
use super::shared::users::Token;
use super::shared::{PIPE_PREFIX, checked, open_agents_pipe, owned, wide};
use napi::bindgen_prelude::Function;
use napi::threadsafe_function::ThreadsafeFunctionCallMode;
use napi_derive::napi;
use std::fs::OpenOptions;
use std::io::{self, ErrorKind};
use std::os::windows::io::{AsRawHandle, IntoRawHandle, OwnedHandle};
use std::ptr::{null, null_mut};
use std::sync::Mutex;
use std::time::{Duration, Instant};
use windows_sys::Win32::Foundation::{ERROR_IO_PENDING, HANDLE};
use windows_sys::Win32::Security::{RevertToSelf, TOKEN_QUERY};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_FLAG_FIRST_PIPE_INSTANCE, FILE_FLAG_OVERLAPPED, PIPE_ACCESS_DUPLEX, WRITE_DAC,
};
use windows_sys::Win32::System::IO::{GetOverlappedResult, OVERLAPPED};
use windows_sys::Win32::System::LibraryLoader::{GetModuleHandleW, GetProcAddress};
use windows_sys::Win32::System::Pipes::*;
use windows_sys::Win32::System::Threading::{CreateEventW, GetCurrentThread, OpenThreadToken};

const BUFFER_BYTES: u32 = 64 * 1024;
const RETRY: Duration = Duration::from_millis(2);

/// The handle of the instance that waits for a client, which stays open while this is locked, and the pipe's rules.
static WAITING: Mutex<(usize, String)> = Mutex::new((0, String::new()));

#[napi(object)]
pub struct Client {
    pub fd: i32,
    pub pid: Option<u32>,
}

/// Descriptors are those of Node's own C runtime, which is not this library's. Both of libuv's calls map one word to another.
fn through_libuv(name: &std::ffi::CStr, word: isize) -> isize {
    // SAFETY: libuv exports the function, with one argument and a result that each fit a register.
    unsafe {
        GetProcAddress(GetModuleHandleW(null()), name.as_ptr().cast()).map_or(-1, |call| {
            std::mem::transmute::<unsafe extern "system" fn() -> isize, extern "C" fn(isize) -> isize>(call)(word)
        })
    }
}

fn descriptor_for(handle: impl IntoRawHandle) -> i32 {
    through_libuv(c"uv_open_osfhandle", handle.into_raw_handle() as isize) as i32
}

fn instance(name: &[u16], flags: u32) -> io::Result<OwnedHandle> {
    let mut waiting = WAITING.lock().unwrap();
    let rules = Rules::new(&waiting.1)?;
    let (access, mode) = (PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | WRITE_DAC | flags, PIPE_REJECT_REMOTE_CLIENTS);
    let (most, bytes) = (PIPE_UNLIMITED_INSTANCES, BUFFER_BYTES);
    // SAFETY: the name ends in zero, the rules outlive the call, and the handle is new.
    let pipe =
        unsafe { owned(CreateNamedPipeW(name.as_ptr(), access, mode, most, bytes, bytes, 0, &rules.attributes()))? };
    waiting.0 = pipe.as_raw_handle() as usize;
    Ok(pipe)
}

/// Waits for a client, and gives its pid as the kernel has it.
fn accept(pipe: &OwnedHandle, done: &OwnedHandle) -> Option<u32> {
    let mut operation = OVERLAPPED { hEvent: done.as_raw_handle(), ..OVERLAPPED::default() };
    let (pipe, mut pid) = (pipe.as_raw_handle(), 0);
    // SAFETY: the operation outlives the wait for its end.
    unsafe {
        let connected = checked(ConnectNamedPipe(pipe, &mut operation));
        if connected.is_err_and(|error| error.raw_os_error() == Some(ERROR_IO_PENDING as i32)) {
            GetOverlappedResult(pipe, &operation, &mut 0, 1);
        }
        checked(GetNamedPipeClientProcessId(pipe, &mut pid)).ok()?;
    }
    Some(pid)
}

/// Serves a new pipe for the rest of the process's life, and gives its name.
#[napi]
pub fn serve_pipe(id: String, rules: String, on_client: Function<Client, ()>) -> napi::Result<String> {
    let name = format!("{PIPE_PREFIX}{id}");
    let wide_name = wide(&name);
    WAITING.lock().unwrap().1 = rules;
    let mut waiting = instance(&wide_name, FILE_FLAG_FIRST_PIPE_INSTANCE)?;
    // SAFETY: the handle is new.
    let done = unsafe { owned(CreateEventW(null(), 1, 0, null()))? };
    let on_client = on_client.build_threadsafe_function::<(OwnedHandle, Option<u32>)>().build_callback(|call| {
        let (pipe, pid) = call.value;
        Ok(Client { fd: descriptor_for(pipe), pid })
    })?;
    std::thread::spawn(move || {
        loop {
            let pid = accept(&waiting, &done);
            // Before this one can close, so that the name is never free for another process to take.
            let next = loop {
                match instance(&wide_name, 0) {
                    Ok(next) => break next,
                    Err(_) => std::thread::sleep(RETRY),
                }
            };
            on_client.call((std::mem::replace(&mut waiting, next), pid), ThreadsafeFunctionCallMode::NonBlocking);
        }
    });
    Ok(name)
}

#[napi]
pub fn set_pipe_rules(rules: String) -> napi::Result<()> {
    let mut waiting = WAITING.lock().unwrap();
    Rules::new(&rules)?.apply_to(waiting.0 as HANDLE)?;
    waiting.1 = rules;
    Ok(())
}

/// The account that opened the pipe, whatever became of its process. Windows tells it once something has been read.
#[napi]
pub fn pipe_user(fd: i32) -> napi::Result<String> {
    let (pipe, mut token) = (through_libuv(c"uv_get_osfhandle", fd as isize) as HANDLE, null_mut());
    // SAFETY: a wrong handle is only an error, the token's handle is new, and nothing else runs as the client.
    let token = unsafe {
        checked(ImpersonateNamedPipeClient(pipe))?;
        let opened = checked(OpenThreadToken(GetCurrentThread(), TOKEN_QUERY, 1, &mut token));
        assert!(RevertToSelf() != 0, "the agent cannot go on as its client");
        opened.and_then(|()| owned(token))?
    };
    Ok(Token(token).user()?)
}

/// A descriptor for the agent's pipe, or the name that Node would give the error.
#[napi]
pub fn open_pipe(root: String) -> napi::Either<i32, &'static str> {
    match open_agents_pipe(root.as_ref()) {
        Ok(pipe) => napi::Either::A(descriptor_for(pipe)),
        Err(error) if error.kind() == ErrorKind::PermissionDenied => napi::Either::B("EACCES"),
        Err(_) => napi::Either::B("ENOENT"),
    }
}

/// Locks the file until this process ends. False if another still holds it after that long.
#[napi]
pub fn hold_lock(path: String, patience_ms: u32) -> napi::Result<bool> {
    let file = OpenOptions::new().write(true).create(true).truncate(false).open(path)?;
    let deadline = Instant::now() + Duration::from_millis(patience_ms.into());
    while file.try_lock().is_err() {
        if Instant::now() > deadline {
            return Ok(false);
        }
        std::thread::sleep(RETRY);
    }
    std::mem::forget(file);
    Ok(true)
}
