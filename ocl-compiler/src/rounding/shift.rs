//! Buffers that start at an offset which the driver has no sub-buffer for.
//!
//! The kernel gets the whole allocation under another name, and works out the user's pointer first.

use crate::contract::{Contract, Role};

/// For each buffer, its index and the name of the parameter that has its offset in bytes.
pub(crate) fn shift_parameters(contract: &Contract) -> impl Iterator<Item = (usize, String)> {
    contract
        .buffers()
        .map(|index| (index, format!("ocl_ext_shift{index}")))
}

/// The name of the parameter that has the whole allocation.
pub(crate) fn whole_buffer(index: usize) -> String {
    format!("ocl_ext_whole{index}")
}

/// The declaration of the user's pointer, without its `;`.
pub(crate) fn shifted_pointer(contract: &Contract, index: usize, name: &str) -> String {
    let space = match contract.params[index].role {
        Role::Buffer { constant: true, .. } => "__constant",
        _ => "__global",
    };
    let whole = whole_buffer(index);
    format!(
        "__typeof__({whole}) {name} = ({space} void *)(({space} char *){whole} + ocl_ext_shift{index})"
    )
}
