//! A scratch folder in which tests run accport as a user would.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};
use tempfile::TempDir;

pub struct Folder(TempDir);

pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    #[track_caller]
    pub fn exits(self, status: i32) -> Run {
        assert_eq!(self.status, status, "standard output:\n{}\nstandard error:\n{}", self.stdout, self.stderr);
        assert!(!self.stderr.contains("panicked"), "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Run {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no `{text}` in:\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }
}

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Folder {
        let folder = Folder(TempDir::new().unwrap());
        for (name, text) in files {
            folder.write(name, text);
        }
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    /// Runs a shell command with accport on the PATH. `$1` and so on are the arguments.
    pub fn run_with(&self, script: &str, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Run {
        let binaries = Path::new(env!("CARGO_BIN_EXE_accport")).parent().unwrap().to_owned();
        let path =
            env::join_paths([binaries].into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap()))).unwrap();
        let cache = env::var_os("ACCPORT_CACHE").unwrap_or(concat!(env!("CARGO_TARGET_TMPDIR"), "/cache").into());
        let mut command = Command::new("bash");
        command.args(["-euo", "pipefail", "-c", script, "test"]).args(arguments).current_dir(self.0.path());
        for inherited in ["FC", "CC", "MAKEFLAGS", "ACCPORT_TARGET", "ACCPORT_ARCH", "CLICOLOR_FORCE"] {
            command.env_remove(inherited);
        }
        // hipcc leaves folders behind.
        let litter = TempDir::new().unwrap();
        let output =
            command.env("TMPDIR", litter.path()).env("PATH", path).env("ACCPORT_CACHE", cache).output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Run { status: output.status.code().unwrap_or(-1), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    pub fn run(&self, script: &str) -> Run {
        self.run_with(script, [""; 0])
    }
}
