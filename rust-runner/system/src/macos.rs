//! These hand over the kernel's records as they are. `src/platform/macos/records.ts` reads them.

use napi::bindgen_prelude::Buffer;
use napi_derive::napi;
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::io;
use std::mem::{transmute, zeroed};
use std::ptr::null_mut;

// In libSystem, and declared in XNU's sys/codesign.h.
unsafe extern "C" {
    fn csops(pid: libc::pid_t, operation: c_uint, buffer: *mut c_void, size: usize) -> c_int;
}

/// `fill` gets a buffer with its size, and says how much it wrote.
fn filled(size: usize, fill: impl FnOnce(*mut c_void, usize) -> isize) -> Option<Buffer> {
    let mut bytes = vec![0u8; size];
    let length = usize::try_from(fill(bytes.as_mut_ptr().cast(), size)).ok().filter(|length| *length > 0)?;
    Some(bytes.get(..length)?.to_vec().into())
}

/// The `audit_token_t` of the process behind a Unix socket.
#[napi]
pub fn peer_token(fd: i32) -> Option<Buffer> {
    filled(size_of::<[u32; 8]>(), |buffer, size| {
        let mut size = size as libc::socklen_t;
        // SAFETY: the buffer is as large as `size` says.
        let result = unsafe { libc::getsockopt(fd, libc::SOL_LOCAL, libc::LOCAL_PEERTOKEN, buffer, &mut size) };
        if result == 0 { size as isize } else { 0 }
    })
}

#[napi]
pub fn sysctl(mut name: Vec<i32>, size: u32) -> Option<Buffer> {
    filled(size as usize, |buffer, mut size| {
        // SAFETY: the name and the buffer are as long as is said.
        let result = unsafe { libc::sysctl(name.as_mut_ptr(), name.len() as _, buffer, &mut size, null_mut(), 0) };
        if result == 0 { size as isize } else { 0 }
    })
}

#[napi]
pub fn process_info(pid: i32, flavor: i32, size: u32) -> Option<Buffer> {
    // SAFETY: the buffer is as large as `size` says.
    filled(size as usize, |buffer, size| unsafe { libc::proc_pidinfo(pid, flavor, 0, buffer, size as _) as isize })
}

#[napi]
pub fn descriptor_info(pid: i32, fd: i32, flavor: i32, size: u32) -> Option<Buffer> {
    // SAFETY: the buffer is as large as `size` says.
    filled(size as usize, |buffer, size| unsafe { libc::proc_pidfdinfo(pid, fd, flavor, buffer, size as _) as isize })
}

/// What the kernel holds of the running code's signature. It reads no file, so an update on disk changes nothing.
#[napi]
pub fn signing_info(pid: i32, operation: u32, size: u32) -> Option<Buffer> {
    // SAFETY: the buffer is as large as `size` says.
    filled(
        size as usize,
        |buffer, size| if unsafe { csops(pid, operation, buffer, size) } == 0 { size as _ } else { 0 },
    )
}

#[napi]
pub fn executable_of(pid: i32) -> Option<Buffer> {
    let size = libc::PROC_PIDPATHINFO_MAXSIZE as usize;
    // SAFETY: the buffer is as large as `size` says.
    filled(size, |buffer, size| unsafe { libc::proc_pidpath(pid, buffer, size as _) as isize })
}

#[napi]
pub fn folder_of(pid: i32) -> Option<String> {
    // SAFETY: the record is a live local of the size that is given, and the kernel ends its path with a zero.
    unsafe {
        let mut info: libc::proc_vnodepathinfo = zeroed();
        let size = size_of_val(&info) as c_int;
        let found = libc::proc_pidinfo(pid, libc::PROC_PIDVNODEPATHINFO, 0, (&raw mut info).cast(), size) == size;
        found.then(|| CStr::from_ptr(info.pvi_cdir.vip_path.as_ptr().cast::<c_char>()).to_string_lossy().into_owned())
    }
}

/// -1 if it cannot be told.
#[napi]
pub fn session_of(pid: i32) -> i32 {
    // SAFETY: takes no pointers.
    unsafe { libc::getsid(pid) }
}

/// The app that macOS holds responsible for a process, or -1. The function is private, so it is looked up by name.
#[napi]
pub fn responsible_for(pid: i32) -> i32 {
    // SAFETY: where the symbol exists, it is a function from a pid to a pid.
    unsafe {
        let symbol = libc::dlsym(libc::RTLD_DEFAULT, c"responsibility_get_pid_responsible_for_pid".as_ptr());
        transmute::<*mut c_void, Option<extern "C" fn(i32) -> i32>>(symbol).map_or(-1, |function| function(pid))
    }
}

/// Refuses debuggers, and leaves no core file.
#[napi]
pub fn forbid_inspection() -> napi::Result<()> {
    // SAFETY: the limit outlives the call, and this request to ptrace takes no pointers.
    let failed = unsafe {
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 }) != 0
            || libc::ptrace(libc::PT_DENY_ATTACH, 0, null_mut(), 0) != 0
    };
    if failed { Err(io::Error::last_os_error().into()) } else { Ok(()) }
}
