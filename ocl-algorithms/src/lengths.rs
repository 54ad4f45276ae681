//! Refuses buffers whose lengths differ, in the names of the caller's arguments.

use ocl_core_ext::{Error, ErrorKind, Result};

pub fn require_equal(call: &str, names: [&str; 2], lengths: [usize; 2]) -> Result<()> {
    let ([a, b], [a_len, b_len]) = (names, lengths);
    if a_len == b_len {
        return Ok(());
    }
    let message = format_args!(
        "`{call}` requires `len({a}) == len({b})`, but len({a}) = {a_len}, len({b}) = {b_len}"
    );
    Err(Error::new(ErrorKind::InvalidArgument, message))
}
