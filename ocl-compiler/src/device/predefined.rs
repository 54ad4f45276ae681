//! The default compiler: clang for OpenCL C 1.2 on a 64-bit device that has every extension.

use crate::Scalar;
use crate::number::Integer;

/// One of the compiler's own macros.
#[derive(Clone, Copy)]
pub(crate) enum Builtin {
    /// An integer that the standard fixes.
    Fixed(Integer),
    /// An integer that may be another on a real device.
    Assumed(Integer),
    /// Anything else.
    Opaque,
}

const EXTENSIONS: &str = "cl_amd_media_ops cl_amd_media_ops2 cl_arm_integer_dot_product_accumulate_int16 \
    cl_arm_integer_dot_product_accumulate_int8 cl_arm_integer_dot_product_accumulate_saturate_int8 \
    cl_arm_integer_dot_product_int8 cl_clang_storage_class_specifiers \
    cl_intel_device_side_avc_motion_estimation cl_intel_subgroups cl_intel_subgroups_short \
    cl_khr_3d_image_writes cl_khr_byte_addressable_store cl_khr_depth_images cl_khr_fp16 cl_khr_fp64 \
    cl_khr_gl_msaa_sharing cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics \
    cl_khr_int64_base_atomics cl_khr_int64_extended_atomics cl_khr_local_int32_base_atomics \
    cl_khr_local_int32_extended_atomics cles_khr_int64";

/// The channel orders from 0x10B0 on, as the API numbers them.
const CHANNEL_ORDERS: &str =
    "R A RG RA RGB RGBA BGRA ARGB INTENSITY LUMINANCE Rx RGx RGBx DEPTH DEPTH_STENCIL";

/// The channel types from 0x10D0 on.
const CHANNEL_TYPES: &str = "SNORM_INT8 SNORM_INT16 UNORM_INT8 UNORM_INT16 UNORM_SHORT_565 UNORM_SHORT_555 \
    UNORM_INT_101010 SIGNED_INT8 SIGNED_INT16 SIGNED_INT32 UNSIGNED_INT8 UNSIGNED_INT16 UNSIGNED_INT32 \
    HALF_FLOAT FLOAT UNORM_INT24";

const MATH_CONSTANTS: &str =
    "E LOG2E LOG10E LN2 LN10 PI PI_2 PI_4 1_PI 2_PI 2_SQRTPI SQRT2 SQRT1_2";

fn position(list: &str, word: &str) -> Option<i128> {
    list.split(' ')
        .position(|entry| entry == word)
        .map(|index| index as i128)
}

fn fixed(value: impl Into<i128>, ty: Scalar) -> Builtin {
    Builtin::Fixed(Integer {
        value: value.into(),
        ty,
    })
}

fn assumed(value: i128) -> Builtin {
    Builtin::Assumed(Integer {
        value,
        ty: Scalar::Int,
    })
}

