//! Each optimisation applies to the corpus program that checks its results, and `--without` turns it off.

use crate::support::Folder;

/// The name for `--without`, a program of `corpus/schedules`, and what `explain` says.
const CASES: &[(&str, &str, &str)] = &[
    ("tiling", "tiled-products", "in tiles"),
    ("tiling", "shared-inner-loops", "pairs_2: i across teams, j across each team's threads, with in staged"),
    ("tiling", "shared-inner-loops", "pairs_of_records_2: i across threads, with all staged"),
    ("tiling", "shared-inner-loops", "packed_triangle_2: j and i in tiles"),
    ("tiling", "shared-inner-loops", "two_triangles_2: j and i in tiles"),
    ("points", "shared-inner-loops", "convolution_1: c across threads, r across blocks, 4 points a thread that share"),
    ("points", "shared-inner-loops", "filter_2: i across threads, 4 points a thread that share"),
    ("fusion", "fused-regions", "part of the region at line"),
    ("fusion", "fused-pointers", "fused with the nest"),
    ("registers", "held-elements", "banded_sweep_2: i across threads, holding a in registers"),
    ("registers", "held-elements", "recurrence_2: i across threads, holding a, b in registers"),
    ("tiling", "tiled-products", "staged in shared memory, on the matrix units"),
    ("prefetch", "columns-and-rows", "prefetching q"),
    ("tallies", "histograms", "tallying counts, weights in each block"),
    ("tallies", "histograms", "tallying grid, started in each block"),
    ("tallies", "pair-distances", "tallying thirds, h, weight in each block"),
    ("late-waits", "columns-and-rows", "its clocks wait"),
    ("tiling", "contractions", "contractions_2: i and u in tiles"),
    ("tiling", "contractions", "i and j in tiles, with x and y staged"),
    ("tiling", "contractions", "i and l in tiles, with weight and image staged"),
    ("tiling", "staged-lines", "with lines of ratio, off, x, right staged"),
    ("tiling", "staged-lines-c", "with lines of a, b staged"),
    ("points", "updates-in-place", "4 points a thread that load before they store"),
    ("wide-teams", "few-long-loops", "teams of one thread to many blocks"),
    ("interchange", "outer-sweeps-c", "this loop moves inside the parallel ones, unless the arrays overlap"),
    ("tiling", "all-pairs", "forces_2: i across threads, with x staged"),
    ("tiling", "guarded-products", "of_members_2: j and i in tiles"),
    ("tiling", "guarded-products", "within_2: j and i in tiles"),
    ("tiling", "guarded-products", "skipping_2: j and i in tiles"),
    ("tiling", "product-functions", "through_sections_2: i and j in tiles"),
    ("tiling", "product-functions", "through_rows_2: i and j in tiles"),
    ("tiling", "product-functions", "through_the_module_2: i and j in tiles"),
    ("tiling", "product-functions", "with b and a staged in shared memory, on the matrix units"),
    ("tiling", "product-terms", "covariance_2: i and j in tiles, with a staged in shared memory, on the matrix units"),
    ("tiling", "product-terms", "symmetric_2: i and j in tiles, with a and b staged in shared memory, on the matrix"),
    ("tiling", "product-terms", "rank_two_2: i and j in tiles, with a and b staged in shared memory, on the matrix"),
    ("tiling", "product-terms-c", "centred_2: j and i in tiles, with a staged in shared memory, on the matrix units"),
    ("tiling", "product-terms-c", "computed_2: j and i in tiles, with factors and b staged"),
    ("tiling", "product-terms-c", "chosen_2: j and i in tiles"),
    ("interior", "window-edges", "test once for edges"),
    ("other-layout", "all-pairs", "search_2: i across threads, if the inner loops are short"),
    ("other-layout", "counting-loops", "if there are few iterations with long loops"),
    ("points", "likely-sizes", "of_a_local_1: j across threads, i across blocks, 4 points a thread that share"),
    ("likely-sizes", "likely-sizes", "of_a_local_2: j across threads, i across blocks, if the inner loops have other"),
    ("likely-sizes", "likely-sizes", "of_the_file_2: i across threads, with a staged"),
    ("fusion", "unsigned-indices", "fused with the nest"),
    ("tiling", "unsigned-indices", "with lines of a, b staged"),
    ("registers", "unsigned-indices", "holding grid"),
    ("prefetch", "unsigned-indices", "prefetching"),
    ("counts", "counting-loops", "but for its counts in large"),
    ("one-team", "short-inner-loops", "one team"),
];

