//! Compiles sources, translated or not, to one object each.

mod dependency_file;
pub mod devices;
pub mod target;
pub mod toolchain;

use super::failure::{AtPath, Failure, Result};
use super::pipeline::Translation;
use super::project::File;
use super::project::flags::{self, Flag};
use super::project::input::DEFINE_OPENACC;
use super::runtime_source;
use super::system::{files, tool};
use crate::emit::KernelFile;
use crate::source::Language;
use rayon::prelude::*;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use toolchain::Toolchain;

/// A variable that only a region used is unused once the region has left the file.
const UNUSED: &[&str] = &["-Wno-unused"];
const UNUSED_IN_FORTRAN: &[&str] = &["-Wno-unused-dummy-argument", "-Wno-unused-parameter", "-Wno-c-binding-type"];
const UNUSED_IN_C: &[&str] = &["-Wno-unused-parameter", "-Wno-unknown-pragmas"];

pub struct Job {
    pub file: Arc<File>,
    pub translation: Option<Translation>,
    pub object: PathBuf,
    pub dependency_flags: Vec<Flag>,
    /// The other sources whose code the kernels hold.
    pub borrowed: Vec<PathBuf>,
    /// Bytes for a section of the object that the link keeps.
    pub note: Option<Vec<u8>>,
}

impl Job {
    pub fn new(file: &Arc<File>, translation: Option<Translation>, object: PathBuf) -> Job {
        Job { file: file.clone(), translation, object, dependency_flags: Vec::new(), borrowed: Vec::new(), note: None }
    }
}

pub struct Builder<'a> {
    /// Needed only for translated files.
    pub toolchain: Option<&'a Toolchain>,
    /// Holds a folder for each translated file.
    pub work: &'a Path,
    /// Where the host compiler runs, if not here.
    pub folder: Option<&'a Path>,
    /// Whether the host compiler's messages go to the user even if it succeeds.
    pub aloud: bool,
}

/// What any compilation of these files needs: `_OPENACC`, and the runtime's headers and modules.
pub fn runtime_words<'a>(sources: impl IntoIterator<Item = &'a File>) -> Result<Vec<String>> {
    let mut words = vec![DEFINE_OPENACC.to_owned(), format!("-I{}", runtime_source::folder()?.display())];
    // flang needs module openacc even where it is used only through another module.
    if let Some(file) = sources.into_iter().find(|file| !file.summary.uses.is_empty()) {
        words.push(format!("-I{}", toolchain::fortran_runtime(&file.input)?.display()));
    }
    Ok(words)
}

/// The user's flags, less those that would reject the glue.
pub fn host_flags(flags: &[Flag], language: Language) -> Vec<Flag> {
    let rejects_glue = |flag: &Flag| flag.starts_with(&["-Werror", "-flto"]) || flag.is(&["-pedantic-errors"]);
    let mut flags: Vec<Flag> = flags.iter().filter(|flag| !rejects_glue(flag)).cloned().collect();
    // Not `-std=gnu`, under which GNU's intrinsics would hide the user's procedures of the same names.
    for flag in flags.iter_mut().filter(|flag| flag.is(&["-std=f95", "-std=f2003", "-std=f2008"])) {
        *flag = Flag::plain("-std=f2018");
    }
    if flags.iter().any(|flag| flag.starts_with(&["-W"]) && !flag.name.contains(',')) {
        let of_language = if language == Language::C { UNUSED_IN_C } else { UNUSED_IN_FORTRAN };
        flags.extend(UNUSED.iter().chain(of_language).map(|name| Flag::plain(name)));
    }
    flags
}

/// The kernel file with a `#line` before each line that comes from the user's source.
fn with_origins(kernels: &KernelFile) -> String {
    let mut text = String::new();
    // The lines that accport made up count as the nearest statement before them.
    let mut origin = None;
    for (line, own_origin) in kernels.text.lines().zip(kernels.origins.iter().chain(std::iter::repeat(&None))) {
        origin = own_origin.as_ref().or(origin);
        if let Some(place) = origin {
            let name = files::absolute(&place.file)
                .to_string_lossy()
                .replace('\\', r"\\")
                .replace('"', "\\\"")
                .replace('\n', r"\n");
            let _ = writeln!(text, "#line {} \"{name}\"", place.line);
        }
        let _ = writeln!(text, "{line}");
    }
    text
}

