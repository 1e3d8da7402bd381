//! Landlock and seccomp for the calling thread, and so for the program that it then becomes. The caller says what to allow.

use napi_derive::napi;
use std::fs::OpenOptions;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::fs::OpenOptionsExt;
use std::ptr::null;

// Landlock's rights, from linux/landlock.h.
const WRITE_FILE: u64 = 1 << 1;
const READ_FILE: u64 = 1 << 2;
const MAKE_DEVICE: u64 = 1 << 6 | 1 << 11;
/// Removing, making and moving every kind of entry.
const CHANGE_FOLDER: u64 = (1 << 14) - (1 << 4);
const TRUNCATE: u64 = 1 << 14;
const RESOLVE_UNIX: u64 = 1 << 16;
const SCOPE_ABSTRACT_SOCKETS_AND_SIGNALS: u64 = 0b11;
const WRITE: u64 = READ_FILE | WRITE_FILE | TRUNCATE | CHANGE_FOLDER;

/// What root keeps: CHOWN, DAC_OVERRIDE, FOWNER, FSETID, KILL, SETGID, SETUID and NET_BIND_SERVICE. Landlock binds them all.
const KEPT_CAPABILITIES: u32 = 0b100_1111_1011;

#[cfg(target_arch = "x86_64")]
const AUDIT_ARCH: u32 = 0xc000_003e;
#[cfg(target_arch = "aarch64")]
const AUDIT_ARCH: u32 = 0xc000_00b7;

/// Each path is granted with all that lies beneath it. None is followed if it is a link.
#[napi(object)]
pub struct Grants {
    pub read: Vec<String>,
    pub write: Vec<String>,
    pub connect: Vec<String>,
}

#[repr(C, packed)]
struct PathBeneath {
    rights: u64,
    parent: i32,
}

fn checked(result: libc::c_long) -> io::Result<libc::c_long> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

/// The version of Landlock that this kernel offers, or 0.
#[napi]
pub fn landlock_version() -> i32 {
    // SAFETY: with this flag the call reads no memory.
    unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, null::<u8>(), 0usize, 1u32) }.max(0) as i32
}

#[napi]
pub fn confine(grants: Grants) -> napi::Result<()> {
    // SAFETY: takes no pointers.
    checked(unsafe { libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1usize, 0usize, 0usize, 0usize) }.into())?;
    restrict_paths(&grants)?;
    drop_capabilities()?;
    Ok(filter_calls()?)
}

fn restrict_paths(grants: &Grants) -> io::Result<()> {
    let handled = [WRITE | RESOLVE_UNIX, 0, SCOPE_ABSTRACT_SOCKETS_AND_SIGNALS];
    // SAFETY: the array is a struct landlock_ruleset_attr of that size, and the new descriptor gets one owner.
    let ruleset = unsafe {
        let fd = libc::syscall(libc::SYS_landlock_create_ruleset, handled.as_ptr(), size_of_val(&handled), 0u32);
        OwnedFd::from_raw_fd(checked(fd)? as i32)
    };
    let lists = [(&grants.read, READ_FILE), (&grants.write, WRITE & !MAKE_DEVICE), (&grants.connect, RESOLVE_UNIX)];
    for (path, rights) in lists.into_iter().flat_map(|(paths, rights)| paths.iter().map(move |path| (path, rights))) {
        // What cannot be opened gets no right.
        let Ok(file) = OpenOptions::new().read(true).custom_flags(libc::O_PATH | libc::O_NOFOLLOW).open(path) else {
            continue;
        };
        let is_folder = file.metadata().is_ok_and(|facts| facts.is_dir());
        let rights = if is_folder { rights } else { rights & !CHANGE_FOLDER };
        let rule = PathBeneath { rights, parent: file.as_raw_fd() };
        // SAFETY: the rule is a live local, of the type that 1 names. If it is refused, the path stays closed.
        unsafe { libc::syscall(libc::SYS_landlock_add_rule, ruleset.as_raw_fd(), 1u32, &raw const rule, 0u32) };
    }
    // SAFETY: takes no pointers.
    checked(unsafe { libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0u32) }).map(drop)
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

/// Refuses what Landlock does not see: typing into a terminal, the kernel's keyring, and setting another process's
/// limits, which can end it. Calls of another architecture have other numbers, so they are all refused.
fn filter_calls() -> io::Result<()> {
    const X32_CALLS: u32 = 0x4000_0000;
    let step = |code: u32, k: u32, jt: u8, jf: u8| libc::sock_filter { code: code as u16, jt, jf, k };
    let load = |offset| step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, offset, 0, 0);
    let argument = |index: u32| load(16 + 8 * index);
    let skip = |value, if_equal, if_not| step(libc::BPF_JMP | libc::BPF_JEQ, value, if_equal, if_not);
    let allow = step(libc::BPF_RET, libc::SECCOMP_RET_ALLOW, 0, 0);
    let refuse = step(libc::BPF_RET, libc::SECCOMP_RET_ERRNO | libc::EPERM as u32, 0, 0);
    let refuse_if = |value| [skip(value, 0, 1), refuse];
    let refuse_unless = |value| [skip(value, 1, 0), refuse];
    let for_call = |call: libc::c_long, steps: &[&[libc::sock_filter]]| {
        let steps = steps.concat();
        [&[skip(call as u32, 0, steps.len() as u8 + 1)], &steps[..], &[allow]].concat()
    };
    let mut program = [
        &[load(4)][..],
        &refuse_unless(AUDIT_ARCH),
        &[load(0), step(libc::BPF_JMP | libc::BPF_JGE, X32_CALLS, 0, 1), refuse],
        &[libc::SYS_keyctl, libc::SYS_add_key, libc::SYS_request_key].map(|call| refuse_if(call as u32)).concat(),
        &for_call(
            libc::SYS_ioctl,
            &[&[argument(1)], &refuse_if(libc::TIOCSTI as u32), &refuse_if(libc::TIOCLINUX as u32)],
        ),
        // Its own limits, or another's with no new value: both halves of that pointer are zero.
        &for_call(
            libc::SYS_prlimit64,
            &[&[argument(0), skip(0, 0, 1), allow, argument(2)], &refuse_unless(0), &[load(36)], &refuse_unless(0)],
        ),
        &[allow],
    ]
    .concat();
    let filter = libc::sock_fprog { len: program.len() as u16, filter: program.as_mut_ptr() };
    // SAFETY: the filter and its program outlive the call.
    checked(unsafe { libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, 0u32, &raw const filter) })
        .map(drop)
}
