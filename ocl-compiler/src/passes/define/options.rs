//! The build options under which some values are undefined.

/// The options with no promise that floats are finite, which makes a NaN in the data undefined.
pub(crate) fn without_finite_math(options: &str) -> String {
    const RELAXED: &str = "-cl-unsafe-math-optimizations -cl-mad-enable -cl-no-signed-zeros -D__FAST_RELAXED_MATH__=1";
    let kept = options.split(' ').filter_map(|option| match option {
        "-cl-finite-math-only" => None,
        "-cl-fast-relaxed-math" => Some(RELAXED),
        _ => Some(option),
    });
    kept.collect::<Vec<_>>().join(" ")
}
