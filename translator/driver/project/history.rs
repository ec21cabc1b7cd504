//! What `wrap` remembers of earlier commands, so that a later one reads each file with its own flags.

use super::input::Input;
use super::scan::Summary;
use crate::driver::failure::Result;
use crate::driver::system::{cache, files};
use serde::{Deserialize, Serialize};
use std::fs;
use std::path::{Path, PathBuf};

/// One compilation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    /// Valid in any folder.
    pub input: Input,
    /// Where the compiler ran.
    pub folder: PathBuf,
}

fn entry(shelf: &str, path: &Path) -> PathBuf {
    cache::root().join(shelf).join(files::key(files::absolute(path)))
}

fn read(path: &Path) -> Option<Record> {
    serde_json::from_slice(&fs::read(path).ok()?).ok().filter(|record: &Record| record.input.path.exists())
}

fn read_all(folder: &Path) -> Vec<Record> {
    let mut records: Vec<_> =
        fs::read_dir(folder).into_iter().flatten().flatten().filter_map(|entry| read(&entry.path())).collect();
    records.sort_by(|a, b| (&a.input.path, &a.folder).cmp(&(&b.input.path, &b.folder)));
    records
}

pub fn remember(input: &Input, summary: &Summary, object: Option<&Path>) -> Result<()> {
    let record = Record { input: input.rooted(), folder: files::current_folder() };
    let json = serde_json::to_vec(&record).expect("command lines are text");
    let modules = summary.modules.iter().map(|name| input.module_folder().join(format!("{name}.mod")));
    let by_output = modules.chain(object.map(Path::to_owned)).map(|output| entry("outputs", &output));
    let by_source = entry("sources", &input.path).join(files::key(&record.folder));
    let by_folder = entry("folders", &record.folder).join(files::key((record.input.folder(), input.language())));
    by_output.chain([by_source, by_folder]).try_for_each(|path| files::update(&path, &json))
}

/// The command that made an object or a `.mod` file.
pub fn maker_of(output: &Path) -> Option<Input> {
    read(&entry("outputs", output)).map(|record| record.input)
}

/// The command for this source that was run nearest to the current folder.
pub fn command_for(source: &Path) -> Option<Input> {
    let here = files::current_folder();
    let nearness =
        |record: &Record| (files::common_ancestor(&here, &record.folder).as_os_str().len(), record.folder == here);
    read_all(&entry("sources", source)).into_iter().max_by_key(nearness).map(|record| record.input)
}

/// One command for each folder and language whose sources have been compiled in the current folder.
pub fn commands_here() -> Vec<Input> {
    read_all(&entry("folders", Path::new("."))).into_iter().map(|record| record.input).collect()
}
