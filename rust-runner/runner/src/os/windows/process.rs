//! Starting the real tool. Windows has no `exec`, so the runner stays as its parent and ends as it does.

use super::command_line::{CommandLine, command_line};
use super::known_scripts::without_cmd;
use super::shared::{checked, owned, wide};
use super::stream::milliseconds;
use crate::launch::Launch;
use std::ffi::OsString;
use std::fs::{File, OpenOptions};
use std::io;
use std::mem::ManuallyDrop;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::os::windows::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;
use std::ptr::{null, null_mut};
use std::time::Duration;
use windows_sys::Win32::Foundation::{HANDLE, HANDLE_FLAG_INHERIT, SetHandleInformation, WAIT_TIMEOUT};
use windows_sys::Win32::System::Console::*;
use windows_sys::Win32::System::JobObjects::*;
use windows_sys::Win32::System::Threading::*;

pub fn keyboard() -> io::Result<File> {
    OpenOptions::new().read(true).write(true).open("CONIN$")
}

pub fn terminal() -> io::Result<File> {
    OpenOptions::new().read(true).write(true).open("CONOUT$")
}

/// No file of the runner's can take a closed stream's place, as it would take its number on Unix.
pub fn reserve_closed_streams() {}

pub(super) fn standard_handles() -> [HANDLE; 3] {
    // SAFETY: a plain query.
    [STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE].map(|which| unsafe { GetStdHandle(which) })
}

pub fn standard(fd: usize) -> ManuallyDrop<File> {
    // SAFETY: the handle is never closed through this.
    ManuallyDrop::new(unsafe { File::from_raw_handle(standard_handles()[fd]) })
}

pub(super) struct Start<'a> {
    pub command: io::Result<CommandLine>,
    pub env: &'a [(OsString, OsString)],
    pub streams: [HANDLE; 3],
    /// Otherwise it gets the streams alone: a pipe that it held would keep its reader waiting.
    pub inherits_all: bool,
    pub folder: Option<&'a Path>,
    pub flags: u32,
    pub job: Option<&'a OwnedHandle>,
}

impl Start<'_> {
    pub fn spawn(self) -> io::Result<OwnedHandle> {
        let CommandLine { program, mut line } = self.command?;
        line.push(0);
        let mut variables = self.env.to_vec();
        variables.sort_by_key(|(name, _)| name.to_ascii_uppercase());
        let pairs = variables.into_iter().map(|(name, value)| [name, value].join("=".as_ref()));
        let env: Vec<u16> = pairs.flat_map(wide).chain([0, 0]).collect();
        let (program, folder) = (wide(program), self.folder.map(wide));
        let mut handed = self.streams.to_vec();
        handed.sort();
        handed.dedup();
        let (mut attributes, mut info) = ([0usize; 32], STARTUPINFOEXW::default());
        info.StartupInfo.cb = size_of_val(&info) as u32;
        info.StartupInfo.dwFlags = STARTF_USESTDHANDLES;
        [info.StartupInfo.hStdInput, info.StartupInfo.hStdOutput, info.StartupInfo.hStdError] = self.streams;
        let flags = self.flags | CREATE_UNICODE_ENVIRONMENT | CREATE_SUSPENDED | EXTENDED_STARTUPINFO_PRESENT;
        let mut started = PROCESS_INFORMATION::default();
        // SAFETY: every pointer is to a live local of the size that is given, and both new handles get one owner.
        unsafe {
            // A stream that the caller closed would make the whole list invalid.
            handed.retain(|stream| SetHandleInformation(*stream, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT) != 0);
            let list = attributes.as_mut_ptr().cast();
            checked(InitializeProcThreadAttributeList(list, 1, 0, &mut size_of_val(&attributes)))?;
            info.lpAttributeList = list;
            if !self.inherits_all {
                let (kind, size) = (PROC_THREAD_ATTRIBUTE_HANDLE_LIST as usize, size_of_val(&handed[..]));
                checked(UpdateProcThreadAttribute(list, 0, kind, handed.as_ptr().cast(), size, null_mut(), null()))?;
            }
            checked(CreateProcessW(
                program.as_ptr(),
                line.as_mut_ptr(),
                null(),
                null(),
                1,
                flags,
                env.as_ptr().cast(),
                folder.as_ref().map_or(null(), |folder| folder.as_ptr()),
                (&raw const info).cast(),
                &mut started,
            ))?;
            let (process, thread) = (owned(started.hProcess)?, owned(started.hThread)?);
            if let Some(job) = self.job {
                AssignProcessToJobObject(job.as_raw_handle(), process.as_raw_handle());
            }
            ResumeThread(thread.as_raw_handle());
            Ok(process)
        }
    }
}

