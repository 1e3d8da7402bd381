//! What the kernel tells anyone of every process, also of one that this user may not open.

use super::processes::{Status, microseconds};
use super::shared::{text_at, wide};
use napi_derive::napi;
use std::ptr::null_mut;
use windows_sys::Wdk::System::SystemInformation::{NtQuerySystemInformation, SystemProcessInformation};
use windows_sys::Win32::Foundation::{STATUS_INFO_LENGTH_MISMATCH, UNICODE_STRING};
use windows_sys::Win32::Storage::FileSystem::QueryDosDeviceW;

const SYSTEM_PROCESS_ID_INFORMATION: i32 = 88;

/// The start of a SYSTEM_PROCESS_INFORMATION, with the fields that Microsoft's header calls reserved.
#[repr(C)]
struct Entry {
    next: u32,
    threads: u32,
    counters: [u64; 3],
    created: u64,
    times: [u64; 2],
    name: UNICODE_STRING,
    priority: i32,
    pid: usize,
    parent: usize,
}

struct Listed {
    pid: u32,
    parent: u32,
    start: f64,
    name: String,
}

/// # Safety
/// The text's buffer is live, or null.
unsafe fn text_of(text: &UNICODE_STRING) -> String {
    if text.Buffer.is_null() {
        return String::new();
    }
    // SAFETY: as the caller promises.
    String::from_utf16_lossy(unsafe { std::slice::from_raw_parts(text.Buffer, usize::from(text.Length) / 2) })
}

fn listing() -> Vec<Listed> {
    let (mut buffer, mut list) = (vec![0u64; 1 << 16], Vec::new());
    // SAFETY: the buffer is aligned and as large as is said, and the kernel chains the entries within it.
    unsafe {
        loop {
            let size = size_of_val(&buffer[..]) as u32;
            match NtQuerySystemInformation(SystemProcessInformation, buffer.as_mut_ptr().cast(), size, null_mut()) {
                STATUS_INFO_LENGTH_MISMATCH => buffer.resize(2 * buffer.len(), 0),
                0.. => break,
                _ => return list,
            }
        }
        let mut at = buffer.as_ptr().cast::<Entry>();
        loop {
            let Entry { next, threads, created, ref name, pid, parent, .. } = *at;
            if threads > 0 {
                let (pid, parent) = (pid as u32, parent as u32);
                list.push(Listed { pid, parent, start: microseconds(created), name: text_of(name) });
            }
            if next == 0 {
                return list;
            }
            at = at.byte_add(next as usize);
        }
    }
}

/// The kernel names a file by its device, as in `\Device\HarddiskVolume3\…`.
fn with_drive(path: &str) -> Option<String> {
    ('A'..='Z').map(|letter| format!("{letter}:")).find_map(|drive| {
        let mut device = [0u16; 260];
        // SAFETY: the name ends in zero, and the buffer is longer than is said, so it does too.
        let device = unsafe {
            (QueryDosDeviceW(wide(&drive).as_ptr(), device.as_mut_ptr(), 259) > 0).then(|| text_at(device.as_ptr()))?
        };
        let rest = path.strip_prefix(&device).or_else(|| path.strip_prefix(r"\??\")?.strip_prefix(&drive))?;
        rest.starts_with('\\').then(|| drive + rest)
    })
}

fn program_of(pid: u32) -> Option<String> {
    #[repr(C)]
    struct Question(usize, UNICODE_STRING);
    let mut path = vec![0u16; 0x7fff];
    let room = UNICODE_STRING { Length: 0, MaximumLength: size_of_val(&path[..]) as u16, Buffer: path.as_mut_ptr() };
    let mut question = Question(pid as usize, room);
    let (asked, size) = ((&raw mut question).cast(), size_of::<Question>() as u32);
    // SAFETY: the question and its buffer are live locals of the sizes that are said.
    let path = unsafe {
        (NtQuerySystemInformation(SYSTEM_PROCESS_ID_INFORMATION, asked, size, null_mut()) >= 0)
            .then(|| text_of(&question.1))?
    };
    with_drive(&path)
}

pub(super) fn listed_status(pid: u32) -> Option<Status> {
    let Listed { parent, start, name, .. } = listing().into_iter().find(|each| each.pid == pid)?;
    Some(Status { parent, start, name, executable: program_of(pid).unwrap_or_default(), has_console: false })
}

/// Each process's pid, that of its parent, which may have ended since, and its start.
#[napi]
pub fn process_list() -> Vec<Vec<f64>> {
    listing().into_iter().map(|each| vec![each.pid.into(), each.parent.into(), each.start]).collect()
}
