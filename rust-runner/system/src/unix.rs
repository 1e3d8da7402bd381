use napi_derive::napi;
use std::io;
use std::ptr::null;

/// Becomes the program, without what Node did to its signals and standard streams. Returns only the cause of a failure.
#[napi]
pub fn replace_process(argv: Vec<String>) -> String {
    let words: Vec<_> = argv.into_iter().map(|word| std::ffi::CString::new(word).unwrap_or_default()).collect();
    let pointers: Vec<_> = words.iter().map(|word| word.as_ptr()).chain([null()]).collect();
    // SAFETY: the array ends in null, and its strings outlive the call.
    unsafe {
        for fd in 0..=2 {
            libc::fcntl(fd, libc::F_SETFD, 0);
            libc::fcntl(fd, libc::F_SETFL, libc::fcntl(fd, libc::F_GETFL) & !libc::O_NONBLOCK);
        }
        for signal in [libc::SIGPIPE, libc::SIGXFSZ] {
            libc::signal(signal, libc::SIG_DFL);
        }
        libc::execv(pointers[0], pointers.as_ptr());
    }
    io::Error::last_os_error().to_string()
}
