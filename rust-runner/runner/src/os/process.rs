//! Starting the real tool with the caller's signal dispositions and mask, which `std::process` would reset.

use crate::launch::Launch;
use std::ffi::CString;
use std::fs::{File, OpenOptions};
use std::io;
use std::mem::zeroed;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::ptr::{null, null_mut};

const FORWARDED: [i32; 6] = [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM, libc::SIGUSR1, libc::SIGUSR2];

pub fn terminal() -> io::Result<File> {
    OpenOptions::new().read(true).write(true).open("/dev/tty")
}

/// Keeps the numbers of closed standard streams from the runner's own files. They close again when the tool starts.
pub fn reserve_closed_streams() {
    while let Ok(file) = File::open("/dev/null") {
        if file.as_raw_fd() > libc::STDERR_FILENO {
            return;
        }
        std::mem::forget(file);
    }
}

/// Becomes the program. Returns only if that fails.
pub fn exec(launch: &Launch) -> io::Error {
    let text = |bytes: &[u8]| CString::new(bytes).unwrap_or_default();
    let pointers = |list: &[CString]| list.iter().map(|item| item.as_ptr()).chain([null()]).collect::<Vec<_>>();
    let words = [launch.program.as_os_str()].into_iter().chain(launch.args.iter().map(|arg| arg.as_os_str()));
    let argv: Vec<_> = words.map(|word| text(word.as_bytes())).collect();
    let env: Vec<_> =
        launch.env.iter().map(|(name, value)| text(&[name.as_bytes(), value.as_bytes()].join(&b'='))).collect();
    // SAFETY: both arrays end in null, and their strings outlive the call.
    unsafe { libc::execve(argv[0].as_ptr(), pointers(&argv).as_ptr(), pointers(&env).as_ptr()) };
    io::Error::last_os_error()
}

/// Runs `start` in a child that does not outlive this process, and passes on the signals that it would have got.
pub fn run_forwarding_signals(launch: &Launch, start: fn(&Launch) -> i32) -> io::Result<ExitStatus> {
    // SAFETY: the runner has one thread, so the child may run Rust code; every pointer is to a live local.
    unsafe {
        let (mut awaited, mut callers_mask) = (zeroed(), zeroed());
        libc::sigemptyset(&mut awaited);
        for signal in FORWARDED.into_iter().chain([libc::SIGCHLD]) {
            libc::sigaddset(&mut awaited, signal);
        }
        libc::sigprocmask(libc::SIG_BLOCK, &awaited, &mut callers_mask);
        let callers_sigchld = libc::signal(libc::SIGCHLD, libc::SIG_DFL);
        let supervisor = libc::getpid();
        let child = match libc::fork() {
            -1 => return Err(io::Error::last_os_error()),
            0 => {
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
                if libc::getppid() != supervisor {
                    libc::_exit(1);
                }
                libc::signal(libc::SIGCHLD, callers_sigchld);
                libc::sigprocmask(libc::SIG_SETMASK, &callers_mask, null_mut());
                libc::_exit(start(launch))
            }
            child => child,
        };
        let mut status = 0;
        while libc::waitpid(child, &mut status, libc::WNOHANG) != child {
            let mut info: libc::siginfo_t = zeroed();
            let signal = libc::sigwaitinfo(&awaited, &mut info);
            // Ctrl-C comes from the kernel, which has sent it to the child too.
            if FORWARDED.contains(&signal) && (info.si_code != libc::SI_KERNEL || signal == libc::SIGHUP) {
                libc::kill(child, signal);
            }
        }
        Ok(ExitStatus::from_raw(status))
    }
}

/// The child's exit code. If a signal ended the child, it ends this process too.
pub fn exit_like(status: ExitStatus) -> i32 {
    let Some(signal) = status.signal() else { return status.code().unwrap_or(1) };
    // SAFETY: plain system calls; the set is a live local.
    unsafe {
        let mut only = zeroed();
        libc::sigemptyset(&mut only);
        libc::sigaddset(&mut only, signal);
        libc::prctl(libc::PR_SET_DUMPABLE, 0);
        libc::signal(signal, libc::SIG_DFL);
        libc::sigprocmask(libc::SIG_UNBLOCK, &only, null_mut());
        libc::raise(signal);
    }
    128 + signal
}
