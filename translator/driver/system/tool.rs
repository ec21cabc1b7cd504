//! Compilers and other programs that accport runs.

use super::files;
use crate::driver::failure::{Failure, Result};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::io::{Read, Seek};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::{LazyLock, Mutex};
use std::time::SystemTime;
use std::{env, fmt, io};

/// A program with the arguments that always follow it, as in `FC="ccache gfortran"`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Tool {
    program: PathBuf,
    arguments: Vec<String>,
}

impl Tool {
    pub fn new(program: impl AsRef<Path>) -> Tool {
        let program = program.as_ref();
        // Some tools are run in another folder.
        let program = if program.components().count() > 1 { files::absolute(program) } else { program.to_owned() };
        Tool { program, arguments: Vec::new() }
    }

    pub fn with_argument(mut self, argument: &str) -> Tool {
        self.arguments.push(argument.to_owned());
        self
    }

    /// The same tool under another of its names.
    pub fn at(self, program: &Path) -> Tool {
        Tool { program: program.to_owned(), ..self }
    }

    pub fn from_words(text: &str) -> Option<Tool> {
        let words = shlex::split(text)?;
        let (program, arguments) = words.split_first()?;
        Some(Tool { arguments: arguments.to_vec(), ..Tool::new(program) })
    }

    pub fn from_variable(name: &str) -> Option<Tool> {
        Tool::from_words(&env::var(name).ok()?)
    }

    /// The tool that the variable names, else the first of the usual ones that is installed.
    pub fn find(variable: &str, usual: &[&str]) -> Tool {
        Tool::from_variable(variable)
            .or_else(|| usual.iter().map(Tool::new).find(|tool| tool.path().is_some()))
            .unwrap_or_else(|| Tool::new(usual[0]))
    }

    pub fn path(&self) -> Option<PathBuf> {
        which::which(&self.program).ok()
    }

    pub fn require(&self) -> Result<PathBuf> {
        self.path().ok_or_else(|| cannot_run(&self.program, &io::ErrorKind::NotFound.into()))
    }

    /// Changes when the tool is upgraded or another takes its place.
    pub fn identity(&self) -> Result<(PathBuf, Option<SystemTime>, &[String])> {
        let path = self.require()?;
        let modified = path.metadata().and_then(|metadata| metadata.modified()).ok();
        Ok((path, modified, &self.arguments))
    }

    /// What a link with `-fopenmp` needs. GCC's OpenMP library has OpenACC routines of its own, and as an archive it
    /// brings them along; the runtime's come first, and so win.
    pub fn openmp_link_flag(&self, is_static: bool) -> Option<&'static str> {
        let has = |library: &str| {
            let printed = self.command().arg(format!("-print-file-name={library}")).output();
            printed.is_ok_and(|printed| printed.stdout.starts_with(b"/"))
        };
        ((is_static || !has("libgomp.so")) && has("libgomp.a")).then_some("-Wl,--allow-multiple-definition")
    }

    /// What `--version` prints, which also tells the compiler behind an MPI wrapper.
    pub fn version(&self) -> String {
        static KNOWN: LazyLock<Mutex<HashMap<Tool, String>>> = LazyLock::new(Mutex::default);
        let mut known = KNOWN.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        known.entry(self.clone()).or_insert_with(|| output(self.command().arg("--version")).unwrap_or_default()).clone()
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments);
        command
    }
}

impl fmt::Display for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let program = self.program.to_string_lossy();
        f.write_str(&shell_words([&*program].into_iter().chain(self.arguments.iter().map(String::as_str))))
    }
}

pub fn shell_words<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    let is_plain =
        |word: &str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "+,-./:=@_".contains(c));
    let quote =
        |word: &str| if is_plain(word) { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) };
    words.into_iter().map(quote).collect::<Vec<_>>().join(" ")
}

pub fn cannot_run(program: &Path, error: &io::Error) -> Failure {
    let program = program.display();
    Failure::Usage(match error.kind() {
        io::ErrorKind::NotFound => format!("`{program}` was not found; `accport doctor` lists the tools that were"),
        _ => format!("cannot run `{program}`: {error}"),
    })
}

/// The status as a shell reports it.
pub fn status_number(status: ExitStatus) -> u8 {
    status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8
}

/// Prints the command if `ACCPORT_VERBOSE` is set.
pub fn announce(command: &Command) {
    if env::var_os("ACCPORT_VERBOSE").is_some() {
        let words: Vec<_> =
            [command.get_program()].into_iter().chain(command.get_args()).map(|word| word.to_string_lossy()).collect();
        eprintln!("+ {}", shell_words(words.iter().map(|word| &**word)));
    }
}

fn finish(command: &mut Command) -> Result<Vec<u8>> {
    announce(command);
    let program = PathBuf::from(command.get_program());
    let output = command.output().map_err(|error| cannot_run(&program, &error))?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let status = status_number(output.status);
    let message =
        format!("`{}` failed with status {status}\n{}", program.display(), String::from_utf8_lossy(&output.stderr));
    Err(Failure::Tool { message: message.trim_end().to_owned(), status })
}

/// Runs a command whose messages matter only if it fails, and gives its standard output.
pub fn output(command: &mut Command) -> Result<String> {
    Ok(String::from_utf8_lossy(&finish(command)?).into_owned())
}

/// The standard output of a command, or its messages if it fails. It is stopped once it has written more than `most`.
pub fn output_up_to(command: &mut Command, most: usize) -> io::Result<std::result::Result<Vec<u8>, String>> {
    announce(command);
    let mut messages = tempfile::tempfile()?;
    let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(messages.try_clone()?).spawn()?;
    let mut output = Vec::new();
    // Closing the pipe ends the process that writes to it, which may be a grandchild.
    child.stdout.take().expect("it is piped").take(most as u64 + 1).read_to_end(&mut output)?;
    if child.wait()?.success() || output.len() > most {
        return Ok(Ok(output));
    }
    output.clear();
    messages.rewind()?;
    messages.read_to_end(&mut output)?;
    Ok(Err(String::from_utf8_lossy(&output).into_owned()))
}

/// Runs a command on our own standard streams.
pub fn run_aloud(command: &mut Command) -> Result<()> {
    finish(command.stdin(Stdio::inherit()).stdout(Stdio::inherit()).stderr(Stdio::inherit())).map(drop)
}
