use super::listing::listed_status;
use super::shared::users::Token;
use super::shared::{checked, open_process, text_at};
use napi_derive::napi;
use std::io::ErrorKind;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::ptr::null_mut;
use windows_sys::Wdk::System::Threading::{NtQueryInformationProcess, ProcessBasicInformation};
use windows_sys::Win32::Foundation::{FILETIME, LocalFree, STILL_ACTIVE};
use windows_sys::Win32::NetworkManagement::IpHelper::{GetExtendedTcpTable, TCP_TABLE_OWNER_PID_ALL};
use windows_sys::Win32::System::Diagnostics::Debug::ReadProcessMemory;
use windows_sys::Win32::System::Threading::*;
use windows_sys::Win32::UI::Shell::CommandLineToArgvW;

const MICROSECONDS_BEFORE_1970: u64 = 11_644_473_600_000_000;
const MAX_ENVIRONMENT_BYTES: usize = 1 << 20;
/// Offsets in a 64-bit process's PEB, and in the RTL_USER_PROCESS_PARAMETERS that it points to.
const PARAMETERS: usize = 0x20;
const CONSOLE: usize = 0x10;
const FOLDER: usize = 0x38;
const COMMAND_LINE: usize = 0x70;
const ENVIRONMENT: usize = 0x80;
const ENVIRONMENT_SIZE: usize = 0x3f0;

#[napi(object)]
pub struct Status {
    pub parent: u32,
    /// In microseconds.
    pub start: f64,
    pub name: String,
    /// Empty when it is not known.
    pub executable: String,
    pub has_console: bool,
}

#[napi(object)]
pub struct Parameters {
    pub argv: Vec<String>,
    /// Each `NAME=value` ends in zero.
    pub environment: String,
    pub cwd: String,
}

fn basics(process: &OwnedHandle) -> Option<PROCESS_BASIC_INFORMATION> {
    let mut info = PROCESS_BASIC_INFORMATION::default();
    let (handle, size) = (process.as_raw_handle(), size_of_val(&info) as u32);
    // SAFETY: the record is a live local of that size.
    let result =
        unsafe { NtQueryInformationProcess(handle, ProcessBasicInformation, (&raw mut info).cast(), size, null_mut()) };
    (result >= 0).then_some(info)
}

/// The block in which a process holds what it was started with.
struct Block {
    process: OwnedHandle,
    at: usize,
}

impl Block {
    fn of(pid: u32) -> Option<Block> {
        let process = open_process(pid, PROCESS_VM_READ).ok()?;
        let peb = Block { at: basics(&process)?.PebBaseAddress as usize, process };
        Some(Block { at: peb.number(PARAMETERS)?, ..peb })
    }

    fn read<T: Default + Clone>(&self, address: usize, count: usize) -> Option<Vec<T>> {
        let mut items = vec![T::default(); count];
        let (process, size) = (self.process.as_raw_handle(), size_of_val(&items[..]));
        // SAFETY: the buffer is as large as is said, and holds only numbers.
        checked(unsafe { ReadProcessMemory(process, address as _, items.as_mut_ptr().cast(), size, null_mut()) })
            .ok()?;
        Some(items)
    }

    fn number(&self, offset: usize) -> Option<usize> {
        self.read(self.at.wrapping_add(offset), 1)?.pop()
    }

    /// A UNICODE_STRING: its length in bytes, and eight bytes on, its address.
    fn text(&self, offset: usize) -> Option<Vec<u16>> {
        self.read(self.number(offset + 8)?, (self.number(offset)? & 0xffff) / 2)
    }

    fn environment(&self) -> Option<Vec<u16>> {
        self.read(self.number(ENVIRONMENT)?, self.number(ENVIRONMENT_SIZE)?.min(MAX_ENVIRONMENT_BYTES) / 2)
    }
}

fn words_of(mut line: Vec<u16>) -> Vec<String> {
    line.push(0);
    let mut count = 0;
    // SAFETY: the system gives `count` texts in one block, which is freed after they are copied.
    unsafe {
        let list = CommandLineToArgvW(line.as_ptr(), &mut count);
        let words = (0..count as usize).map(|index| text_at(*list.add(index))).collect();
        LocalFree(list.cast());
        words
    }
}

