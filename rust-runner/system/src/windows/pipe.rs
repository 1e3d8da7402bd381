//! The agent's named pipe. Node's own server would not say who a client is, nor keep other users out.

use super::shared::{PIPE_PREFIX, checked, is_own, open_agents_pipe, owned, user_of, wide};
use napi::bindgen_prelude::Function;
use napi::threadsafe_function::ThreadsafeFunctionCallMode;
use napi_derive::napi;
use std::fs::OpenOptions;
use std::io::{self, ErrorKind};
use std::os::windows::io::{AsRawHandle, IntoRawHandle, OwnedHandle};
use std::ptr::{null, null_mut};
use std::time::{Duration, Instant};
use windows_sys::Win32::Foundation::{ERROR_IO_PENDING, HANDLE, LocalFree};
use windows_sys::Win32::Security::Authorization::{
    ConvertStringSecurityDescriptorToSecurityDescriptorW, SDDL_REVISION_1,
};
use windows_sys::Win32::Security::SECURITY_ATTRIBUTES;
use windows_sys::Win32::Storage::FileSystem::{
    FILE_FLAG_FIRST_PIPE_INSTANCE, FILE_FLAG_OVERLAPPED, PIPE_ACCESS_DUPLEX,
};
use windows_sys::Win32::System::IO::{GetOverlappedResult, OVERLAPPED};
use windows_sys::Win32::System::LibraryLoader::{GetModuleHandleW, GetProcAddress};
use windows_sys::Win32::System::Pipes::*;
use windows_sys::Win32::System::Threading::{CreateEventW, GetCurrentProcess};

const BUFFER_BYTES: u32 = 64 * 1024;
const RETRY: Duration = Duration::from_millis(2);

#[napi(object)]
pub struct Client {
    pub fd: i32,
    /// Absent for another user's process.
    pub pid: Option<u32>,
}

/// A descriptor of Node's own C runtime, which is not this library's.
fn descriptor_for(handle: impl IntoRawHandle) -> i32 {
    // SAFETY: libuv exports the function with this signature, and the descriptor takes the handle over.
    unsafe {
        let Some(open) = GetProcAddress(GetModuleHandleW(null()), c"uv_open_osfhandle".as_ptr().cast()) else {
            return -1;
        };
        std::mem::transmute::<unsafe extern "system" fn() -> isize, extern "C" fn(HANDLE) -> i32>(open)(
            handle.into_raw_handle(),
        )
    }
}

/// Hands `action` a security descriptor that `rules` writes for this user's identifier.
fn with_rules<T>(rules: impl Fn(&str) -> String, action: impl FnOnce(HANDLE) -> io::Result<T>) -> io::Result<T> {
    let user = user_of(std::process::id())?;
    let parts: Vec<_> = user[2..].iter().map(u32::to_string).collect();
    let text = wide(rules(&format!("S-1-{}-{}", user[1].swap_bytes(), parts.join("-"))));
    let mut descriptor = null_mut();
    // SAFETY: the text ends in zero, and the descriptor is freed after its last use.
    unsafe {
        let convert = ConvertStringSecurityDescriptorToSecurityDescriptorW;
        checked(convert(text.as_ptr(), SDDL_REVISION_1, &mut descriptor, null_mut()))?;
        let result = action(descriptor);
        LocalFree(descriptor);
        result
    }
}

fn instance(name: &[u16], flags: u32) -> io::Result<OwnedHandle> {
    // The label lets a plain terminal reach an agent that an elevated one started.
    let rules = |user: &str| format!("D:P(A;;GA;;;{user})S:(ML;;NW;;;ME)");
    with_rules(rules, |descriptor| {
        let size = size_of::<SECURITY_ATTRIBUTES>() as u32;
        let security = SECURITY_ATTRIBUTES { nLength: size, lpSecurityDescriptor: descriptor, bInheritHandle: 0 };
        let (access, mode) = (PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | flags, PIPE_REJECT_REMOTE_CLIENTS);
        let (most, bytes) = (PIPE_UNLIMITED_INSTANCES, BUFFER_BYTES);
        // SAFETY: the name ends in zero, and the handle is new.
        unsafe { owned(CreateNamedPipeW(name.as_ptr(), access, mode, most, bytes, bytes, 0, &security)) }
    })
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
    is_own(pid).then_some(pid)
}

/// Serves a new pipe for the rest of the process's life, and gives its name.
#[napi]
pub fn serve_pipe(id: String, on_client: Function<Client, ()>) -> napi::Result<String> {
    let name = format!("{PIPE_PREFIX}{id}");
    let wide_name = wide(&name);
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

/// A descriptor for the agent's pipe, or the name that Node would give the error.
#[napi]
pub fn open_pipe(address_file: String) -> napi::Either<i32, &'static str> {
    match open_agents_pipe(address_file.as_ref()) {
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

/// Leaves this user's other processes the right to see this one, wait for it and end it, and none to read it.
#[napi]
pub fn forbid_inspection() -> napi::Result<()> {
    use windows_sys::Win32::Security::{DACL_SECURITY_INFORMATION, SetKernelObjectSecurity};
    // The entry for owners' rights takes away their right to change this list.
    let rules = |user: &str| format!("D:P(A;;0x101001;;;{user})(A;;RC;;;S-1-3-4)(A;;GA;;;SY)");
    // SAFETY: the descriptor is valid for the length of the call.
    let apply =
        |list| checked(unsafe { SetKernelObjectSecurity(GetCurrentProcess(), DACL_SECURITY_INFORMATION, list) });
    Ok(with_rules(rules, apply)?)
}
