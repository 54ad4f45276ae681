//! Declares a Rust element in OpenCL C, so that an expression can look into it.

use ocl_core_ext::Element;
use ocl_core_ext::layout::{Field, Layout, Shape};

/// An element's type in OpenCL C.
pub struct Declaration {
    /// The typedefs that it needs.
    pub text: String,
    pub name: String,
    /// A parameter `v` that takes an element of global memory.
    pub parameter: String,
}

impl Declaration {
    /// Of a struct, only the wanted fields are declared, and the rest is padding. So the others may
    /// have a name that OpenCL reserves, or a type that the device lacks.
    pub fn of<T: Element>(is_wanted: &dyn Fn(&str) -> bool) -> Self {
        let mut typedefs = Typedefs {
            lines: Vec::new(),
            is_wanted,
        };
        let (name, parameter) = match T::LAYOUT.shape {
            // C passes no array by value.
            Shape::Array(element, len) => {
                let element = typedefs.name(element, align_of::<T>());
                let parameter = format!("global const {element} *v");
                (typedefs.array(&element, len), parameter)
            }
            _ => {
                let name = typedefs.name(T::LAYOUT, align_of::<T>());
                (name.clone(), format!("const {name} v"))
            }
        };
        Self {
            text: typedefs.lines.join("\n"),
            name,
            parameter,
        }
    }
}

struct Typedefs<'a> {
    lines: Vec<String>,
    is_wanted: &'a dyn Fn(&str) -> bool,
}

impl Typedefs<'_> {
    /// Declares a type that lies at multiples of `align`, and returns its name.
    fn name(&mut self, layout: &Layout, align: usize) -> String {
        match layout.shape {
            Shape::Builtin => layout.name.into(),
            Shape::Enum => "int".into(),
            Shape::Struct(fields) => self.record(layout, fields, align),
            Shape::Array(element, len) => {
                let element = self.name(element, align);
                self.array(&element, len)
            }
            // A union is carried as its bytes.
            _ => self.record(layout, &[], align),
        }
    }

    fn array(&mut self, element: &str, len: usize) -> String {
        let name = format!("array_{}", self.lines.len());
        self.lines.push(format!("typedef {element} {name}[{len}];"));
        name
    }

    /// Packing puts each field where Rust has it.
    fn record(&mut self, layout: &Layout, fields: &[Field], align: usize) -> String {
        let padding = |from: usize, to: usize| match to - from {
            0 => String::new(),
            gap => format!("uchar padding_at_{from}[{gap}]; "),
        };
        let (mut members, mut end) = (String::new(), 0);
        for &Field(name, offset, ty) in fields {
            // The fields of a tuple struct are numbers.
            let prefix = if name.starts_with(char::is_numeric) {
                "_"
            } else {
                ""
            };
            let name = format!("{prefix}{name}");
            if ty.size > 0 && (self.is_wanted)(&name) {
                members += &format!("{}{} {name}; ", padding(end, offset), self.name(ty, 1));
                end = offset + ty.size;
            }
        }
        members += &padding(end, layout.size);

        let stem = layout
            .name
            .replace(|c: char| !c.is_ascii_alphanumeric(), "");
        let name = format!("struct_{stem}_{}", self.lines.len());
        self.lines.push(format!(
            "typedef struct __attribute__((packed, aligned({align}))) {{ {members}}} {name};"
        ));
        name
    }
}