pub(super) fn microseconds(ticks: u64) -> f64 {
    (ticks / 10).saturating_sub(MICROSECONDS_BEFORE_1970) as f64
}

/// Nothing once the process has ended.
#[napi]
pub fn process_status(pid: u32) -> Option<Status> {
    let process = match open_process(pid, 0) {
        // Another account's, or one that guards itself. The chain must not end there, or it would hide a harness above.
        Err(error) if error.kind() == ErrorKind::PermissionDenied => return listed_status(pid),
        opened => opened.ok()?,
    };
    let info = basics(&process).filter(|info| info.ExitStatus == STILL_ACTIVE)?;
    let [mut start, mut end, mut kernel, mut user] = [FILETIME::default(); 4];
    let mut path = vec![0; 0x8000];
    let mut length = path.len() as u32;
    // SAFETY: every pointer is to a live local, and the buffer is as long as is said.
    let has_path = unsafe {
        checked(GetProcessTimes(process.as_raw_handle(), &mut start, &mut end, &mut kernel, &mut user)).ok()?;
        QueryFullProcessImageNameW(process.as_raw_handle(), 0, path.as_mut_ptr(), &mut length) != 0
    };
    let ticks = |time: FILETIME| u64::from(time.dwHighDateTime) << 32 | u64::from(time.dwLowDateTime);
    let executable = String::from_utf16_lossy(&path[..if has_path { length as usize } else { 0 }]);
    // A process can also exit with the code that means "still active".
    (ticks(end) == 0).then(|| Status {
        parent: info.InheritedFromUniqueProcessId as u32,
        start: microseconds(ticks(start)),
        name: executable.rsplit('\\').next().unwrap_or_default().into(),
        executable,
        has_console: Block::of(pid).and_then(|block| block.number(CONSOLE)).is_some_and(|handle| handle as isize > 0),
    })
}

/// Nothing for a process that this user may not read, such as an elevated one.
#[napi]
pub fn process_parameters(pid: u32) -> Option<Parameters> {
    let block = Block::of(pid)?;
    Some(Parameters {
        argv: words_of(block.text(COMMAND_LINE).filter(|line| !line.is_empty())?),
        environment: String::from_utf16_lossy(&block.environment().unwrap_or_default()),
        cwd: String::from_utf16_lossy(&block.text(FOLDER).unwrap_or_default()),
    })
}

/// Nothing for a process that this user may not open.
#[napi]
pub fn process_user(pid: u32) -> Option<String> {
    Token::of(pid).ok()?.user().ok()
}

/// The process at the client's end of a connection on 127.0.0.1 or ::1.
#[napi]
pub fn loopback_client(client_port: u16, server_port: u16, is_ipv6: bool) -> Option<u32> {
    const SPARE_BYTES: u32 = 16 * 1024;
    // In 32-bit words: the length of a row, and where its two addresses, two ports and pid are.
    let (family, width, addresses, ports, pid) =
        if is_ipv6 { (23, 14, [0, 6], [5, 11], 13) } else { (2, 6, [1, 3], [2, 4], 5) };
    let loopback: &[u32] = if is_ipv6 { &[0, 0, 0, 1u32.to_be()] } else { &[0x7f00_0001u32.to_be()] };
    let mut size = 0;
    // SAFETY: the first call only gives the size, and the second has a buffer of the size that is said.
    let table = unsafe {
        GetExtendedTcpTable(null_mut(), &mut size, 0, family, TCP_TABLE_OWNER_PID_ALL, 0);
        size += SPARE_BYTES;
        let mut table = vec![0u32; size.div_ceil(4) as usize];
        let result = GetExtendedTcpTable(table.as_mut_ptr().cast(), &mut size, 0, family, TCP_TABLE_OWNER_PID_ALL, 0);
        (result == 0).then_some(table)?
    };
    let mut rows = table[1..].chunks_exact(width).take(table[0] as usize);
    let row = rows.find(|row| {
        ports.map(|at| u16::from_be(row[at] as u16)) == [client_port, server_port]
            && addresses.iter().all(|at| row[*at..].starts_with(loopback))
            && row[pid] != 0
    })?;
    Some(row[pid])
}

#[napi]
pub fn lower_thread_priority() {
    // SAFETY: takes no pointers.
    unsafe { SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_LOWEST) };
}