pub(super) fn has_ended(process: &OwnedHandle, limit: Option<Duration>) -> bool {
    // SAFETY: the handle is open.
    unsafe { WaitForSingleObject(process.as_raw_handle(), milliseconds(limit)) != WAIT_TIMEOUT }
}

/// A running tool. Its job ends it, and all that it started, if the runner is killed first.
pub(super) struct Tool {
    process: OwnedHandle,
    job: OwnedHandle,
}

/// The console sends Ctrl-C to the tool too, which decides what it means. Unlike ignoring it, this is not inherited.
unsafe extern "system" fn outlast_interrupt(event: u32) -> i32 {
    (event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT).into()
}

fn set_limits(job: &OwnedHandle, flags: u32) -> io::Result<()> {
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags = flags | JOB_OBJECT_LIMIT_BREAKAWAY_OK;
    let (kind, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
    // SAFETY: the limits are a live local of that size.
    checked(unsafe { SetInformationJobObject(job.as_raw_handle(), kind, (&raw const limits).cast(), size) })
}

/// A runner without a console must not have one opened for what it starts.
pub(super) fn window_flags() -> u32 {
    // SAFETY: a plain query.
    if unsafe { GetConsoleCP() } == 0 { CREATE_NO_WINDOW } else { 0 }
}

impl Tool {
    pub fn start(launch: &Launch, streams: [HANDLE; 3], inherits_all: bool) -> io::Result<Tool> {
        let direct = without_cmd(launch);
        let launch = direct.as_ref().unwrap_or(launch);
        // SAFETY: the handler is a plain function, and the job's handle is new.
        let job = unsafe {
            SetConsoleCtrlHandler(Some(outlast_interrupt), 1);
            owned(CreateJobObjectW(null(), null()))?
        };
        set_limits(&job, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE)?;
        let (command, env) = (command_line(launch), &launch.env);
        let start = Start { command, env, streams, inherits_all, folder: None, flags: window_flags(), job: Some(&job) };
        Ok(Tool { process: start.spawn()?, job })
    }

    /// Nothing if the time ran out, which ends the whole job. Otherwise what the tool left running stays.
    pub fn wait(self, limit: Option<Duration>) -> io::Result<Option<ExitStatus>> {
        if !has_ended(&self.process, limit) {
            return Ok(None);
        }
        let mut code = 0;
        // SAFETY: the handle is open, and the code a live local.
        checked(unsafe { GetExitCodeProcess(self.process.as_raw_handle(), &mut code) })?;
        set_limits(&self.job, 0)?;
        Ok(Some(ExitStatus::from_raw(code)))
    }
}

/// Only the console sends any, and it reaches the tool itself.
pub fn run_forwarding_signals(launch: &Launch) -> io::Result<ExitStatus> {
    Ok(Tool::start(launch, standard_handles(), true)?.wait(None)?.unwrap_or_default())
}

/// Runs the program and exits with its code. Returns only if it does not start.
pub fn exec(launch: &Launch) -> io::Error {
    match run_forwarding_signals(launch) {
        Ok(status) => std::process::exit(exit_like(status)),
        Err(error) => error,
    }
}

/// All 32 bits, so that a caller sees Ctrl-C's code or a crash's as the tool left it.
pub fn exit_like(status: ExitStatus) -> i32 {
    status.code().unwrap_or(1)
}