fn explain(program: &str, options: &str) -> String {
    let path = format!("{}/corpus/schedules/{program}", env!("CARGO_MANIFEST_DIR"));
    Folder::with(&[]).run_with(&format!(r#"accport explain {options} "$1""#), [path]).exits(0).stdout
}

#[test]
fn each_applies_and_can_be_turned_off() {
    for (name, program, remark) in CASES {
        assert!(explain(program, "").contains(remark), "{program} lacks: {remark}");
        assert!(!explain(program, &format!("--without {name}")).contains(remark), "{name} stays on in {program}");
    }
}

#[test]
fn only_regions_that_pass_values_within_a_point_are_fused() {
    assert_eq!(explain("fused-regions", "").matches("fused with the nest").count(), 3);
    assert_eq!(explain("fused-pointers", "").matches("fused with the nest").count(), 1);
}

#[test]
fn only_loops_whose_points_keep_to_their_own_elements_move_inside() {
    assert_eq!(explain("outer-sweeps", "").matches("this loop moves inside").count(), 3);
}

#[test]
fn a_window_tests_once_for_edges_however_it_treats_them() {
    for (program, count) in [("window-edges", 3), ("window-edges-c", 6)] {
        assert_eq!(explain(program, "").matches("test once for edges").count(), count, "{program}");
    }
}

#[test]
fn a_product_is_tiled_however_its_subscripts_are_spelt() {
    let text = explain("product-spellings", "");
    assert_eq!(text.matches(" in tiles, with ").count(), 6, "{text}");
    assert!(!text.contains("through_a_stale_offset_2"), "{text}");
}

#[test]
fn the_stride_one_loop_is_found_through_an_index_function() {
    let source = "static int at(int r, int c, int n) { return r*n + c; }\nvoid f(int n, float *a) {\n\
        #pragma acc parallel loop collapse(2) present(a)\n\
        for (int c = 0; c < n; c++) for (int r = 0; r < n; r++) a[at(r, c, n)] = r;\n}\n";
    Folder::with(&[("a.c", source)]).run("accport explain a.c").exits(0).says("c across threads, r across blocks");
}

#[test]
fn a_reduction_in_array_syntax_joins_the_statement_before_it() {
    let source = "subroutine s(a, b, n, t)\nreal a(n), b(n)\n!$acc kernels\nb = 2*a\nt = maxval(b - a)\n!$acc end kernels\nend\n";
    Folder::with(&[("a.f90", source)]).run("accport explain a.f90").exits(0).says("fused with the nest at line 4");
}

#[test]
fn a_private_array_of_collapsed_loops_has_one_copy() {
    let source = "subroutine s(a, n, m)\nreal a(n, n), w(m)\n!$acc parallel loop collapse(2) private(w) vector\n\
        do j = 1, n\ndo i = 1, n\nw(1) = i\nw(m) = j\na(i, j) = w(1) + w(n)\nend do\nend do\nend\n";
    let text = Folder::with(&[("a.f90", source)]).run("accport translate a.f90 -o out && cat out/a_kernels.cu").stdout;
    assert!(text.matches("thread_scratch<").count() == 1 && !text.contains("private_stack"), "{text}");
}

#[test]
fn a_stop_in_one_block_of_a_wide_team_ends_the_program() {
    let source = "real a(20000), s, total(1)\na = 1\na(300) = -1\n!$acc parallel loop gang private(s)\ndo j = 1, 1\ns = 0\n\
        !$acc loop vector reduction(+:s)\ndo i = 1, 20000\nif (a(i) < 0) stop 3\ns = s + a(i)\nend do\n\
        total(j) = s\nend do\nprint *, total\nend\n";
    let script = "accport wrap --target cpu gfortran a.f90 && ACCPORT_NOTIFY=1 timeout 60 ./a.out 2>&1";
    Folder::with(&[("a.f90", source)]).run(script).exits(3).says("grid=1x3");
}

#[test]
fn a_long_run_of_nests_is_fused_eight_at_a_time() {
    let nest = "!$acc parallel loop present(a)\ndo i = 1, n\na(i) = a(i) + 1\nend do\n";
    let source = format!("subroutine steps(a, n)\nreal a(n)\n{}end\n", nest.repeat(20));
    let text = Folder::with(&[("a.f90", &source)]).run("accport explain a.f90").exits(0).stdout;
    assert_eq!(text.matches("kernel steps_").count(), 3, "{text}");
}

#[test]
fn schedules_follow_the_accesses() {
    let text = explain("columns-and-rows", "");
    for remark in ["cache(second): kernel sweeps_3 keeps it in shared memory", "square blocks"] {
        assert!(text.contains(remark), "no `{remark}` in:\n{text}");
    }
}

#[test]
fn a_sparse_row_is_shared_by_a_team_that_suits_its_length() {
    let folder = Folder::with(&[]);
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/schedules/columns-and-rows");
    folder
        .run_with(r#"accport translate "$1" -o out && tr -d '\n' <out/main_kernels.cu"#, [path])
        .exits(0)
        .says("average_trips(region.elements_behind(column.data()), trips(1, n)))");
}

#[test]
fn a_size_in_the_subscript_of_a_total_stays_a_variable() {
    let explained = explain("likely-sizes", "");
    let kernels: Vec<&str> = explained.lines().filter(|line| line.contains("kernel in_a_total")).collect();
    assert!(!kernels.is_empty() && kernels.iter().all(|line| !line.contains("other lengths")), "{kernels:?}");
}
