//! One run of a program.

use super::output_files::{OutputFiles, Written};
use crate::driver::failure::{AtPath, Failure, Result};
use crate::driver::system::{files, tool};
use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Condvar, Mutex, Once};
use std::time::{Duration, Instant};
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
    pub files: Written,
    /// The names of output files that stand for nothing that it wrote.
    pub unwritten: Vec<PathBuf>,
    pub time: Duration,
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

/// While one of these lives, a signal to end takes effect only once the user's files are back in place.
struct Patience;

static PATIENT: AtomicUsize = AtomicUsize::new(0);
static INTERRUPTED: AtomicBool = AtomicBool::new(false);

impl Patience {
    fn new() -> Patience {
        extern "C" fn on_signal(signal: libc::c_int) {
            INTERRUPTED.store(true, SeqCst);
            if PATIENT.load(SeqCst) == 0 {
                // SAFETY: both calls are safe in a handler.
                unsafe {
                    libc::signal(signal, libc::SIG_DFL);
                    libc::raise(signal);
                }
            }
        }
        PATIENT.fetch_add(1, SeqCst);
        for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
            // SAFETY: the handler touches only atomics. A signal that was ignored, as under nohup, stays so.
            unsafe {
                if libc::signal(signal, on_signal as *const () as libc::sighandler_t) == libc::SIG_IGN {
                    libc::signal(signal, libc::SIG_IGN);
                }
            }
        }
        Patience
    }
}

impl Drop for Patience {
    fn drop(&mut self) {
        PATIENT.fetch_sub(1, SeqCst);
    }
}

fn wait(child: &mut Child, limit: Duration) -> io::Result<Ending> {
    let start = Instant::now();
    while start.elapsed() < limit && !INTERRUPTED.load(SeqCst) {
        if let Some(status) = child.wait_timeout(Duration::from_millis(100))? {
            return Ok(status.into());
        }
    }
    // A launcher needs the chance to end its ranks.
    // SAFETY: the child has not been waited for, so the number is still its own.
    unsafe { libc::kill(child.id() as libc::pid_t, libc::SIGTERM) };
    if child.wait_timeout(Duration::from_secs(5))?.is_none() {
        child.kill().and_then(|()| child.wait())?;
    }
    Ok(Ending::OutOfTime)
}

/// Leaves the output in the files `stdout` and `stderr` of `kept`, and the output files in its folder `files`.
pub fn execute(command: &mut Command, kept: &Path, limit: Duration, output_files: &[PathBuf]) -> Result<Execution> {
    let (stdout, stderr) = (kept.join("stdout"), kept.join("stderr"));
    command.stdin(Stdio::piped()).stdout(File::create(&stdout).at(&stdout)?).stderr(File::create(&stderr).at(&stderr)?);
    // SAFETY: `prepare_child` allocates nothing and takes no lock.
    unsafe { command.pre_exec(prepare_child) };
    tool::announce(command);
    let (program, start) = (Path::new(command.get_program()).to_owned(), Instant::now());
    let folder = command.get_current_dir().unwrap_or(Path::new(".")).to_owned();
    let patience = Patience::new();
    let outputs = OutputFiles::set_aside(output_files, &folder)?;
    let mut child = command.spawn().map_err(|error| tool::cannot_run(&program, &error))?;
    child.stdin.take().into_iter().for_each(feed);
    let (ending, time) = (wait(&mut child, limit).at(&program)?, start.elapsed());
    let (written, unwritten) = outputs.collect(&kept.join("files"))?;
    drop(patience);
    if INTERRUPTED.load(SeqCst) {
        return Err(Failure::Tool { message: "interrupted".into(), status: 130 });
    }
    let (stdout, stderr) = (files::read_text(&stdout)?, files::read_text(&stderr)?);
    Ok(Execution { ending, stdout, stderr, files: written, unwritten, time })
}
