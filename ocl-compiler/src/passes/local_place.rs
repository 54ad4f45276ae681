//! The address of a `local` variable, kept from a CPU's optimiser.
//!
//! It is a constant there, which the optimiser may put into a table or into another function. The driver then gives each
//! group its memory by replacing the constant within the kernel alone, and those places keep the address of a second copy.

use super::support::Support;
use crate::rounding::{ZERO, is_any_cpu};
use crate::tree::DeclaratorId;

/// Text for the variable of this name, at an address that is no constant. Each of the user's gets a zero of its own, or
/// a choice between two sums would become one between their constants.
pub(super) fn local_place(
    support: &mut Support,
    name: &str,
    variable: Option<DeclaratorId>,
) -> String {
    let place = support.need("OCL_EXT_LOCAL", |_| {
        format!(
            "#if {}\n\
             #define $(v, n) (*(__typeof__(&v))((__local char *)&v + (unsigned long){ZERO} * n * 128))\n\
             #else\n#define $(v, n) v\n#endif", is_any_cpu()
        )
    });
    format!("{place}({name}, {})", variable.map_or(1, |id| id.0 + 2))
}
