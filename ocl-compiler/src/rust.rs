//! What a kernel is called and what it takes in Rust, as plain text for the macros and for tools.

use heck::ToUpperCamelCase;

use crate::contract::{ParamType, Role, Supply};
use crate::types::{ImageAccess, ImageShape, PixelClass, Scalar, Type};
use crate::unit::Kernel;

/// Words that are identifiers only behind `r#`.
const KEYWORDS: [&str; 48] = [
    "abstract", "as", "async", "await", "become", "box", "break", "const", "continue", "do", "dyn",
    "else", "enum", "extern", "false", "final", "fn", "for", "gen", "if", "impl", "in", "let",
    "loop", "macro", "match", "mod", "move", "mut", "override", "priv", "pub", "ref", "return",
    "static", "struct", "trait", "true", "try", "type", "typeof", "unsafe", "unsized", "use",
    "virtual", "where", "while", "yield",
];

/// A C name as a Rust identifier. It keeps its spelling, but for what even `r#` cannot express.
pub fn identifier(name: &str) -> String {
    match name {
        "self" | "Self" | "super" | "crate" | "_" => format!("{name}_"),
        _ if KEYWORDS.contains(&name) => format!("r#{name}"),
        _ => name.replace(|c| !unicode_ident::is_xid_continue(c), "_"),
    }
}

/// The name of the Rust type for a kernel, a struct or an enum: `mat_mul` becomes `MatMul`.
pub fn type_identifier(name: &str) -> String {
    let camel = name.to_upper_camel_case();
    match camel.chars().next() {
        Some(first) if unicode_ident::is_xid_start(first) => identifier(&camel),
        _ => identifier(&format!("_{camel}_")),
    }
}

/// The Rust name of a type that the language or the library has, which is any but an array, a struct or an enum.
pub fn builtin(ty: &Type) -> Option<String> {
    Some(match ty {
        Type::Void => "Void".into(),
        Type::Bool => "Bool".into(),
        Type::Scalar(scalar) => {
            let kind = match scalar {
                Scalar::Half | Scalar::Float | Scalar::Double => 'f',
                _ if scalar.name().starts_with('u') => 'u',
                _ => 'i',
            };
            format!("{kind}{}", 8 * scalar.size())
        }
        Type::Vector(..) => type_identifier(&ty.to_string()),
        Type::Array(..) | Type::Record(_) | Type::Enum(_) => return None,
    })
}

fn type_text(ty: &Type) -> String {
    match ty {
        Type::Array(element, len) => format!("[{}; {len}]", type_text(element)),
        _ => builtin(ty).unwrap_or_else(|| type_identifier(&ty.to_string())),
    }
}

/// How an argument is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    /// By value.
    Value,
    /// As a `Local`.
    Local,
    /// As `&mut` of a buffer if it is written, and else as `&`.
    Buffer {
        /// Whether the kernel may write it.
        written: bool,
    },
    /// As an `Option` of what a buffer is passed as.
    Optional {
        /// Whether the kernel may write it.
        written: bool,
    },
    /// As `&mut` of a matrix if it is written, and else as `&`.
    Matrix {
        /// Whether the kernel may write it.
        written: bool,
        /// The indices of the integers that it fills too.
        parts: [Option<usize>; 6],
    },
    /// As `&` of an image if it is `read_only`, and else as `&mut`.
    Image(ImageShape, ImageAccess),
    /// As `&` of a sampler.
    Sampler,
}

/// A parameter that the caller gives.
#[derive(Clone, Debug)]
pub struct Argument {
    /// Its index in the OpenCL signature.
    pub index: usize,
    /// Its identifier.
    pub name: String,
    /// How it is passed.
    pub pass: Pass,
    /// The type of the value or of the pointee, where Rust names one. For an image it is what the
    /// kernel uses its pixels as, or `void`.
    pub ty: Option<Type>,
    /// Whether it goes to `new` instead of `args`.
    pub is_static: bool,
}

