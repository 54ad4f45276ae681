//! Whether an image suits a parameter, which only the run can tell of some images.

use ocl_core_ext_compiler::{ImageAccess, ImageShape, PixelClass};

use crate::driver::MemFlags;
use crate::memory::image::Surface;
use crate::memory::shape;

/// What an image parameter asks for.
#[derive(Clone, Copy, Debug)]
pub struct ImageParam {
    pub(crate) shape: ImageShape,
    pub(super) access: ImageAccess,
    pub(super) class: Option<PixelClass>,
}

/// What an image is.
#[derive(Clone, Copy)]
pub(super) struct ImageType {
    pub shape: ImageShape,
    pub flags: MemFlags,
    pub class: PixelClass,
}

impl ImageType {
    pub fn of(surface: &Surface) -> Self {
        Self {
            shape: surface.shape,
            flags: surface.region.flags(),
            class: surface.format.class(),
        }
    }
}

impl ImageParam {
    /// Why the parameter cannot take this image, as the rest of a sentence.
    pub(super) fn check(self, image: ImageType) -> Result<(), String> {
        let name = |shape| shape::traits(shape).name;
        let words = |class| match class {
            PixelClass::Float => "`float`",
            PixelClass::Int => "`int`",
            PixelClass::Uint => "`uint`",
        };
        let class = image.class;
        match self.class {
            _ if image.shape != self.shape => Err(format!(
                "is an `{}`, and cannot take an `{}`",
                name(self.shape),
                name(image.shape)
            )),
            _ if self.access != ImageAccess::ReadOnly
                && image.flags.contains(MemFlags::READ_ONLY) =>
            {
                Err("is written, and cannot take a read-only image".into())
            }
            _ if self.access != ImageAccess::WriteOnly
                && image.flags.contains(MemFlags::WRITE_ONLY) =>
            {
                Err("is read, and cannot take a write-only image".into())
            }
            Some(wanted) if wanted != class => Err(format!(
                "is used as {}, and cannot take an image of {} pixels",
                words(wanted),
                words(class)
            )),
            _ => Ok(()),
        }
    }
}
