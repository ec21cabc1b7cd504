//! `diff`.

use crate::support::Folder;
use crate::{NESTED_VECTOR, SUM_C, SUM_FORTRAN};

#[test]
fn git_applies_the_patch_and_gets_the_translation() {
    let folder = Folder::with(&[("src/dos file.f90", &SUM_FORTRAN.replace('\n', "\r\n"))]);
    folder.write("src/sum.c", [b"/* caf\xe9 */\n", SUM_C.trim_end().as_bytes()].concat());
    let script = "accport translate src -o out; accport diff src >patch; git apply --whitespace=nowarn patch
        cd src; for file in *; do cmp \"$file\" \"../out/$file\"; done; ls | wc -l";
    assert!(folder.run(script).exits(0).stdout.ends_with("\n6\n"));
}

#[test]
fn against_shows_what_would_change() {
    let folder = Folder::with(&[("src/sum.c", SUM_C)]);
    folder.run("CLICOLOR_FORCE=1 accport diff src").exits(0).says("\x1b[32m+");
    assert_eq!(folder.run("accport translate src -o out >&2; accport diff src --against out").exits(0).stdout, "");
    folder.write("src/sum.c", SUM_C.replace("+= i", "+= 3 * i"));
    folder.run("accport diff src --against out").exits(1).says("+++ b/sum_kernels.cu").says("3 * i");
}

#[test]
fn the_page_links_lines_and_keeps_source_as_text() {
    let markup = "/* </code><script>document.title = 'run'</script> */";
    let folder = Folder::with(&[("<b>.c", &NESTED_VECTOR.replace("= 0;\n", &format!("= 0; {markup}\n")))]);
    let page = folder
        .run("accport diff . --html page.html; cat page.html")
        .exits(0)
        .says("nested-vector")
        .says("__global__")
        .stdout;
    assert_eq!(page.matches("<script>").count(), 1);
    assert!(!page.contains("<b>.c"));
    assert!(page.matches("data-origin=\"8\"").count() >= 2);

    if which::which("chromium").is_err() {
        return eprintln!("skipped in the browser: chromium is not installed");
    }
    let probe = r#"<script>document.querySelector('[data-origin="8"]').click();
        document.body.append("held in " + new Set([...document.querySelectorAll(".listing .held")].map((line) => line.parentNode)).size);</script>"#;
    folder.write("page.html", page.replace("</body>", &format!("{probe}</body>")));
    let browser = "timeout 120 chromium --headless --disable-gpu --disable-background-networking --disable-component-update \
        --no-first-run --user-data-dir=profile $([ $(id -u) != 0 ] || echo --no-sandbox) --dump-dom \"file://$PWD/page.html\"";
    folder.run(browser).exits(0).says("held in 2").says("review of the translation</title>");
}
