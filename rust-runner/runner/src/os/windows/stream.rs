//! The agent's pipe, with the time limits that a socket has.

use super::shared::{checked, owned};
use std::cell::Cell;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::ptr::{null, null_mut};
use std::time::Duration;
use windows_sys::Win32::Foundation::{ERROR_IO_PENDING, ERROR_OPERATION_ABORTED, HANDLE, WAIT_TIMEOUT};
use windows_sys::Win32::Storage::FileSystem::{ReadFile, WriteFile};
use windows_sys::Win32::System::IO::{CancelIoEx, GetOverlappedResult, OVERLAPPED};
use windows_sys::Win32::System::Threading::{CreateEventW, INFINITE, WaitForSingleObject};

pub struct Stream {
    pipe: File,
    done: OwnedHandle,
    read_limit: Cell<Option<Duration>>,
    write_limit: Cell<Option<Duration>>,
}

pub(super) fn milliseconds(limit: Option<Duration>) -> u32 {
    limit.map_or(INFINITE, |limit| limit.as_millis().try_into().unwrap_or(INFINITE - 1))
}

impl Stream {
    pub(super) fn new(pipe: File) -> io::Result<Stream> {
        // SAFETY: the handle is new.
        let done = unsafe { owned(CreateEventW(null(), 1, 0, null()))? };
        Ok(Stream { pipe, done, read_limit: Cell::default(), write_limit: Cell::default() })
    }

    pub fn set_read_timeout(&self, limit: Option<Duration>) -> io::Result<()> {
        self.read_limit.set(limit);
        Ok(())
    }

    pub fn set_write_timeout(&self, limit: Option<Duration>) -> io::Result<()> {
        self.write_limit.set(limit);
        Ok(())
    }

    fn transfer(
        &self,
        limit: Option<Duration>,
        start: impl FnOnce(HANDLE, *mut OVERLAPPED) -> i32,
    ) -> io::Result<usize> {
        let pipe = self.pipe.as_raw_handle();
        let mut operation = OVERLAPPED { hEvent: self.done.as_raw_handle(), ..OVERLAPPED::default() };
        match checked(start(pipe, &mut operation)) {
            Err(error) if error.raw_os_error() != Some(ERROR_IO_PENDING as i32) => return Err(error),
            _ => {}
        }
        let mut moved = 0;
        // SAFETY: the operation and its buffer outlive the wait for its end, cancelled or not.
        let ended = checked(unsafe {
            if WaitForSingleObject(operation.hEvent, milliseconds(limit)) == WAIT_TIMEOUT {
                CancelIoEx(pipe, &operation);
            }
            GetOverlappedResult(pipe, &operation, &mut moved, 1)
        });
        match ended {
            Err(error) if error.raw_os_error() == Some(ERROR_OPERATION_ABORTED as i32) => {
                Err(ErrorKind::WouldBlock.into())
            }
            ended => ended.map(|()| moved as usize),
        }
    }
}

impl Read for Stream {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        // SAFETY: `transfer` returns only when the buffer is no longer in use.
        self.transfer(self.read_limit.get(), |pipe, operation| unsafe {
            ReadFile(pipe, bytes.as_mut_ptr(), bytes.len() as u32, null_mut(), operation)
        })
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // SAFETY: as for reading.
        self.transfer(self.write_limit.get(), |pipe, operation| unsafe {
            WriteFile(pipe, bytes.as_ptr(), bytes.len() as u32, null_mut(), operation)
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
