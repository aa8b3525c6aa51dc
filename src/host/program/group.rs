//! A process group for a program, so that a wrapper script can be ended together with its children.
//!
//! The terminal's signals do not reach such a group. So Ctrl-Z is passed on to it here. And a process that is killed
//! cleans nothing up, so each group has a *sentry*: a shell that kills the group when its pipe from us closes.

#![allow(unsafe_code)]

use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::Once;
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};
use std::{io, mem, ptr};

/// The groups that Ctrl-Z stops, where a signal handler can read them. A free place holds 0.
static GROUPS: [AtomicI32; 64] = [const { AtomicI32::new(0) }; 64];

/// Its number is its leader's, who must not be reaped while this lives. Dropping it kills the group.
pub struct Group {
    number: libc::pid_t,
    /// `None` where there is no shell.
    sentry: Option<Child>,
}

/// Makes the program lead a group, within `memory` bytes. On Linux it also dies if we are killed.
fn prepare(command: &mut Command, memory: Option<u64>) {
    let confine = move || {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: the pointers are to a live `rlimit`, and `prctl` takes none.
        unsafe {
            if let Some(bytes) = memory.filter(|_| libc::getrlimit(libc::RLIMIT_DATA, &mut limit) == 0) {
                limit.rlim_cur = limit.rlim_cur.min(bytes as libc::rlim_t);
                libc::setrlimit(libc::RLIMIT_DATA, &limit);
            }
            #[cfg(target_os = "linux")]
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
        }
        Ok(())
    };
    // SAFETY: between `fork` and `exec` the closure makes only system calls, and neither allocates nor locks.
    unsafe { command.process_group(0).pre_exec(confine) };
}

impl Group {
    pub fn start(command: &mut Command, memory: Option<u64>) -> io::Result<(Child, Self)> {
        prepare(command, memory);
        let leader = command.spawn()?;
        let group = Self::of(&leader);
        Ok((leader, group))
    }

    fn of(leader: &Child) -> Self {
        static HANDLER: Once = Once::new();
        HANDLER.call_once(|| {
            // SAFETY: all zeros is a valid `sigaction`, and a null pointer only asks for the present one.
            let is_default = unsafe {
                let mut present: libc::sigaction = mem::zeroed();
                libc::sigaction(libc::SIGTSTP, ptr::null(), &mut present) == 0 && present.sa_sigaction == libc::SIG_DFL
            };
            is_default.then(catch_next_stop);
        });
        let number = leader.id() as libc::pid_t;
        GROUPS.iter().any(|place| place.compare_exchange(0, number, SeqCst, SeqCst).is_ok());
        let mut sentry = Command::new("/bin/sh");
        sentry.args(["-c", &format!("read nothing; kill -s KILL -- -{number}")]).env_clear().process_group(number);
        Self { number, sentry: sentry.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok() }
    }

    /// It leaves the leader unreaped.
    pub fn has_ended(&self, leader: &mut Child) -> io::Result<bool> {
        // SAFETY: all zeros is a valid `siginfo_t`, which `waitid` fills in only if it has something to report.
        unsafe {
            let mut info: libc::siginfo_t = mem::zeroed();
            match libc::waitid(
                libc::P_PID,
                leader.id() as libc::id_t,
                &mut info,
                libc::WEXITED | libc::WNOHANG | libc::WNOWAIT,
            ) {
                // macOS also reports a child that is only stopped, as by Ctrl-Z.
                0 => Ok(matches!(info.si_code, libc::CLD_EXITED | libc::CLD_KILLED | libc::CLD_DUMPED)),
                _ => Err(io::Error::last_os_error()),
            }
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        GROUPS.iter().any(|place| place.compare_exchange(self.number, 0, SeqCst, SeqCst).is_ok());
        signal(self.number, libc::SIGKILL);
        self.sentry.iter_mut().for_each(|sentry| _ = sentry.wait());
    }
}

fn signal(group: libc::pid_t, signal: libc::c_int) {
    // SAFETY: `kill` touches no memory.
    unsafe { libc::kill(-group, signal) };
}

/// The handler runs once, with the default action back in place and the signal not blocked.
fn catch_next_stop() {
    // SAFETY: all zeros is a valid `sigaction`, and the handler calls only what a signal handler may.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = stop_together as extern "C" fn(libc::c_int) as libc::sighandler_t;
        action.sa_flags = libc::SA_RESETHAND | libc::SA_NODEFER | libc::SA_RESTART;
        libc::sigaction(libc::SIGTSTP, &action, ptr::null_mut());
    }
}

extern "C" fn stop_together(_: libc::c_int) {
    let groups = || GROUPS.iter().map(|place| place.load(SeqCst)).filter(|&group| group != 0);
    groups().for_each(|group| signal(group, libc::SIGSTOP));
    // SAFETY: `raise` touches no memory. It returns when this process is continued.
    unsafe { libc::raise(libc::SIGTSTP) };
    catch_next_stop();
    groups().for_each(|group| signal(group, libc::SIGCONT));
}
