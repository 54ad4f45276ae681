//! Samplers: how a kernel reads between and beyond an image's pixels.

use std::sync::Mutex;

use ocl::ffi;

use crate::device::{Queue, lock};
use crate::driver::{self, Error, Result};

/// What a [`Sampler`]'s coordinates count; see there for an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coordinates {
    /// Pixels.
    Pixels,
    /// The image reaches from 0 to 1.
    Normalized,
}

/// What a [`Sampler`] reads outside the image; see there for an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[repr(u32)]
pub enum Addressing {
    /// The kernel never reads there.
    None = ffi::CL_ADDRESS_NONE,
    /// The nearest pixel.
    ClampToEdge = ffi::CL_ADDRESS_CLAMP_TO_EDGE,
    /// The border colour, which is black.
    Clamp = ffi::CL_ADDRESS_CLAMP,
    /// The image again. It needs normalized coordinates.
    Repeat = ffi::CL_ADDRESS_REPEAT,
    /// The image's mirror image. It needs normalized coordinates.
    MirroredRepeat = ffi::CL_ADDRESS_MIRRORED_REPEAT,
}

/// What a [`Sampler`] reads between pixels; see there for an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[repr(u32)]
pub enum Filter {
    /// The nearest pixel.
    Nearest = ffi::CL_FILTER_NEAREST,
    /// The neighbours, weighted by distance.
    Linear = ffi::CL_FILTER_LINEAR,
}

/// The argument for a `sampler_t`, which takes it by `&`.
///
/// ```
/// use ocl_core_ext::{Addressing, Coordinates, Device, Filter, Queue, Sampler};
///
/// let queue = Queue::new(&Device::best()?)?;
/// let sampler = Sampler::new(&queue, Coordinates::Normalized, Addressing::Repeat, Filter::Linear)?;
/// assert_eq!(sampler.filter(), Filter::Linear);
/// # Ok::<(), ocl_core_ext::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Sampler {
    pub(crate) raw: driver::Sampler,
    pub(crate) queue: Queue,
    coordinates: Coordinates,
    addressing: Addressing,
    filter: Filter,
}

impl Sampler {
    /// Makes a sampler for the queue's context.
    pub fn new(
        queue: &Queue,
        coordinates: Coordinates,
        addressing: Addressing,
        filter: Filter,
    ) -> Result<Self> {
        super::image::require_images(queue)?;
        let normalized = coordinates == Coordinates::Normalized;
        if !normalized && matches!(addressing, Addressing::Repeat | Addressing::MirroredRepeat) {
            return Err(Error::invalid(format_args!(
                "`Addressing::{addressing:?}` needs `Coordinates::Normalized`"
            )));
        }
        let modes = (normalized, addressing as u32, filter as u32);
        let raw = queue.cache::<Samplers>().get(queue.context(), modes)?;
        Ok(Self {
            raw,
            queue: queue.clone(),
            coordinates,
            addressing,
            filter,
        })
    }

    /// What its coordinates count.
    pub fn coordinates(&self) -> Coordinates {
        self.coordinates
    }

    /// What it reads outside the image.
    pub fn addressing(&self) -> Addressing {
        self.addressing
    }

    /// What it reads between pixels.
    pub fn filter(&self) -> Filter {
        self.filter
    }
}

/// Whether coordinates are normalized, the addressing, and the filter.
type Modes = (bool, u32, u32);

/// A context's samplers, one of each kind. They stay, since PoCL lets one go while a launch needs it.
#[derive(Default)]
struct Samplers(Mutex<Vec<(Modes, driver::Sampler)>>);

impl Samplers {
    fn get(&self, context: &driver::Context, modes: Modes) -> Result<driver::Sampler> {
        let mut made = lock(&self.0);
        if let Some((_, sampler)) = made.iter().find(|(known, _)| *known == modes) {
            return Ok(sampler.clone());
        }
        let sampler = driver::Sampler::new(context, modes.0, modes.1, modes.2)?;
        made.push((modes, sampler.clone()));
        Ok(sampler)
    }
}
