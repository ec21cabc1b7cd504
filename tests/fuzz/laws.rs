//! What must hold for any bytes at all. The last byte of an input chooses the form and the options.

use accport::emit::{self, Purpose};
use accport::front::{self, Alone, DeviceType, directive};
use accport::ir::Diagnostic;
use accport::source::{Files, Form, Options, Source};
use accport::{analysis, check, plan};
use std::path::Path;

pub type Law = fn(&[u8]);

pub const LAWS: [(&str, Law); 3] = [("normaliser", normaliser), ("directives", directives), ("files", files)];

const FORMS: [Form; 4] =
    [Form::C, Form::Free { columns: Some(132) }, Form::Fixed { columns: Some(72) }, Form::Fixed { columns: None }];

/// Parts that a byte of 1 separates: the file, what it includes, and the preprocessor's output.
struct Memory<'a>(Vec<&'a [u8]>);

impl Files for Memory<'_> {
    fn read(&self, path: &Path) -> std::io::Result<Vec<u8>> {
        let part = self.0.get(usize::from(path != "main"));
        part.map(|bytes| bytes.to_vec()).ok_or(std::io::ErrorKind::NotFound.into())
    }

    fn preprocess(&self, _: &Path) -> Result<Vec<u8>, String> {
        Ok(self.0.get(2).unwrap_or(&self.0[0]).to_vec())
    }
}

fn split(input: &[u8]) -> (&[u8], Options) {
    let (&choice, text) = input.split_last().unwrap_or((&0, &[]));
    let [preprocess, openmp, prefers_openmp] = [4, 8, 16].map(|bit| choice & bit != 0);
    (text, Options { preprocess, openmp, prefers_openmp, ..Options::new(FORMS[usize::from(choice % 4)]) })
}

fn load(text: &[u8], options: &Options) -> Option<Source> {
    Source::load(Path::new("main"), options, &Memory(text.split(|byte| *byte == 1).collect())).ok()
}

/// Every byte of the clean text leads back to a line, and the lines that edits replace do not overlap.
fn normaliser(input: &[u8]) {
    let (text, options) = split(input);
    let Some(source) = load(text, &options) else { return };
    let length = source.text.len();
    assert!((0..=length).step_by(1 + length / 200).all(|at| source.place(at..at + 2).line >= 1));
    assert!(source.directives.iter().all(|directive| source.text[directive.range.clone()].trim().is_empty()));
    assert!(source.rows().chunks.windows(2).all(|pair| pair[0].rows.end <= pair[1].rows.start));
    source.inactive_directives();
}

/// Each line is the text of a directive, in OpenACC and then in OpenMP. It is sound exactly if it gets no error.
fn directives(input: &[u8]) {
    let (text, options) = split(input);
    let options = Options { preprocess: false, ..options };
    let start = if options.form == Form::C { "#pragma " } else { "!$" };
    for (sentinel, first) in [("acc", "wait"), ("omp", "target")] {
        let sentinel = format!("{start}{sentinel} ");
        let lines = [first.as_bytes()].into_iter().chain(text.split(|byte| *byte == b'\n'));
        let file = lines.flat_map(|line| [sentinel.as_bytes(), line, b"\n"]).collect::<Vec<_>>().concat();
        let Some(source) = load(&file, &options) else { continue };
        for extract in &source.directives {
            let mut found = Vec::new();
            let read = directive::parse(&source, extract, DeviceType::Nvidia, &mut found);
            assert_eq!(read.is_none_or(|directive| directive.broken), found.iter().any(Diagnostic::is_error));
        }
    }
}

/// A whole file is translated or refused.
fn files(input: &[u8]) {
    let (text, options) = split(input);
    let Some(source) = load(text, &Options { preprocess: false, ..options }) else { return };
    let (unit, mut found) = front::lower(&source, &Alone, DeviceType::Nvidia);
    let facts = analysis::analyse(&unit);
    found.extend(check::check(&unit, &facts));
    if found.iter().any(Diagnostic::is_error) {
        return;
    }
    let plan = plan::plan(&unit, &facts, &plan::Options { unit_name: "main".into(), ..Default::default() });
    let options = emit::Options { unit_name: "main".into(), purpose: Purpose::Keep };
    if !plan.diagnostics.iter().any(Diagnostic::is_error)
        && emit::host::host_file(&source, &plan.unit, &plan.glue, &options).is_ok()
    {
        emit::kernel_file(&plan, &options);
    }
}
