//! A device's types as static layouts, so that run time shares the compile-time comparison.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex};

use ocl_core_ext_compiler::Type;

use crate::device::lock;
use crate::types::layout::{Field, Layout, Shape};

/// The layout of a type. Each distinct one is kept for the life of the process.
pub(super) fn device_layout(ty: &Type) -> &'static Layout {
    static KNOWN: LazyLock<Mutex<HashMap<Type, &'static Layout>>> = LazyLock::new(Mutex::default);
    if let Some(known) = lock(&KNOWN).get(ty) {
        return known;
    }
    let shape = match ty {
        Type::Record(record) if record.is_union => Shape::Union,
        Type::Record(record) => {
            let fields = record.fields.iter();
            let fields = fields.map(|field| {
                Field(
                    field.name.clone().leak(),
                    field.offset,
                    device_layout(&field.ty),
                )
            });
            Shape::Struct(fields.collect::<Vec<_>>().leak())
        }
        Type::Enum(_) => Shape::Enum,
        Type::Array(element, len) => Shape::Array(device_layout(element), *len),
        Type::Void | Type::Bool | Type::Scalar(_) | Type::Vector(..) => Shape::Builtin,
    };
    let layout = Box::leak(Box::new(Layout {
        name: ty.to_string().leak(),
        size: ty.size(),
        shape,
    }));
    lock(&KNOWN).entry(ty.clone()).or_insert(layout)
}