pub(super) fn lookup(name: &str) -> Option<Builtin> {
    let int = |value: i32| fixed(value, Scalar::Int);
    Some(match name {
        "CHAR_BIT" => int(8),
        "CHAR_MAX" | "SCHAR_MAX" => int(127),
        "CHAR_MIN" | "SCHAR_MIN" => int(-128),
        "UCHAR_MAX" => int(255),
        "SHRT_MAX" => int(32767),
        "SHRT_MIN" => int(-32768),
        "USHRT_MAX" => int(65535),
        "INT_MAX" => int(i32::MAX),
        "INT_MIN" => int(i32::MIN),
        "UINT_MAX" => fixed(u32::MAX, Scalar::Uint),
        "LONG_MAX" => fixed(i64::MAX, Scalar::Long),
        "LONG_MIN" => fixed(i64::MIN, Scalar::Long),
        "ULONG_MAX" => fixed(u64::MAX, Scalar::Ulong),
        "CL_VERSION_1_0" => int(100),
        "CL_VERSION_1_1" => int(110),
        "CL_VERSION_1_2" => int(120),
        "CL_VERSION_2_0" => int(200),
        "CL_VERSION_3_0" => int(300),
        "FP_ILOGB0" => assumed(i32::MIN.into()),
        "FP_ILOGBNAN" => assumed(i32::MAX.into()),
        // Clang alone leaves `__OPENCL_VERSION__` to the driver, and every driver defines it.
        "__OPENCL_VERSION__" | "__OPENCL_C_VERSION__" => assumed(120),
        "__ENDIAN_LITTLE__" | "__IMAGE_SUPPORT__" | "__LITTLE_ENDIAN__" | "__LP64__" | "_LP64"
        | "__SPIR__" | "__SPIR64__" | "__STDC__" | "__clang__" | "__llvm__"
        | "__opencl_c_int64" => assumed(1),
        "__STDC_VERSION__" => Builtin::Assumed(Integer {
            value: 199_901,
            ty: Scalar::Long,
        }),
        "__clang_major__" => assumed(14),
        "__GNUC__" => assumed(4),
        "__GNUC_MINOR__" => assumed(2),
        "__SIZEOF_POINTER__" | "__SIZEOF_SIZE_T__" => assumed(8),
        "__BYTE_ORDER__" | "__ORDER_LITTLE_ENDIAN__" => assumed(1234),
        "__ORDER_BIG_ENDIAN__" => assumed(4321),
        "MAXFLOAT" | "HUGE_VAL" | "HUGE_VALF" | "INFINITY" | "NAN" | "NULL" | "kernel_exec"
        | "__kernel_exec" | "__DATE__" | "__TIME__" | "__has_attribute" | "__has_builtin"
        | "__has_extension" | "__has_feature" | "__has_include" => Builtin::Opaque,
        _ => match name.split_once('_')? {
            ("cl" | "cles", _) => position(EXTENSIONS, name).map(|_| assumed(1))?,
            ("CLK", rest) => assumed(image_constant(rest)?),
            ("M", rest) => {
                let bare = rest
                    .strip_suffix("_F")
                    .or(rest.strip_suffix("_H"))
                    .unwrap_or(rest);
                position(MATH_CONSTANTS, bare).map(|_| Builtin::Opaque)?
            }
            (format @ ("HALF" | "FLT" | "DBL"), property) => {
                let [half, float, double] = match property {
                    "DIG" => [3, 6, 15],
                    "MANT_DIG" => [11, 24, 53],
                    "MAX_10_EXP" => [4, 38, 308],
                    "MAX_EXP" => [16, 128, 1024],
                    "MIN_10_EXP" => [-4, -37, -307],
                    "MIN_EXP" => [-13, -125, -1021],
                    "RADIX" => [2; 3],
                    "MAX" | "MIN" | "EPSILON" => return Some(Builtin::Opaque),
                    _ => return None,
                };
                int(match format {
                    "HALF" => half,
                    "FLT" => float,
                    _ => double,
                })
            }
            _ => return None,
        },
    })
}

fn image_constant(name: &str) -> Option<i128> {
    Some(match name {
        "ADDRESS_NONE" | "NORMALIZED_COORDS_FALSE" => 0,
        "LOCAL_MEM_FENCE" | "NORMALIZED_COORDS_TRUE" => 1,
        "GLOBAL_MEM_FENCE" | "ADDRESS_CLAMP_TO_EDGE" => 2,
        "ADDRESS_CLAMP" => 4,
        "ADDRESS_REPEAT" => 6,
        "ADDRESS_MIRRORED_REPEAT" => 8,
        "FILTER_NEAREST" => 0x10,
        "FILTER_LINEAR" => 0x20,
        _ => match position(CHANNEL_ORDERS, name) {
            Some(index) => 0x10b0 + index,
            None => 0x10d0 + position(CHANNEL_TYPES, name)?,
        },
    })
}

/// Knows the attributes and built-in functions that kernels commonly test for. A wrong guess costs
/// one more reading, once the device has answered.
pub(super) fn has(test: &str, argument: &str) -> bool {
    let (list, word) = match test {
        "__has_attribute" => (
            "aligned always_inline const ext_vector_type noinline opencl_unroll_hint overloadable packed \
             pure reqd_work_group_size unused vec_type_hint work_group_size_hint",
            argument.trim_matches('_'),
        ),
        "__has_builtin" => (
            "assume bswap16 bswap32 bswap64 clz ctz expect load_half load_halff memcpy memset popcount \
             prefetch shufflevector store_half store_halff unreachable",
            argument.strip_prefix("__builtin_").unwrap_or_default(),
        ),
        _ => return false,
    };
    position(list, word).is_some()
}
