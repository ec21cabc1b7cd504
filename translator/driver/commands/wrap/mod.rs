//! `accport wrap`: stands in for a compiler in someone's build.

mod borrowing;

use crate::driver::build::target::Tuning;
use crate::driver::build::toolchain::{self, Toolchain};
use crate::driver::build::{self, Builder, Job};
use crate::driver::failure::{Failure, Result};
use crate::driver::names;
use crate::driver::options::{Generation, Planning};
use crate::driver::pipeline::Pipeline;
use crate::driver::project::flags::{Argument, CommandLine, Flag};
use crate::driver::project::input::{self, Input};
use crate::driver::project::selection::{self, Settings};
use crate::driver::project::{File, Project, Question, Reach, history, scan};
use crate::driver::report::allow::Allowed;
use crate::driver::report::{human, remarks};
use crate::driver::system::files;
use crate::driver::system::tool::{self, Tool};
use crate::emit::Purpose;
use crate::source::Language;
use clap::Args;
use itertools::Itertools;
use std::cell::OnceCell;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

/// Programs that stand before the compiler.
const LAUNCHERS: &[&str] = &["ccache", "sccache", "distcc"];
/// With these, the compiler makes no code.
const ONLY_READING: &[&str] = &["-E", "-M", "-MM", "-fsyntax-only", "-###", "--version", "--help", "-show", "--showme"];

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    generation: Generation,
    /// Keep quiet about these warnings
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    allow: Vec<String>,
    /// Make the program compare each region with its original statements as it runs; implies --no-fma
    #[arg(long)]
    verify: bool,
    /// Leave the generated files in this folder
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    /// The compiler and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMPILER ARGS")]
    command: Vec<String>,
}

/// One call of the compiler.
struct Call<'a> {
    arguments: &'a Arguments,
    compiler: Tool,
    line: CommandLine,
    tuning: Tuning,
    toolchain: OnceCell<Toolchain>,
}

pub fn run(arguments: &Arguments) -> Result<u8> {
    let (compiler, words) = match &arguments.command[..] {
        [launcher, compiler, words @ ..] if LAUNCHERS.contains(&&*files::name_of(Path::new(launcher))) => {
            (Tool::new(launcher).with_argument(compiler), words)
        }
        words => (Tool::new(&words[0]), &words[1..]),
    };
    // Neither side may fuse multiply-adds, or their results could differ by any amount.
    let words = words.iter().cloned().chain(arguments.verify.then(|| "-ffp-contract=off".to_owned())).collect_vec();
    let mut line = CommandLine::parse(&words, Path::new("."))?;
    let tuning = arguments.generation.tuning(&line);
    if arguments.verify && !line.flags().any(|flag| flag.starts_with(&["-g"])) {
        // Line tables let the runtime name the host's statements.
        line.arguments.push(Argument::Flag(Flag::plain("-g1")));
    }
    selection::refuse_unhonoured(&line)?;
    Call { arguments, compiler, line, tuning, toolchain: OnceCell::new() }.run().map(|()| 0)
}

/// Replaces this process, so it returns only on failure.
fn hand_over(command: &mut Command) -> Result<()> {
    tool::announce(command);
    let error = command.exec();
    Err(tool::cannot_run(Path::new(command.get_program()), &error))
}

/// Two translations in one program must differ in their link names, even of one source with different macros.
fn unit_name(file: &File) -> String {
    let macros = file
        .input
        .flags
        .iter()
        .filter(|flag| flag.is(&["-D", "-U"]) || flag.starts_with(&["-fdefault-"]))
        .collect_vec();
    format!("{}_{}", names::identifier(&files::stem_of(&file.absolute)), &files::key((&file.absolute, macros))[..8])
}

