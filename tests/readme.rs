//! The README shows the example that `scripts/test` runs.

#[test]
fn the_readme_holds_the_first_example_whole() {
    let readme = include_str!("../README.md");
    let (_, program) = include_str!("../examples/saxpy.rs")
        .split_once("\n\n")
        .unwrap();
    assert!(readme.contains(program));
    assert!(readme.contains(include_str!("../kernels/blas.cl")));
}
