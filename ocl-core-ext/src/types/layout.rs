//! How an element's bytes are laid out, and the comparison of a Rust type with a device's.

use super::message::Message;

/// The layout of a Rust element, or of the OpenCL type that one must match.
///
/// ```
/// use ocl_core_ext::Element;
/// use ocl_core_ext::layout::{Field, Shape};
///
/// #[derive(Element)]
/// #[repr(C)]
/// struct Hit { ray: u32, depth: f32 }
///
/// let Shape::Struct([_, Field(name, offset, ty)]) = Hit::LAYOUT.shape else { panic!() };
/// assert_eq!((*name, *offset, ty.name), ("depth", 4, "float"));
/// ```
#[derive(Debug)]
pub struct Layout {
    /// Its name in messages. For a built-in type it is OpenCL's.
    pub name: &'static str,
    /// Its size in bytes.
    pub size: usize,
    /// What it is made of.
    pub shape: Shape,
}

/// What a type is made of; see [`Layout`] for an example.
#[derive(Debug)]
#[non_exhaustive]
pub enum Shape {
    /// A scalar, a vector or `bool`, known by its name.
    Builtin,
    /// An enum, which any integer of its size can stand for.
    Enum,
    /// A union, known only by its size.
    Union,
    /// An array.
    Array(&'static Layout, usize),
    /// A struct.
    Struct(&'static [Field]),
}

/// A struct's field: its name, its offset and its type. See [`Layout`] for an example.
#[derive(Debug)]
pub struct Field(pub &'static str, pub usize, pub &'static Layout);

impl Layout {
    /// The layout of `T`.
    #[doc(hidden)]
    pub const fn new<T>(name: &'static str, shape: Shape) -> Self {
        Self {
            name,
            size: size_of::<T>(),
            shape,
        }
    }

    /// C's name for an array of these, whose outermost length comes first.
    pub(super) const fn array_name(&self, len: usize) -> Message {
        let mut innermost = self;
        while let Shape::Array(inner, _) = innermost.shape {
            innermost = inner;
        }
        let inner_lengths = self.name.split_at(innermost.name.len()).1;
        Message::new()
            .text(innermost.name)
            .text("[")
            .number(len)
            .text("]")
            .text(inner_lengths)
    }

    /// Stops compilation if the Rust struct has implicit padding, and says which field to add.
    #[doc(hidden)]
    pub const fn assert_no_padding(&self) {
        let Shape::Struct(fields) = self.shape else {
            return;
        };
        let mut index = 0;
        while index < fields.len() {
            let Field(name, offset, ty) = fields[index];
            index += 1;
            let next = if index < fields.len() {
                fields[index].1
            } else {
                self.size
            };
            let gap = next - offset - ty.size;
            if gap > 0 {
                let message = Message::new()
                    .code(self.name)
                    .text(" has implicit padding after ")
                    .code(name);
                let message = message
                    .text("; add the field `_pad")
                    .number(index)
                    .text(": Padding<");
                panic!("{}", message.number(gap).text(">` there").as_str());
            }
        }
    }

    /// Stops compilation unless this Rust type can stand for the device's type.
    #[doc(hidden)]
    pub const fn assert_matches(&self, device: &Layout) {
        if let Some(message) = self.difference(device) {
            panic!("{}", message.as_str());
        }
    }

    /// Why this Rust type cannot stand for the device's type, if it cannot.
    pub(crate) fn mismatch(&self, device: &Layout) -> Option<String> {
        self.difference(device)
            .map(|message| message.as_str().to_owned())
    }

    /// Whether this is the array of a vector's lanes.
    pub(crate) fn is_lanes_of(&self, vector: &Layout) -> bool {
        match (&self.shape, &vector.shape) {
            (&Shape::Array(lane, len), Shape::Builtin) if matches!(lane.shape, Shape::Builtin) => {
                (vector.name.strip_prefix(lane.name)).is_some_and(|lanes| lanes.parse() == Ok(len))
            }
            _ => false,
        }
    }

    /// Whether this Rust type can stand for the device's type.
    pub(crate) const fn matches(&self, device: &Layout) -> bool {
        self.size == device.size
            && match (&self.shape, &device.shape) {
                (Shape::Builtin, Shape::Builtin) => same_name(self.name, device.name),
                (Shape::Builtin, Shape::Enum) => {
                    same_name(self.name, "int") || same_name(self.name, "uint")
                }
                (Shape::Enum, Shape::Enum) | (_, Shape::Union) => true,
                (Shape::Array(ours, _), Shape::Array(theirs, _)) => ours.matches(theirs),
                (Shape::Struct(_), Shape::Struct(_)) => self.difference(device).is_none(),
                _ => false,
            }
    }

    const fn difference(&self, device: &Layout) -> Option<Message> {
        let message = Message::new()
            .code(self.name)
            .text(" cannot stand for ")
            .code(device.name);
        let (Shape::Struct(ours), Shape::Struct(theirs)) = (&self.shape, &device.shape) else {
            return if self.matches(device) {
                None
            } else {
                Some(message)
            };
        };
        let (mut ours, mut theirs) = (*ours, *theirs);
        loop {
            let paired = matches!((ours, theirs), ([a, ..], [b, ..]) if same_field(a.0, b.0));
            match (ours, theirs) {
                ([our, our_rest @ ..], [their, their_rest @ ..]) if paired => {
                    if our.1 != their.1 || !our.2.matches(their.2) {
                        let message = describe(message.text(": the Rust struct has "), our);
                        return Some(describe(message.text(", where the kernel has "), their));
                    }
                    (ours, theirs) = (our_rest, their_rest);
                }
                // A leading underscore marks padding.
                ([our, rest @ ..], _) if matches!(our.0.as_bytes(), [b'_', ..]) => ours = rest,
                ([our, ..], _) => {
                    let message = describe(message.text(": the Rust struct has "), our);
                    return Some(match theirs {
                        [their, ..] => describe(message.text(", where the kernel has "), their),
                        [] => message.text(", which the kernel lacks"),
                    });
                }
                ([], [their, ..]) => {
                    return Some(describe(message.text(": the Rust struct lacks "), their));
                }
                ([], []) if self.size == device.size => return None,
                ([], []) => {
                    let message = message.text(": it has ").number(self.size).text(" bytes");
                    return Some(message.text(", and the kernel's has ").number(device.size));
                }
            }
        }
    }
}

const fn describe(message: Message, field: &Field) -> Message {
    let message = message
        .text("`")
        .text(field.2.name)
        .text(" ")
        .text(field.0)
        .text("`");
    message.text(" at offset ").number(field.1)
}

/// Whether a Rust field is the device's: by name, or in a tuple struct by position alone.
const fn same_field(ours: &str, theirs: &str) -> bool {
    matches!(ours.as_bytes(), [b'0'..=b'9', ..]) || same_name(ours, theirs)
}

/// Compares names apart from case and underscores, so that `startTime` is `start_time`.
const fn same_name(a: &str, b: &str) -> bool {
    let (mut a, mut b) = (a.as_bytes(), b.as_bytes());
    loop {
        match (a, b) {
            ([b'_', rest @ ..], _) => a = rest,
            (_, [b'_', rest @ ..]) => b = rest,
            ([x, a_rest @ ..], [y, b_rest @ ..]) if x.eq_ignore_ascii_case(y) => {
                (a, b) = (a_rest, b_rest)
            }
            _ => return a.is_empty() && b.is_empty(),
        }
    }
}