impl Builder<'_> {
    /// The host files are compiled in the order given, as their modules need.
    pub fn compile(&self, jobs: &[Job]) -> Result<()> {
        let generated: Vec<_> = jobs.par_iter().map(|job| self.compile_generated(job)).collect::<Result<_>>()?;
        for (job, parts) in jobs.iter().zip(generated) {
            self.compile_host(job)?;
            if !parts.is_empty() {
                self.join(job, &parts).inspect_err(|_| drop(fs::remove_file(&job.object)))?;
            }
        }
        Ok(())
    }

    fn folder_for(&self, translation: &Translation) -> PathBuf {
        self.work.join(&translation.unit_name)
    }

    /// Writes the generated files, and gives the objects of those other than the host file.
    fn compile_generated(&self, job: &Job) -> Result<Vec<PathBuf>> {
        let Some((translation, toolchain)) = job.translation.as_ref().zip(self.toolchain) else {
            return Ok(Vec::new());
        };
        let (input, folder) = (&job.file.input, self.folder_for(translation));
        files::write(&folder.join(files::name_of(&input.path)), &translation.host.bytes)?;
        let Some((interfaces, kernels)) = translation.host.interfaces.as_ref().zip(translation.kernels.as_ref()) else {
            return Ok(Vec::new());
        };
        let interfaces_path = folder.join(translation.interfaces_name(input.language()));
        files::write(&interfaces_path, interfaces)?;
        // The plain C++ compiler goes by the extension.
        let path =
            interfaces_path.with_extension(if kernels.has_kernels { toolchain.target.extension() } else { "cpp" });
        let text = if toolchain.tuning.line_info { with_origins(kernels) } else { kernels.text.clone() };
        files::write(&path, &text)?;

        let our_fault = |failure| match failure {
            Failure::Tool { message, status } => {
                let source = input.path.display();
                let message =
                    format!("the code generated for {source} does not compile; `--keep DIR` keeps it\n{message}");
                Failure::Tool { message, status }
            }
            other => other,
        };
        let modules = (input.language() == Language::Fortran).then(|| toolchain::fortran_runtime(input)).transpose()?;
        let mut objects =
            vec![toolchain.kernel_object(&path, &text, kernels.has_kernels, modules.as_deref()).map_err(our_fault)?];
        if modules.is_some() {
            let mut command = input.compiler.command();
            command
                .current_dir(&folder)
                .args(["-fPIC", "-c", "-o", "interfaces.o"])
                .args(input.kind_flags())
                .arg(&interfaces_path);
            tool::output(&mut command).map_err(our_fault)?;
            objects.push(folder.join("interfaces.o"));
        }
        Ok(objects)
    }

    fn compile_host(&self, job: &Job) -> Result<()> {
        let input = &job.file.input;
        let mut command = input.compiler.command();
        if let Some(folder) = self.folder {
            command.current_dir(folder);
        }
        let unindented = if job.translation.is_none() { input.unindented_copy()? } else { None };
        let work = job.translation.as_ref().map(|translation| self.folder_for(translation));
        let work = work.or_else(|| unindented.as_ref().map(|(folder, _)| folder.path().to_owned()));
        if let Some(work) = &work {
            // The copy must find what lies beside the original.
            let beside = if input.language() == Language::C { "-iquote" } else { "-I" };
            command.arg(beside).arg(input.folder()).arg("-I").arg(work);
            command.args(flags::words(&host_flags(&input.flags, input.language())));
        } else {
            command.args(flags::words(&input.flags));
        }
        command
            .args(runtime_words([&*job.file])?)
            .args(flags::words(&job.dependency_flags))
            .args(input.dialect_words());
        let source = work.as_ref().map_or(input.path.clone(), |work| work.join(files::name_of(&input.path)));
        command.arg("-c").arg(source).arg("-o").arg(&job.object);
        if self.aloud {
            tool::run_aloud(&mut command)?
        } else {
            drop(tool::output(&mut command)?)
        }
        work.map_or(Ok(()), |work| dependency_file::restore(job, &work))
    }

    /// Makes one object of the host's and the generated ones.
    fn join(&self, job: &Job, parts: &[PathBuf]) -> Result<()> {
        let scratch = files::scratch()?;
        let joined = scratch.path().join("joined.o");
        // A configure script may compile to /dev/null.
        if !job.object.is_file() {
            return Ok(());
        }
        tool::output(Command::new("ld").arg("-r").arg(&job.object).args(parts).arg("-o").arg(&joined))?;
        // `ld -r` leaves an empty section of this name, in which a later link would let large COMMON blocks overlap.
        let mut amend = Command::new("objcopy");
        amend.current_dir(&scratch).args(["--rename-section", "LARGE_COMMON=.lbss.common"]);
        if let Some(note) = &job.note {
            files::write(&scratch.path().join("note"), note)?;
            amend.args(["--add-section", ".accport=note"]);
        }
        tool::output(amend.arg(&joined))?;
        files::write(&job.object, fs::read(&joined).at(&joined)?)
    }
}