/// The parameters that the caller gives, in order.
pub fn arguments(kernel: &Kernel) -> Vec<Argument> {
    let params = kernel
        .contract
        .params
        .iter()
        .zip(&kernel.params)
        .enumerate();
    let given =
        params.filter(|(_, (param, _))| matches!(param.supply, Supply::Caller | Supply::Static));
    let describe =
        |(index, (param, typed)): (usize, (&crate::contract::Param, &crate::Parameter))| {
            let (pass, ty) = match (&typed.ty, param.role) {
                (
                    ParamType::Pointer { pointee, .. },
                    Role::Buffer {
                        written, optional, ..
                    },
                ) => {
                    let matrices = &kernel.contract.matrices;
                    let pass = match matrices.iter().find(|matrix| matrix.pointer == index) {
                        Some(matrix) => Pass::Matrix {
                            written,
                            parts: matrix.parts,
                        },
                        None if optional => Pass::Optional { written },
                        None => Pass::Buffer { written },
                    };
                    (pass, Some(pointee.clone()))
                }
                (
                    &ParamType::Image {
                        shape,
                        access,
                        class,
                    },
                    _,
                ) => {
                    let ty = class.map_or(Type::Void, |class| {
                        Type::Scalar(match class {
                            PixelClass::Float => Scalar::Float,
                            PixelClass::Int => Scalar::Int,
                            PixelClass::Uint => Scalar::Uint,
                        })
                    });
                    (Pass::Image(shape, access), Some(ty))
                }
                (ParamType::Sampler, _) => (Pass::Sampler, None),
                (ParamType::Value(ty), _) => (Pass::Value, Some(ty.clone())),
                (ParamType::Pointer { .. }, _) => (Pass::Local, None),
            };
            Argument {
                index,
                name: identifier(&param.name),
                pass,
                ty,
                is_static: param.supply == Supply::Static,
            }
        };
    given.map(describe).collect()
}

impl Argument {
    /// Whether it takes memory of any element: a `void *`, or a matrix's `uchar *`, as in OpenCV's kernels.
    pub fn is_untyped(&self) -> bool {
        let is_matrix = matches!(self.pass, Pass::Matrix { .. });
        self.ty == Some(Type::Void) || (is_matrix && self.ty == Some(Type::Scalar(Scalar::Uchar)))
    }

    /// What a caller usually passes, such as `&mut Buffer<f32>`.
    pub fn type_text(&self) -> String {
        let ty = self
            .ty
            .as_ref()
            .filter(|_| !self.is_untyped())
            .map_or("_".into(), type_text);
        let borrow = |written| if written { "&mut " } else { "&" };
        match self.pass {
            Pass::Value => ty,
            Pass::Local => "Local".into(),
            Pass::Buffer { written } => format!("{}Buffer<{ty}>", borrow(written)),
            Pass::Optional { written } => format!("Option<{}Buffer<{ty}>>", borrow(written)),
            Pass::Matrix { written, .. } => format!("{}Matrix<{ty}>", borrow(written)),
            Pass::Image(shape, access) => {
                format!("{}{shape:?}<_>", borrow(access != ImageAccess::ReadOnly))
            }
            Pass::Sampler => "&Sampler".into(),
        }
    }
}

/// The call that a kernel gets, such as `Saxpy::new(&queue)?.args(y: &mut Buffer<f32>, a: f32)`.
pub fn call(kernel: &Kernel) -> String {
    let arguments = arguments(kernel);
    let list = |is_static| {
        let chosen = arguments
            .iter()
            .filter(move |argument| argument.is_static == is_static);
        chosen.map(|argument| format!("{}: {}", argument.name, argument.type_text()))
    };
    let statics: String = list(true).map(|argument| format!(", {argument}")).collect();
    let name = type_identifier(&kernel.contract.name);
    format!(
        "{name}::new(&queue{statics})?.args({})",
        list(false).collect::<Vec<_>>().join(", ")
    )
}
