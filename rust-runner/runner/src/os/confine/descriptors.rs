//! Handing a descriptor to another process.

use super::checked;
use std::io;
use std::mem::zeroed;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};

/// A control message that holds one descriptor.
#[repr(C)]
struct Rights {
    header: libc::cmsghdr,
    fd: i32,
}

/// # Safety
/// The result must be that of a call which makes a new descriptor.
pub unsafe fn owned(result: impl Into<i64>) -> io::Result<OwnedFd> {
    // SAFETY: nothing else owns a new descriptor.
    checked(result).map(|fd| unsafe { OwnedFd::from_raw_fd(fd) })
}

/// Gives the descriptor that the message holds after the call.
fn with_message(fd: i32, call: impl FnOnce(&mut libc::msghdr) -> isize) -> io::Result<i32> {
    // SAFETY: zero is a valid value of both.
    let (mut message, mut rights): (libc::msghdr, Rights) = unsafe { (zeroed(), zeroed()) };
    let mut byte = 0u8;
    let mut data = libc::iovec { iov_base: (&raw mut byte).cast(), iov_len: 1 };
    rights.header.cmsg_len = (size_of::<libc::cmsghdr>() + size_of::<i32>()) as _;
    (rights.header.cmsg_level, rights.header.cmsg_type, rights.fd) = (libc::SOL_SOCKET, libc::SCM_RIGHTS, fd);
    (message.msg_iov, message.msg_iovlen) = (&raw mut data, 1);
    (message.msg_control, message.msg_controllen) = ((&raw mut rights).cast(), size_of::<Rights>() as _);
    checked(call(&mut message) as i64)?;
    Ok(rights.fd)
}

pub fn send(socket: &impl AsRawFd, fd: &OwnedFd) -> io::Result<()> {
    // SAFETY: the message points only to live locals.
    with_message(fd.as_raw_fd(), |message| unsafe { libc::sendmsg(socket.as_raw_fd(), message, libc::MSG_NOSIGNAL) })
        .map(drop)
}

/// None if the other end closed without sending one.
pub fn receive(socket: &impl AsRawFd) -> Option<OwnedFd> {
    // SAFETY: the message points only to live locals, and a received descriptor is new.
    unsafe {
        owned(with_message(-1, |message| libc::recvmsg(socket.as_raw_fd(), message, libc::MSG_CMSG_CLOEXEC)).ok()?).ok()
    }
}
