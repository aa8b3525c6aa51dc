//! A job object for a program, so that a wrapper script can be ended together with its children.
//!
//! The system ends a job when its last handle closes. So no solver outlives us, however we end.

use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command};
use std::{io, ptr};

use windows_sys::Win32::Foundation::{HANDLE, INVALID_HANDLE_VALUE};
use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CreateToolhelp32Snapshot, TH32CS_SNAPTHREAD, THREADENTRY32, Thread32First, Thread32Next,
};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, JOB_OBJECT_LIMIT_PROCESS_MEMORY,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation, SetInformationJobObject,
};
use windows_sys::Win32::System::Threading::{
    CREATE_NO_WINDOW, CREATE_SUSPENDED, OpenThread, ResumeThread, THREAD_SUSPEND_RESUME,
};

/// Dropping it ends every process in it.
pub struct Group {
    job: OwnedHandle,
}

impl Group {
    /// Starts a program in a new job, within `memory` bytes. Its console is a hidden one, which Ctrl-C does not reach.
    pub fn start(command: &mut Command, memory: Option<u64>) -> io::Result<(Child, Self)> {
        let group = Self::new(memory)?;
        // Were it to run at once, it could start a child before it is in the job.
        let mut child = command.creation_flags(CREATE_SUSPENDED | CREATE_NO_WINDOW).spawn()?;
        // SAFETY: both handles are open.
        let assigned = succeeded(unsafe { AssignProcessToJobObject(group.job.as_raw_handle(), child.as_raw_handle()) });
        assigned.and_then(|()| resume(&child)).inspect_err(|_| _ = child.kill())?;
        Ok((child, group))
    }

    fn new(memory: Option<u64>) -> io::Result<Self> {
        // SAFETY: a job needs neither attributes nor a name, and its handle is new.
        let job = unsafe { owned(CreateJobObjectW(ptr::null(), ptr::null())) }?;
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
        if let Some(bytes) = memory {
            limits.BasicLimitInformation.LimitFlags |= JOB_OBJECT_LIMIT_PROCESS_MEMORY;
            limits.ProcessMemoryLimit = usize::try_from(bytes).unwrap_or(usize::MAX);
        }
        let (kind, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
        // SAFETY: it reads `size` bytes of `limits`, which has the type that `kind` names.
        succeeded(unsafe { SetInformationJobObject(job.as_raw_handle(), kind, (&raw const limits).cast(), size) })?;
        Ok(Self { job })
    }

    pub fn has_ended(&self, leader: &mut Child) -> io::Result<bool> {
        Ok(leader.try_wait()?.is_some())
    }
}

/// The standard library keeps the handle of a child's first thread to itself, so that is looked up among all threads.
fn resume(child: &Child) -> io::Result<()> {
    let mut entry = THREADENTRY32 { dwSize: size_of::<THREADENTRY32>() as u32, ..THREADENTRY32::default() };
    // SAFETY: the handles are new and stay open, and the calls write only to `entry`, whose size they are told.
    unsafe {
        let threads = owned(CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0))?;
        succeeded(Thread32First(threads.as_raw_handle(), &raw mut entry))?;
        while entry.th32OwnerProcessID != child.id() {
            succeeded(Thread32Next(threads.as_raw_handle(), &raw mut entry))?;
        }
        let thread = owned(OpenThread(THREAD_SUSPEND_RESUME, 0, entry.th32ThreadID))?;
        succeeded((ResumeThread(thread.as_raw_handle()) != u32::MAX).into())
    }
}

/// # Safety
/// `handle` must be the result of the last call, and owned by nothing else.
unsafe fn owned(handle: HANDLE) -> io::Result<OwnedHandle> {
    succeeded((!handle.is_null() && handle != INVALID_HANDLE_VALUE).into())?;
    // SAFETY: it is open, and the caller answers for the rest.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

fn succeeded(result: i32) -> io::Result<()> {
    if result == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
