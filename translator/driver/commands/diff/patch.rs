//! Unified diffs as git writes them.

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use similar::ChangeTag;
use similar::udiff::UnifiedHunkHeader;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// The path under `a/` or `b/`, in git's quotes if it needs them.
fn label(side: &str, path: &Path) -> String {
    let bytes = path.as_os_str().as_bytes();
    if bytes.iter().all(|byte| byte.is_ascii_graphic() && !br#""\"#.contains(byte)) {
        return format!("{side}/{}", path.display());
    }
    let escape = |&byte: &u8| match byte {
        b'"' | b'\\' => format!(r"\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!(r"\{byte:03o}"),
    };
    format!("\"{side}/{}\"", bytes.iter().map(escape).collect::<String>())
}

/// The sources' bytes go out as they are, whatever their encoding and line ends.
pub struct Patch {
    bytes: Vec<u8>,
    is_coloured: bool,
}

impl Patch {
    pub fn new() -> Patch {
        Patch { bytes: Vec::new(), is_coloured: AutoStream::choice(&std::io::stdout()) != ColorChoice::Never }
    }

    fn line(&mut self, style: Style, mark: &str, text: &[u8]) {
        let style = if self.is_coloured { style } else { Style::new() };
        let text = text.strip_suffix(b"\n").unwrap_or(text);
        self.bytes.extend([format!("{style}{mark}").as_bytes(), text, format!("{style:#}\n").as_bytes()].concat());
    }

    /// `None` is a file that does not exist.
    pub fn add(&mut self, path: &Path, old: Option<&[u8]>, new: Option<&[u8]>) {
        if old == new {
            return;
        }
        let bold = Style::new().bold();
        self.line(bold, &format!("diff --git {} {}", label("a", path), label("b", path)), b"");
        match (old, new) {
            (None, _) => self.line(bold, "new file mode 100644", b""),
            (_, None) => self.line(bold, "deleted file mode 100644", b""),
            _ => {}
        }
        let [old_name, new_name] =
            [("a", old), ("b", new)].map(|(side, file)| file.map_or("/dev/null".to_owned(), |_| label(side, path)));
        if [old, new].into_iter().flatten().any(|bytes| bytes.contains(&0)) {
            return self.line(bold, &format!("Binary files {old_name} and {new_name} differ"), b"");
        }
        let [old_lines, new_lines] =
            [old, new].map(|file| file.unwrap_or_default().split_inclusive(|&byte| byte == b'\n').collect::<Vec<_>>());
        let groups = similar::group_diff_ops(
            similar::capture_diff_slices(similar::Algorithm::Patience, &old_lines, &new_lines),
            3,
        );
        if !groups.is_empty() {
            self.line(bold, &format!("--- {old_name}"), b"");
            self.line(bold, &format!("+++ {new_name}"), b"");
        }
        for group in groups {
            self.line(AnsiColor::Cyan.on_default(), &UnifiedHunkHeader::new(&group).to_string(), b"");
            for change in group.iter().flat_map(|operation| operation.iter_changes(&old_lines, &new_lines)) {
                let (style, mark) = match change.tag() {
                    ChangeTag::Equal => (Style::new(), " "),
                    ChangeTag::Delete => (AnsiColor::Red.on_default(), "-"),
                    ChangeTag::Insert => (AnsiColor::Green.on_default(), "+"),
                };
                self.line(style, mark, change.value());
                if !change.value().ends_with(b"\n") {
                    self.line(Style::new(), r"\ No newline at end of file", b"");
                }
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    pub fn print(&self) {
        // A reader such as `head` may have left.
        let _ = std::io::stdout().write_all(&self.bytes);
    }
}
