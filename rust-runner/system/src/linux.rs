use napi_derive::napi;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::FromRawFd;
use std::ptr::{null, null_mut};

#[napi(object)]
pub struct Peer {
    pub pid: i32,
    pub uid: u32,
}

#[napi(object)]
pub struct LoopbackClient {
    pub inode: u32,
    pub uid: u32,
}

fn checked(result: i32) -> io::Result<i32> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

/// Who connected to this Unix socket. The pid is 0 for a process outside this PID namespace.
#[napi]
pub fn socket_peer(fd: i32) -> Option<Peer> {
    let mut peer = libc::ucred { pid: 0, uid: 0, gid: 0 };
    let mut size = size_of::<libc::ucred>() as libc::socklen_t;
    // SAFETY: `peer` is as large as `size` says.
    let result =
        unsafe { libc::getsockopt(fd, libc::SOL_SOCKET, libc::SO_PEERCRED, (&raw mut peer).cast(), &mut size) };
    (result == 0).then_some(Peer { pid: peer.pid, uid: peer.uid })
}

/// Denies other processes of this user the agent's memory, environment and descriptors.
#[napi]
pub fn forbid_inspection() -> napi::Result<()> {
    // SAFETY: takes no pointers.
    checked(unsafe { libc::prctl(libc::PR_SET_DUMPABLE, 0) })?;
    Ok(())
}

/// A process's hard RLIMIT_LOCKS, which the kernel no longer enforces but which children inherit and cannot raise.
#[napi]
pub fn lock_limit(pid: i32) -> Option<f64> {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: `limit` is a live local.
    let result = unsafe { libc::prlimit(pid, libc::RLIMIT_LOCKS, null(), &mut limit) };
    (result == 0).then_some(limit.rlim_max as f64)
}

#[napi]
pub fn set_lock_limit(pid: i32, value: u32) -> bool {
    let limit = libc::rlimit { rlim_cur: value.into(), rlim_max: value.into() };
    // SAFETY: `limit` is a live local.
    unsafe { libc::prlimit(pid, libc::RLIMIT_LOCKS, &limit, null_mut()) == 0 }
}

/// The client's end of a connection on 127.0.0.1 or ::1. Reading /proc/net/tcp for it would take 10 ms.
#[napi]
pub fn loopback_client(client_port: u16, server_port: u16, is_ipv6: bool) -> Option<LoopbackClient> {
    const SOCK_DIAG_BY_FAMILY: u16 = 20;
    const REQUEST_BYTES: u32 = 72;
    const UID_AT: usize = 80;
    const INODE_AT: usize = 84;
    let (family, loopback) = if is_ipv6 { (libc::AF_INET6, 1u128) } else { (libc::AF_INET, 0x7f00_0001 << 96) };
    let request = [
        // struct nlmsghdr
        &REQUEST_BYTES.to_ne_bytes()[..],
        &SOCK_DIAG_BY_FAMILY.to_ne_bytes(),
        &(libc::NLM_F_REQUEST as u16).to_ne_bytes(),
        &[0; 8],
        // struct inet_diag_req_v2: any state, any interface, no cookie
        &[family as u8, libc::IPPROTO_TCP as u8, 0, 0],
        &[0xff; 4],
        &client_port.to_be_bytes(),
        &server_port.to_be_bytes(),
        &loopback.to_be_bytes(),
        &loopback.to_be_bytes(),
        &[0; 4],
        &[0xff; 8],
    ]
    .concat();
    // SAFETY: the descriptor is new, so the File is its only owner.
    let mut netlink = unsafe {
        let kind = libc::SOCK_DGRAM | libc::SOCK_CLOEXEC | libc::SOCK_NONBLOCK;
        File::from_raw_fd(checked(libc::socket(libc::AF_NETLINK, kind, libc::NETLINK_SOCK_DIAG)).ok()?)
    };
    netlink.write_all(&request).ok()?;
    let mut reply = [0; 1024];
    let length = netlink.read(&mut reply).ok()?;
    let found = length >= INODE_AT + 4 && reply[4..6] == SOCK_DIAG_BY_FAMILY.to_ne_bytes();
    let number = |at: usize| u32::from_ne_bytes([0, 1, 2, 3].map(|offset| reply[at + offset]));
    found.then(|| LoopbackClient { inode: number(INODE_AT), uid: number(UID_AT) })
}
