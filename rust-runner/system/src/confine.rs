use napi_derive::napi;
use std::ptr::null;

/// The version of Landlock that this kernel offers, or 0.
#[napi]
pub fn landlock_version() -> i32 {
    // SAFETY: with this flag the call reads no memory.
    unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, null::<u8>(), 0usize, 1u32) }.max(0) as i32
}
