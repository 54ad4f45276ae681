//! The build options that checked kernels cannot be given.

/// The options with no promise that floats are finite, which makes a NaN in the data undefined, and with a version
/// of the language that has `static`. `must_optimise` also drops the one that turns the optimiser off.
pub(crate) fn checked_options(options: &str, must_optimise: bool) -> String {
    const RELAXED: &str = "-cl-unsafe-math-optimizations -cl-mad-enable -cl-no-signed-zeros -D__FAST_RELAXED_MATH__=1";
    let kept = options.split(' ').filter_map(|option| match option {
        "-cl-finite-math-only" => None,
        "-cl-fast-relaxed-math" => Some(RELAXED),
        "-cl-std=CL1.1" => Some("-cl-std=CL1.2"),
        "-cl-opt-disable" if must_optimise => None,
        _ => Some(option),
    });
    kept.collect::<Vec<_>>().join(" ")
}
