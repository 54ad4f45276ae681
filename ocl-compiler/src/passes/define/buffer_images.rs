//! The queries of an `image1d_buffer_t`. PoCL 3 declares them but has no bodies, and ends the process at the launch.

use crate::ImageShape;
use crate::passes::support::Support;
use crate::rounding::IS_POCL_3;
use crate::tree::{Ty, Typing};

/// Has them stand for those of an `image1d_t`, which that driver keeps in the same struct, if the program has such an image.
pub(crate) fn supply_buffer_image_queries(typing: &Typing, support: &mut Support) {
    let mut declared = typing.declarators.iter().flatten();
    if !declared.any(|own| matches!(own.ty.ty, Ty::Image(ImageShape::Image1dBuffer, _))) {
        return;
    }
    let redeclared = |access: &str, mangled: &str| {
        String::from_iter(["width", "channel_order", "channel_data_type"].map(|query| {
            let symbol = format!("_cl_get_image_{query}");
            format!(
                "int __attribute__((overloadable)) {symbol}({access} image1d_buffer_t) __asm__(\"_Z{}{symbol}14ocl_image1d_{mangled}\");\n",
                symbol.len()
            )
        }))
    };
    support.need("buffer image queries", |_| {
        format!(
            "#if {IS_POCL_3}\n{}{}#if __OPENCL_C_VERSION__ >= 200\n{}#endif\n#endif",
            redeclared("__read_only", "ro"),
            redeclared("__write_only", "wo"),
            redeclared("__read_write", "rw"),
        )
    });
}
