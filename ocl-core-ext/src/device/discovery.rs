//! Listing devices and choosing one.

use std::cmp::Reverse;
use std::fmt::{self, Write};
use std::sync::{Arc, Mutex, OnceLock};

use super::context::Context;
use crate::driver::{self, DeviceId, DeviceInfo, DeviceKind, Error, ErrorKind, Result, lock};

/// An OpenCL device.
///
/// ```
/// use ocl_core_ext::Device;
///
/// for device in Device::all()? {
///     println!("{device}");
/// }
/// assert!(Device::all()?.contains(&Device::best()?));
/// # Ok::<(), ocl_core_ext::Error>(())
/// ```
#[derive(Clone)]
pub struct Device(Arc<DeviceState>);

struct DeviceState {
    id: DeviceId,
    info: DeviceInfo,
    context: Mutex<Option<Arc<Context>>>,
}

impl Device {
    /// Every device of every platform, in the order that an index in `OCL_DEVICE` counts.
    ///
    /// # Errors
    /// There is no OpenCL library or no device. The error has the kind `NoDevice`, and says what to install.
    pub fn all() -> Result<Vec<Self>> {
        driver::process::admit()?;
        // A failure is not kept, since it may be that of a race with another library's first call.
        static ALL: OnceLock<Vec<Device>> = OnceLock::new();
        if let Some(all) = ALL.get() {
            return Ok(all.clone());
        }
        let (mut devices, mut failure) = (Vec::new(), None);
        for id in driver::devices()? {
            match Self::query(id) {
                Ok(device) => devices.push(device),
                Err(error) => failure = Some(error),
            }
        }
        match failure {
            Some(error) if devices.is_empty() => Err(error),
            _ => Ok(ALL.get_or_init(|| devices).clone()),
        }
    }

    /// The device that is likely to be fastest: a GPU before the rest, and one with its own memory first.
    ///
    /// The environment variable `OCL_DEVICE` overrides the choice with an index into [`all`](Self::all),
    /// a type (`gpu`, `cpu`, `accelerator`), or part of a device's or platform's name, in any case.
    ///
    /// # Errors
    /// As for [`all`](Self::all), and if `OCL_DEVICE` matches no device. That error lists the devices.
    pub fn best() -> Result<Self> {
        let all = Self::all()?;
        let wish = std::env::var_os("OCL_DEVICE").unwrap_or_default();
        let wish = wish.to_string_lossy();
        let infos: Vec<_> = all.iter().map(Self::info).collect();
        match choose(&infos, wish.trim()) {
            Some(index) => Ok(all[index].clone()),
            None => {
                let mut message = format!("OCL_DEVICE={wish} matches no device; there are:");
                for (index, device) in all.iter().enumerate() {
                    let _ = write!(message, "\n  {index}: {device}");
                }
                Err(Error::new(ErrorKind::NoDevice, message))
            }
        }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.0.info.name
    }

    /// Its names and limits.
    pub fn info(&self) -> &DeviceInfo {
        &self.0.info
    }

    fn query(id: DeviceId) -> Result<Self> {
        let info = DeviceInfo::query(id)?;
        Ok(Self(Arc::new(DeviceState {
            id,
            info,
            context: Mutex::new(None),
        })))
    }

    /// The device of a foreign queue, which may be a sub-device that `all` does not list.
    pub(super) fn from_id(id: DeviceId) -> Result<Self> {
        let listed = Self::all()?.into_iter().find(|device| device.id() == id);
        listed.map_or_else(|| Self::query(id), Ok)
    }

    #[inline]
    pub(crate) fn id(&self) -> DeviceId {
        self.0.id
    }

    /// The context that all of the library's queues for this device share.
    pub(super) fn context(&self) -> Result<Arc<Context>> {
        let mut context = lock(&self.0.context);
        match &*context {
            Some(context) => Ok(context.clone()),
            None => Ok(context
                .insert(Context::of(self.id().create_context()?))
                .clone()),
        }
    }
}

fn choose(devices: &[&DeviceInfo], wish: &str) -> Option<usize> {
    let index = wish.parse::<usize>().ok();
    // A number past the list may be part of a name, as in "4090", but a single digit is a wrong index.
    if let Some(index) = index.filter(|&index| index < devices.len().max(10)) {
        return (index < devices.len()).then_some(index);
    }
    let wish = wish.to_lowercase();
    let wanted = |info: &DeviceInfo| match wish.as_str() {
        "gpu" | "cpu" | "accelerator" => info.kind.to_string().to_lowercase() == wish,
        _ => [&info.name, &info.platform]
            .iter()
            .any(|name| name.to_lowercase().contains(&wish)),
    };
    let candidates = devices.iter().enumerate().filter(|(_, info)| wanted(info));
    let best = candidates.min_by_key(|(_, info)| {
        let order = [DeviceKind::Gpu, DeviceKind::Accelerator, DeviceKind::Cpu];
        let speed = u64::from(info.compute_units) * u64::from(info.clock_mhz);
        (
            order.map(|kind| kind != info.kind),
            info.unified_memory,
            Reverse(speed),
        )
    });
    best.map(|(index, _)| index)
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
    }
}

impl Eq for Device {}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let info = self.info();
        write!(f, "{} ({}, {})", info.name, info.kind, info.platform)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gpu_wins_wherever_it_stands_unless_the_wish_says_otherwise() {
        let real = Device::all().unwrap()[0].info().clone();
        let device = |name: &str, kind, unified_memory| DeviceInfo {
            name: name.into(),
            platform: "Platform".into(),
            kind,
            unified_memory,
            ..real.clone()
        };
        let devices = [
            &device("Host 3", DeviceKind::Cpu, true),
            &device("Integrated", DeviceKind::Gpu, true),
            &device("Card 4090", DeviceKind::Gpu, false),
        ];
        let wishes = [
            "",
            "1",
            "CPU",
            "gpu",
            "integ",
            "4090",
            "3",
            "accelerator",
            "none",
        ];
        let chosen = [
            Some(2),
            Some(1),
            Some(0),
            Some(2),
            Some(1),
            Some(2),
            None,
            None,
            None,
        ];
        assert_eq!(wishes.map(|wish| choose(&devices, wish)), chosen);
    }
}
