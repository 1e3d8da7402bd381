//! For kernels whose Landlock cannot scope abstract sockets and signals.
//!
//! Abstract sockets belong to a network namespace, so the program gets an empty one. A socket stays in the namespace
//! where it was made, so the broker, outside, makes the program's network sockets for it. A PID namespace stops every
//! signal but one to the caller's own group, which the broker narrows. Both calls take numbers alone, so nothing can
//! change between the check and the use.

use super::checked;
use super::descriptors::{self, owned};
use super::namespaces::{Holder, leave_parent};
use crate::os::{kernel, numbers_in, poll, watching};
use std::io::{self, Read, Write};
use std::mem::zeroed;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;

const LAST_SIGNAL: i32 = 64;

/// Starts it, and gives the socket on which it awaits the filter's descriptor. It ends with the last confined process.
pub fn start(holder: &Holder) -> io::Result<UnixStream> {
    let (line, far_end) = UnixStream::pair()?;
    // SAFETY: the runner has one thread, so the child may run Rust code. That never returns to the descriptors' owners.
    unsafe {
        let shared_group = libc::getpgrp();
        let child = checked(libc::fork())?;
        if child > 0 {
            libc::waitpid(child, std::ptr::null_mut(), 0);
            return Ok(line);
        }
        // A held pipe would keep its reader waiting.
        let kept = [far_end.as_raw_fd(), holder.line.as_raw_fd()];
        for fd in numbers_in(kernel::OWN_DESCRIPTORS).into_iter().filter(|fd| !kept.contains(fd)) {
            libc::close(fd);
        }
        if let Some(listener) = leave_parent().ok().and_then(|()| descriptors::receive(&far_end)) {
            Broker { listener, holder: &holder.line, shared_group }.serve();
        }
        libc::_exit(0)
    }
}

struct Broker<'a> {
    listener: OwnedFd,
    holder: &'a UnixStream,
    /// The process group of `cw run`, which may also hold the script that started it.
    shared_group: i32,
}

/// The network, and the lists of its interfaces and connections. No raw socket, even for root.
fn is_for_network(family: i32, kind: i32, protocol: i32) -> bool {
    match family {
        libc::AF_NETLINK => [libc::NETLINK_ROUTE, libc::NETLINK_SOCK_DIAG].contains(&protocol),
        _ => [libc::SOCK_STREAM, libc::SOCK_DGRAM].contains(&(kind & !(libc::SOCK_CLOEXEC | libc::SOCK_NONBLOCK))),
    }
}

impl Broker<'_> {
    fn serve(&self) {
        let listener = self.listener.as_raw_fd();
        loop {
            let mut watched = [watching(listener, libc::POLLIN)];
            poll(&mut watched, None);
            if watched[0].revents & libc::POLLHUP != 0 {
                return;
            }
            // SAFETY: each record is a live local of the type that its request names.
            unsafe {
                let mut call: libc::seccomp_notif = zeroed();
                if watched[0].revents & libc::POLLIN == 0
                    || libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_RECV, &raw mut call) != 0
                {
                    continue;
                }
                let mut reply = libc::seccomp_notif_resp { id: call.id, val: 0, error: 0, flags: 0 };
                match self.answer(&call) {
                    Some(Ok(value)) => reply.val = value.into(),
                    Some(Err(error)) => reply.error = -error.raw_os_error().unwrap_or(libc::EPERM),
                    None => reply.flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32,
                }
                libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_SEND, &raw mut reply);
            }
        }
    }

    /// None leaves the call to the kernel, inside the namespaces.
    fn answer(&self, call: &libc::seccomp_notif) -> Option<io::Result<i32>> {
        let [first, second, third, ..] = call.data.args.map(|value| value as i32);
        if libc::c_long::from(call.data.nr) == libc::SYS_socket {
            return is_for_network(first, second, third).then(|| self.give_socket(call.id, first, second, third));
        }
        // SAFETY: takes no pointers. A process that has left the shared group cannot name it to come back.
        let group = unsafe { libc::getpgid(call.pid as i32) };
        (group < 0 || group == self.shared_group).then(|| self.signal_inside(second))
    }

    fn give_socket(&self, id: u64, family: i32, kind: i32, protocol: i32) -> io::Result<i32> {
        // SAFETY: the descriptor is new, and the record is a live local.
        unsafe {
            let socket = owned(libc::socket(family, kind, protocol))?;
            let newfd_flags = (kind & libc::SOCK_CLOEXEC) as u32;
            let gift =
                libc::seccomp_notif_addfd { id, flags: 0, srcfd: socket.as_raw_fd() as u32, newfd: 0, newfd_flags };
            checked(libc::ioctl(self.listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_ADDFD, &raw const gift))
        }
    }

    fn signal_inside(&self, signal: i32) -> io::Result<i32> {
        if !(0..=LAST_SIGNAL).contains(&signal) {
            return Err(io::Error::from_raw_os_error(libc::EINVAL));
        }
        let mut holder = self.holder;
        holder.write_all(&[signal as u8])?;
        holder.read_exact(&mut [0]).map(|()| 0)
    }
}
