//! `accport completions` and `accport man`.

use crate::driver::failure::{AtPath, Result};
use crate::driver::report;
use clap::{Args, Command};
use clap_complete::Shell;
use std::path::PathBuf;

#[derive(Args)]
pub struct Completions {
    pub shell: Shell,
}

#[derive(Args)]
pub struct Man {
    /// Where to write accport.1 and a page for each command
    #[arg(value_name = "FOLDER")]
    pub folder: PathBuf,
}

pub fn completions(arguments: &Completions, mut program: Command) -> Result<u8> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut program, "accport", &mut script);
    report::print(String::from_utf8_lossy(&script).into_owned());
    Ok(0)
}

pub fn man(Man { folder }: &Man, program: Command) -> Result<u8> {
    std::fs::create_dir_all(folder).and_then(|()| clap_mangen::generate_to(program, folder)).at(folder)?;
    Ok(0)
}
