//! Samplers: how a kernel reads between and beyond an image's pixels.

use std::sync::Mutex;

use super::surface::require_images;
use crate::device::{Queue, lock};
use crate::driver::{self, Addressing, Error, Filter, Result};

/// What a [`Sampler`]'s coordinates count; see there for an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coordinates {
    /// Pixels.
    Pixels,
    /// The image reaches from 0 to 1.
    Normalized,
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
    ///
    /// # Errors
    /// The device has no images, or the addressing repeats and the coordinates are not normalized.
    pub fn new(
        queue: &Queue,
        coordinates: Coordinates,
        addressing: Addressing,
        filter: Filter,
    ) -> Result<Self> {
        require_images(queue)?;
        let normalized = coordinates == Coordinates::Normalized;
        if !normalized && matches!(addressing, Addressing::Repeat | Addressing::MirroredRepeat) {
            return Err(Error::invalid(format_args!(
                "`Addressing::{addressing:?}` needs `Coordinates::Normalized`"
            )));
        }
        let modes = (normalized, addressing, filter);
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
type Modes = (bool, Addressing, Filter);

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
