//! The seccomp filters.

use super::checked;
use super::descriptors::owned;
use libc::sock_filter as Step;
use std::io;
use std::os::fd::OwnedFd;

#[cfg(target_arch = "x86_64")]
const AUDIT_ARCH: u32 = 0xc000_003e;
#[cfg(target_arch = "aarch64")]
const AUDIT_ARCH: u32 = 0xc000_00b7;
const X32_CALLS: u32 = 0x4000_0000;

const ALLOW: Step = step(libc::BPF_RET, libc::SECCOMP_RET_ALLOW, 0, 0);
const REFUSE: Step = step(libc::BPF_RET, libc::SECCOMP_RET_ERRNO | libc::EPERM as u32, 0, 0);
const REFER: Step = step(libc::BPF_RET, libc::SECCOMP_RET_USER_NOTIF, 0, 0);

const fn step(code: u32, k: u32, jt: u8, jf: u8) -> Step {
    Step { code: code as u16, jt, jf, k }
}

fn load(offset: u32) -> Step {
    step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, offset, 0, 0)
}

fn argument(index: u32) -> Step {
    load(16 + 8 * index)
}

fn skip(value: u32, if_equal: u8, if_not: u8) -> Step {
    step(libc::BPF_JMP | libc::BPF_JEQ, value, if_equal, if_not)
}

fn when(value: u32, outcome: Step) -> [Step; 2] {
    [skip(value, 0, 1), outcome]
}

fn unless(value: u32, outcome: Step) -> [Step; 2] {
    [skip(value, 1, 0), outcome]
}

fn for_call(call: libc::c_long, steps: &[&[Step]]) -> Vec<Step> {
    let steps = steps.concat();
    [&[skip(call as u32, 0, steps.len() as u8 + 1)], &steps[..], &[ALLOW]].concat()
}

/// Calls of another architecture have other numbers, so they are all refused.
fn install(rules: &[&[Step]], flags: libc::c_ulong) -> libc::c_long {
    let native = [load(0), step(libc::BPF_JMP | libc::BPF_JGE, X32_CALLS, 0, 1), REFUSE];
    let mut program = [&[load(4)][..], &unless(AUDIT_ARCH, REFUSE), &native, &rules.concat(), &[ALLOW]].concat();
    let filter = libc::sock_fprog { len: program.len() as u16, filter: program.as_mut_ptr() };
    // SAFETY: the filter and its program outlive the call.
    unsafe { libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &raw const filter) }
}

/// Refuses what neither mounts nor Landlock see: typing into a terminal, the kernel's keyring, sockets to a virtual
/// machine's host, and setting another process's limits, which can end it.
pub fn refuse_calls() -> io::Result<()> {
    let keyring = [libc::SYS_keyctl, libc::SYS_add_key, libc::SYS_request_key].map(|call| when(call as u32, REFUSE));
    let typing = [libc::TIOCSTI, libc::TIOCLINUX].map(|request| when(request as u32, REFUSE));
    let rules: &[&[Step]] = &[
        &keyring.concat(),
        &for_call(libc::SYS_ioctl, &[&[argument(1)], &typing.concat()]),
        &for_call(libc::SYS_socket, &[&[argument(0)], &when(libc::AF_VSOCK as u32, REFUSE)]),
        // Its own limits, or another's with no new value: both halves of that pointer are zero.
        &for_call(
            libc::SYS_prlimit64,
            &[&[argument(0)], &when(0, ALLOW), &[argument(2)], &unless(0, REFUSE), &[load(36)], &unless(0, REFUSE)],
        ),
    ];
    checked(install(rules, 0)).map(drop)
}

/// Makes new network sockets, and signals to the caller's own group, wait for whoever holds the returned descriptor.
pub fn refer_to_broker() -> io::Result<OwnedFd> {
    let families = [libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK].map(|family| when(family as u32, REFER));
    let rules: &[&[Step]] = &[
        &for_call(libc::SYS_socket, &[&[argument(0)], &families.concat()]),
        &for_call(libc::SYS_kill, &[&[argument(0)], &when(0, REFER)]),
    ];
    // Or else a caller that signals itself would be interrupted, and ask again without end.
    let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
    // SAFETY: the descriptor is new.
    unsafe { owned(install(rules, flags)) }.map_err(|error| match error.raw_os_error() {
        Some(libc::EINVAL) => io::Error::other("it takes Linux 5.19 or later"),
        Some(libc::EBUSY) => io::Error::other(
            "another program already answers system calls here, as WSL's mirrored networking does, and then it takes Linux 6.12",
        ),
        _ => error,
    })
}