impl Call<'_> {
    fn files(&self) -> impl Iterator<Item = (&Path, Option<&'static str>)> {
        self.line.arguments.iter().filter_map(|argument| match argument {
            Argument::File { path, language } => {
                Some((path.as_path(), input::dialect_of(path, language.as_deref()).filter(|_| path.is_file())))
            }
            Argument::Flag(_) => None,
        })
    }

    fn command(&self, arguments: &[Argument]) -> Command {
        let mut command = self.compiler.command();
        command.args(arguments.iter().flat_map(Argument::words));
        command
    }

    fn run(&self) -> Result<()> {
        if self.files().next().is_none() {
            return hand_over(&mut self.command(&self.line.arguments));
        }
        let flags = self.line.compile_flags();
        let input = |(path, dialect): (&Path, Option<&str>)| {
            Some(Input {
                path: path.to_owned(),
                dialect: dialect?.to_owned(),
                compiler: self.compiler.clone(),
                flags: flags.clone(),
            })
        };
        let project = Project::of(self.files().filter_map(input).map(File::new).collect(), Reach::Build);
        let unchanged = || -> Result<Command> {
            let mut command = self.command(&self.line.arguments);
            command.args(build::runtime_words(project.files.iter().map(|file| &**file))?);
            Ok(command)
        };
        if self.line.has(ONLY_READING) {
            return hand_over(&mut unchanged()?);
        }
        self.refuse_other_languages()?;
        let links = !self.line.has(&["-c", "-S"]);
        if !links && self.line.has(&["-o"]) && project.files.len() > 1 {
            return Err(Failure::Usage("`-o` with `-c` takes only one source".into()));
        }
        for file in &project.files {
            history::remember(&file.input, &file.summary, (!links).then(|| self.object_for(file)).as_deref())?;
        }
        if !links && !project.files.iter().any(|file| project.view(file).may_need_translation()) {
            return hand_over(&mut unchanged()?);
        }

        let scratch = files::scratch()?;
        let job = |(position, file): (usize, &Arc<File>)| {
            let object = if links { scratch.path().join(format!("{position}.o")) } else { self.object_for(file) };
            self.translate(&project, file, object)
        };
        // Every source is tried, so that one run shows all the errors.
        let mut jobs: Vec<Job> = project.files.iter().enumerate().map(job).collect_vec().into_iter().try_collect()?;
        let mut arguments = self.line.arguments.clone();
        if jobs.iter().any(|job| job.translation.is_some()) {
            if self.line.has(&["-S"]) {
                return Err(Failure::Usage(
                    "`-S` would lose the kernels; use `accport translate` to see the generated code".into(),
                ));
            }
            for job in &mut jobs {
                job.dependency_flags = self.dependency_flags(&job.file, links);
            }
            self.compile(&jobs, scratch.path())?;
            arguments = self.without_sources(&jobs, links);
        } else if !links {
            return tool::run_aloud(&mut unchanged()?);
        }
        let has_sources =
            arguments.iter().any(|argument| matches!(argument, Argument::File { path, .. } if !is_binary(path)));
        let runtime_words =
            if has_sources { build::runtime_words(project.files.iter().map(|file| &**file))? } else { Vec::new() };
        match links {
            true => self.link(arguments, &runtime_words, &project, scratch.path()),
            false if has_sources => tool::run_aloud(self.command(&arguments).args(runtime_words)),
            false => Ok(()),
        }
    }

    fn refuse_other_languages(&self) -> Result<()> {
        let mut others = self.files().filter(|(_, dialect)| dialect.is_none());
        let Some(error) = others.find_map(|(path, _)| scan::foreign_directive(path)) else { return Ok(()) };
        anstream::eprint!("{}", human::render([&error]));
        Err(Failure::Refused(format!("{} was not translated", error.place.file.display())))
    }

    fn object_for(&self, file: &File) -> PathBuf {
        self.line.value("-o").map_or_else(|| format!("{}.o", files::stem_of(&file.input.path)).into(), PathBuf::from)
    }

    /// A command that also links names its output in the dependency file, and not our passing object.
    fn dependency_flags(&self, file: &File, links: bool) -> Vec<Flag> {
        let mut flags = self.line.flags().filter(|flag| flag.is_for_dependencies()).cloned().collect_vec();
        if links && self.line.has(&["-MD", "-MMD"]) {
            let output = self.object_for(file);
            if !self.line.has(&["-MF"]) {
                flags.push(Flag::with_value("-MF", output.with_extension("d").to_string_lossy()));
            }
            if !self.line.has(&["-MT", "-MQ"]) {
                flags.push(Flag::with_value("-MQ", output.to_string_lossy()));
            }
        }
        flags
    }

    /// The command line with each compiled source replaced by its object, or left out if nothing is linked.
    fn without_sources(&self, jobs: &[Job], links: bool) -> Vec<Argument> {
        let mut jobs = jobs.iter().peekable();
        let replace = |argument: &Argument| match argument {
            Argument::File { path, .. } => match jobs.next_if(|job| job.file.input.path == *path) {
                Some(job) => links.then(|| Argument::File { path: job.object.clone(), language: None }),
                None => Some(argument.clone()),
            },
            Argument::Flag(flag) => (!links || !flag.is_for_dependencies()).then(|| argument.clone()),
        };
        self.line.arguments.iter().filter_map(replace).collect()
    }

    fn toolchain(&self) -> Result<&Toolchain> {
        if let Some(toolchain) = self.toolchain.get() {
            return Ok(toolchain);
        }
        let generation = &self.arguments.generation;
        let target = generation.target()?.map_or_else(toolchain::installed_gpu_target, Ok)?;
        let mut toolchain = Toolchain::new(target, self.tuning, &generation.arch, generation.extra_kernel_flags()?)?;
        for capability in toolchain.prefer_capabilities(&self.line.requests.capabilities) {
            eprintln!(
                "accport: this nvcc cannot build for cc{capability}; building for {}",
                toolchain.architectures().join(", ")
            );
        }
        Ok(self.toolchain.get_or_init(|| toolchain))
    }

    fn translate(&self, project: &Project, file: &Arc<File>, object: PathBuf) -> Result<Job> {
        if !project.view(file).may_need_translation() {
            return Ok(Job::new(file, None, object));
        }
        let allowed =
            Allowed::new(Settings::for_path(&file.absolute)?.allow.into_iter().chain(self.arguments.allow.clone()))?;
        let planning = &Planning { compares: self.arguments.verify, ..self.arguments.generation.planning.clone() };
        let device = self.toolchain()?.target.device();
        let pipeline = Pipeline { project, allowed: &allowed, device, planning, purpose: Purpose::Compile };
        let outcome = pipeline.run(file, &unit_name(file))?;
        anstream::eprint!("{}", human::render_findings(&outcome.diagnostics));
        if outcome.is_refused() {
            return Err(Failure::Refused(format!("{} was not translated", file.input.path.display())));
        }
        if let Some(plan) = outcome.plan.as_ref().filter(|_| self.line.requests.explain) {
            anstream::eprint!("{}", remarks::render(plan));
        }
        for module in outcome
            .consulted
            .iter()
            .filter(|(question, _)| matches!(question, Question::Module(_)))
            .map(|(_, module)| module)
        {
            if module.input.is_preprocessed() && history::command_for(&module.absolute).is_none() {
                let path = module.input.path.display();
                eprintln!(
                    "accport: no compilation of {path} is on record, so it is read with the flags of this command"
                );
            }
        }
        let note = borrowing::Note::of(file, &outcome);
        let job = Job::new(file, outcome.translation, object);
        Ok(Job {
            borrowed: note.iter().flat_map(borrowing::Note::paths).collect(),
            note: note.map(|note| note.bytes()),
            ..job
        })
    }

    fn compile(&self, jobs: &[Job], scratch: &Path) -> Result<()> {
        let work = self.arguments.keep.as_deref().map_or(scratch.to_owned(), files::absolute);
        Builder { toolchain: Some(self.toolchain()?), work: &work, folder: None, aloud: true }.compile(jobs)
    }

    fn link(
        &self,
        mut arguments: Vec<Argument>,
        runtime_words: &[String],
        project: &Project,
        scratch: &Path,
    ) -> Result<()> {
        let shared_cuda = self.line.has(&["-shared"]) || self.links_translated_library();
        let objects = self.files().filter_map(|(path, _)| Some((path, history::maker_of(path)?))).collect_vec();
        let linked = || {
            objects
                .iter()
                .map(|(_, input)| input.clone())
                .chain(project.files.iter().map(|file| file.input.rooted()))
                .collect_vec()
        };
        let fortran = self.fortran_command(linked());
        let mut libraries = if self.line.has(&["-r"]) {
            Vec::new()
        } else {
            self.toolchain()?.link_words(fortran.as_ref(), shared_cuda)?
        };
        if self.arguments.verify && !self.line.has(&["-r", "-shared"]) {
            libraries.push(toolchain::WATCH_ALLOCATIONS.to_owned());
        }
        if self.line.has(&["-fopenmp"]) {
            libraries.extend(self.compiler.openmp_link_flag(self.line.has(&["-static"])).map(str::to_owned));
        }
        let link =
            |arguments: &[Argument]| tool::run_aloud(self.command(arguments).args(runtime_words).args(&libraries));
        link(&arguments)?;

        let output = Path::new(self.line.value("-o").unwrap_or("a.out"));
        let stale = borrowing::stale(output, linked);
        if stale.is_empty() {
            return Ok(());
        }
        // No program with an outdated kernel may remain, whatever happens next.
        let _ = std::fs::remove_file(output);
        let (here, project) = (files::current_folder(), Project::new(linked(), Reach::Build));
        for (position, (note, changed)) in stale.into_iter().enumerate() {
            eprintln!(
                "accport: {} holds device code from {}, which has changed; compiling it again for this link",
                note.input.path.display(),
                changed.display()
            );
            let object = scratch.join(format!("again-{position}.o"));
            files::enter(&note.folder)?;
            self.compile(&[self.translate(&project, &File::new(note.input.clone()), object.clone())?], scratch)?;
            files::enter(&here)?;
            // Placed first, the new object also keeps the old one from being taken out of an archive.
            let old = objects.iter().find(|(_, input)| *input == note.input).map(|(path, _)| *path);
            arguments.retain(|argument| !matches!(argument, Argument::File { path, .. } if Some(&**path) == old));
            arguments.insert(0, Argument::File { path: object, language: None });
        }
        link(&arguments)
    }

    /// How the program's Fortran was compiled. It may lie in archives, and a C compiler may do the link.
    fn fortran_command(&self, linked: Vec<Input>) -> Option<Input> {
        let known =
            linked.into_iter().chain(history::commands_here()).find(|input| input.language() == Language::Fortran);
        let is_fortran = || ["Fortran", "flang"].iter().any(|name| self.compiler.version().contains(name));
        let own = || Input {
            path: PathBuf::new(),
            dialect: "f95".into(),
            compiler: self.compiler.clone(),
            flags: self.line.compile_flags(),
        };
        known.filter(|input| input.compiler.path().is_some()).or_else(|| is_fortran().then(own))
    }

    /// Whether a shared library on the command line holds the runtime.
    fn links_translated_library(&self) -> bool {
        let values =
            |name| self.line.flags().filter(move |flag| flag.name == name).filter_map(|flag| flag.value.as_deref());
        let searched = values("-L")
            .cartesian_product(values("-l").collect_vec())
            .map(|(folder, name)| Path::new(folder).join(format!("lib{name}.so")));
        let named = self.files().map(|(path, _)| path.to_owned()).filter(|path| files::name_of(path).contains(".so"));
        searched.chain(named).any(|path| borrowing::holds_runtime(&path))
    }
}

/// An object or a library.
fn is_binary(path: &Path) -> bool {
    let name = files::name_of(path);
    [".o", ".obj", ".lo", ".a", ".so"].iter().any(|extension| name.ends_with(extension)) || name.contains(".so.")
}
