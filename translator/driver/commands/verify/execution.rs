//! One run of a program.

use crate::driver::failure::{AtPath, Result};
use crate::driver::system::{files, tool};
use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{ChildStdin, Command, ExitStatus, Stdio};
use std::sync::{Condvar, Mutex, Once};
use std::time::Duration;
use std::{fmt, thread};
use wait_timeout::ChildExt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Status(i32),
    Signal(i32),
    OutOfTime,
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Ending::Status(status) => write!(f, "exited with status {status}"),
            Ending::Signal(signal) => write!(f, "was stopped by signal {signal}"),
            Ending::OutOfTime => write!(f, "passed the time limit"),
        }
    }
}

impl From<ExitStatus> for Ending {
    fn from(status: ExitStatus) -> Ending {
        status.signal().map_or(Ending::Status(status.code().unwrap_or(1)), Ending::Signal)
    }
}

pub struct Execution {
    pub ending: Ending,
    pub stdout: String,
    pub stderr: String,
}

/// What has come on our standard input so far, and whether that is all. Every run is given it from the start.
static INPUT: (Mutex<(Vec<u8>, bool)>, Condvar) = (Mutex::new((Vec::new(), false)), Condvar::new());

/// Input is read in the background, because it may never end and the program may never ask for it.
fn feed(mut pipe: ChildStdin) {
    static READER: Once = Once::new();
    READER.call_once(|| {
        thread::spawn(|| {
            let mut buffer = [0; 1 << 16];
            loop {
                let length = if io::stdin().is_terminal() { 0 } else { io::stdin().read(&mut buffer).unwrap_or(0) };
                let Ok(mut input) = INPUT.0.lock() else { return };
                input.0.extend(&buffer[..length]);
                input.1 = length == 0 || input.0.len() > MOST_INPUT_BYTES;
                INPUT.1.notify_all();
                if input.1 {
                    return;
                }
            }
        });
    });
    thread::spawn(move || -> Option<()> {
        let mut given = 0;
        loop {
            let input =
                INPUT.1.wait_while(INPUT.0.lock().ok()?, |(bytes, is_all)| bytes.len() == given && !*is_all).ok()?;
            let chunk = Some(input.0[given..].to_vec()).filter(|chunk| !chunk.is_empty())?;
            drop(input);
            pipe.write_all(&chunk).ok()?;
            given += chunk.len();
        }
    });
}

/// Endless input, as from `yes`, ends here.
const MOST_INPUT_BYTES: usize = 1 << 30;

/// Scientific programs keep large arrays on the stack. A program also ends when accport does.
fn prepare_child() -> io::Result<()> {
    const STACK_BYTES: libc::rlim_t = 1 << 30;
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: these calls only read and write `limit`, and are safe between fork and exec.
    unsafe {
        libc::getrlimit(libc::RLIMIT_STACK, &mut limit);
        limit.rlim_cur = limit.rlim_cur.max(STACK_BYTES).min(limit.rlim_max);
        libc::setrlimit(libc::RLIMIT_STACK, &limit);
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
    }
    Ok(())
}

/// Leaves the output in the files `stdout` and `stderr` of `folder`.
pub fn execute(command: &mut Command, folder: &Path, limit: Duration) -> Result<Execution> {
    let (stdout, stderr) = (folder.join("stdout"), folder.join("stderr"));
    command.stdin(Stdio::piped()).stdout(File::create(&stdout).at(&stdout)?).stderr(File::create(&stderr).at(&stderr)?);
    // SAFETY: `prepare_child` allocates nothing and takes no lock.
    unsafe { command.pre_exec(prepare_child) };
    tool::announce(command);
    let program = Path::new(command.get_program()).to_owned();
    let mut child = command.spawn().map_err(|error| tool::cannot_run(&program, &error))?;
    child.stdin.take().into_iter().for_each(feed);
    let ending = child.wait_timeout(limit).at(&program)?.map_or(Ending::OutOfTime, Ending::from);
    if ending == Ending::OutOfTime {
        child.kill().and_then(|()| child.wait()).at(&program)?;
    }
    Ok(Execution { ending, stdout: files::read_text(&stdout)?, stderr: files::read_text(&stderr)? })
}
