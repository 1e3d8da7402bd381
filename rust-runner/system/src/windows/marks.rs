//! A job object as a harness's mark: children join it, and none can leave.

use super::shared::{checked, open_process, owned, wide};
use napi_derive::napi;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::ptr::{null, null_mut};
use std::sync::Mutex;
use windows_sys::Win32::Foundation::DuplicateHandle;
use windows_sys::Win32::System::JobObjects::*;
use windows_sys::Win32::System::Threading::*;

const JOB_OBJECT_QUERY: u32 = 4;

/// One for each process that was marked, since processes of unrelated jobs cannot join the same one.
static JOBS: Mutex<Vec<OwnedHandle>> = Mutex::new(Vec::new());

fn is_in_use(job: &OwnedHandle) -> bool {
    let mut info = JOBOBJECT_BASIC_ACCOUNTING_INFORMATION::default();
    let (kind, size) = (JobObjectBasicAccountingInformation, size_of_val(&info) as u32);
    // SAFETY: the record is a live local of that size.
    let known =
        unsafe { QueryInformationJobObject(job.as_raw_handle(), kind, (&raw mut info).cast(), size, null_mut()) };
    known == 0 || info.ActiveProcesses > 0
}

fn keep(job: OwnedHandle) {
    let mut jobs = JOBS.lock().unwrap();
    jobs.retain(is_in_use);
    jobs.push(job);
}

/// The process gets a handle too, which keeps the job's name for a later agent to find.
#[napi]
pub fn mark_process(pid: u32, name: String) -> napi::Result<()> {
    let process = open_process(pid, PROCESS_SET_QUOTA | PROCESS_TERMINATE | PROCESS_DUP_HANDLE)?;
    // SAFETY: the name ends in zero, the job's handle is new, and its copy belongs to the other process.
    unsafe {
        let job = owned(CreateJobObjectW(null(), wide(name).as_ptr()))?;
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
    // An elevated process grants only the limited right, and Wine asks for the full one.
    let Ok(process) = open_process(pid, PROCESS_QUERY_INFORMATION).or_else(|_| open_process(pid, 0)) else {
        return false;
    };
    JOBS.lock().unwrap().iter().any(|job| {
        let mut is_member = 0;
        // SAFETY: both handles are open, and the answer is a live local.
        unsafe { IsProcessInJob(process.as_raw_handle(), job.as_raw_handle(), &mut is_member) };
        is_member != 0
    })
}
