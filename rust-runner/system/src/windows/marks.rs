//! A job object as a harness's mark: children join it, and none can leave.

use super::access::Rules;
use super::shared::{checked, open_process, owned, wide};
use napi_derive::napi;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::ptr::{null, null_mut};
use std::sync::Mutex;
use windows_sys::Win32::Foundation::{DuplicateHandle, ERROR_ALREADY_EXISTS, ERROR_MORE_DATA, GetLastError};
use windows_sys::Win32::System::JobObjects::*;
use windows_sys::Win32::System::Threading::*;

const JOB_OBJECT_QUERY: u32 = 4;

/// One for each process that was marked, since processes of unrelated jobs cannot join the same one.
static JOBS: Mutex<Vec<OwnedHandle>> = Mutex::new(Vec::new());

/// With those of the jobs within it. Unlike asking a process for its job, this needs no right to that process.
fn members(job: &OwnedHandle) -> Option<Vec<usize>> {
    // Two counts in the first word, and then the pids.
    let mut list = vec![0usize; 256];
    loop {
        let (kind, size) = (JobObjectBasicProcessIdList, size_of_val(&list[..]) as u32);
        // SAFETY: the list is a live local of that size.
        let asked =
            unsafe { QueryInformationJobObject(job.as_raw_handle(), kind, list.as_mut_ptr().cast(), size, null_mut()) };
        match checked(asked) {
            Ok(()) => return Some(list[1..=list[0] >> 32].to_vec()),
            Err(error) if error.raw_os_error() == Some(ERROR_MORE_DATA as i32) => list.resize(4 * list.len(), 0),
            Err(_) => return None,
        }
    }
}

fn keep(job: OwnedHandle) {
    let mut jobs = JOBS.lock().unwrap();
    jobs.retain(|job| members(job).is_none_or(|pids| !pids.is_empty()));
    jobs.push(job);
}

/// The process gets a handle too, which keeps the job's name for a later agent to find.
#[napi]
pub fn mark_process(pid: u32, name: String, rules: String) -> napi::Result<()> {
    let (name, rules) = (wide(name), Rules::new(&rules)?);
    let process = open_process(pid, PROCESS_SET_QUOTA | PROCESS_TERMINATE | PROCESS_DUP_HANDLE)?;
    // SAFETY: the name ends in zero, the job's handle is new, and its copy belongs to the other process.
    unsafe {
        let mut job = owned(CreateJobObjectW(&rules.attributes(), name.as_ptr()));
        // Whoever took the name first may let processes leave that job.
        if job.is_err() || GetLastError() == ERROR_ALREADY_EXISTS {
            job = owned(CreateJobObjectW(&rules.attributes(), null()));
        }
        let job = job?;
        let (handle, process) = (job.as_raw_handle(), process.as_raw_handle());
        checked(AssignProcessToJobObject(handle, process))?;
        DuplicateHandle(GetCurrentProcess(), handle, process, &mut null_mut(), JOB_OBJECT_QUERY, 0, 0);
        keep(job);
    }
    Ok(())
}

/// Takes over the job of that name, if an earlier agent made one.
#[napi]
pub fn adopt_mark(name: String) {
    // SAFETY: the name ends in zero, and the handle is new.
    if let Ok(job) = unsafe { owned(OpenJobObjectW(JOB_OBJECT_QUERY, 0, wide(name).as_ptr())) } {
        keep(job);
    }
}

#[napi]
pub fn is_marked(pid: u32) -> bool {
    JOBS.lock().unwrap().iter().any(|job| members(job).is_some_and(|pids| pids.contains(&(pid as usize))))
}
