//! Types as messages write them.

use std::fmt;

use super::types::{Qualifiers, Space, Ty};

impl Space {
    /// What says it in OpenCL C, with a space after it.
    pub(crate) fn qualifier(self) -> &'static str {
        match self {
            Self::Global => "__global ",
            Self::Constant => "__constant ",
            Self::Local => "__local ",
            Self::Private => "__private ",
            Self::Generic => "",
        }
    }
}

impl fmt::Display for Space {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Void => f.write_str("void"),
            Self::Bool => f.write_str("bool"),
            Self::Number(scalar, 1) => f.write_str(scalar.name()),
            Self::Number(scalar, lanes) => write!(f, "{}{lanes}", scalar.name()),
            Self::Pointer(pointee) => {
                let Qualifiers {
                    space, is_const, ..
                } = pointee.qualifiers;
                let space = space.map(|space| format!("{space} ")).unwrap_or_default();
                write!(
                    f,
                    "{space}{}{} *",
                    if is_const { "const " } else { "" },
                    pointee.ty
                )
            }
            Self::Array(..) | Self::OpenArray(_) => {
                write!(f, "{}", self.element())?;
                let mut inner = self;
                while let Self::Array(element, _) | Self::OpenArray(element) = inner {
                    match inner {
                        Self::Array(_, len) => write!(f, "[{len}]")?,
                        _ => f.write_str("[]")?,
                    }
                    inner = &element.ty;
                }
                Ok(())
            }
            Self::Record(record) => write!(f, "{record:?}"),
            Self::Function(signature) => write!(f, "{} (…)", signature.result.ty),
            Self::Image(shape, access) => write!(f, "{} {}", access.name(), shape.name()),
            Self::Sampler => f.write_str("sampler_t"),
            Self::Opaque(name) => f.write_str(name),
            Self::Unknown(_) => f.write_str("…"),
        }
    }
}
