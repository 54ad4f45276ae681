//! Kernels as JSON, for other programs.

use ocl_core_ext_compiler::contract::Param;
use ocl_core_ext_compiler::{AddressSpace, Kernel, ParamType, Parameter};
use serde_json::{Value, json};

use crate::reading::{Reading, Safety};

/// An object for each kernel, which names its file if there is a label.
pub(crate) fn kernels(reading: &Reading, label: Option<&str>) -> impl Iterator<Item = Value> {
    reading.kernels().map(move |(kernel, safety)| {
        let mut object = kernel_json(kernel, safety);
        if let Some(label) = label {
            object["file"] = label.into();
        }
        object
    })
}

fn kernel_json(kernel: &Kernel, safety: Safety<'_>) -> Value {
    json!({
        "name": kernel.contract.name,
        "safety": match safety {
            Safety::Proved => "proved",
            Safety::Checked => "checked",
            Safety::Unsafe(_) => "unsafe",
        },
        "reqd_work_group_size": kernel.contract.required_local,
        "params": kernel.contract.params.iter().zip(&kernel.params).map(param_json).collect::<Value>(),
    })
}

fn param_json((param, typed): (&Param, &Parameter)) -> Value {
    let (space, base_type, is_const) = match &typed.ty {
        ParamType::Value(ty) => ("private", ty.to_string(), false),
        ParamType::Sampler => ("private", "sampler_t".into(), false),
        // An image's declaration is its access, its type and its name.
        ParamType::Image { .. } => (
            "global",
            param
                .declaration
                .split(' ')
                .nth(1)
                .unwrap_or_default()
                .into(),
            false,
        ),
        ParamType::Pointer {
            space,
            pointee,
            is_const,
        } => {
            let space = match space {
                AddressSpace::Global => "global",
                AddressSpace::Constant => "constant",
                AddressSpace::Local => "local",
            };
            (space, pointee.to_string(), *is_const)
        }
    };
    json!({
        "name": param.name,
        "address_space": space,
        "base_type": base_type,
        "pointer": matches!(typed.ty, ParamType::Pointer { .. }),
        "const": is_const,
    })
}
