//! Turns the driver's text into a built program, through the caches.

use std::sync::Arc;

use ocl_core_ext_compiler::DriverText;

use super::disk::Cache;
use super::envelope::{self, Digest};
use super::memo::Memo;
use super::{avx512, ptx, report};
use crate::device::{DeviceInfo, Queue};
use crate::driver::{self, DeviceId, Quirk, Result};

/// What ends the log of a program that could not be left optimised.
const UNOPTIMISED: &str = "\nwarning: built with -cl-opt-disable, since the driver's optimiser made code that may be wrong\n";

/// Exactly what the driver gets.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    /// What messages call it.
    pub name: &'a str,
    /// The pieces of its text.
    pub text: [&'a str; 3],
    pub options: &'a str,
    /// Whether it has a checked kernel, whose proof the driver's faults must not undo.
    pub is_checked: bool,
    /// Whether the driver must not be asked for the binary, for which it would compile every kernel.
    pub has_fragile_kernel: bool,
}

/// A program that is built for one device.
pub(crate) struct Compiled {
    pub raw: driver::Program,
    pub log: String,
    pub(super) key: Digest,
}

/// A binary that is known to be whole, with the log of its build.
#[derive(Clone, Copy)]
pub(crate) struct Stored<'a> {
    pub key: &'a [u8],
    pub log: &'a [u8],
    pub binary: &'a [u8],
}

impl<'a> Job<'a> {
    pub fn new(name: &'a str, text: &'a DriverText) -> Self {
        Self {
            is_checked: text.is_checked,
            has_fragile_kernel: text.has_fragile_kernel,
            ..Self::of_pieces(
                name,
                [&text.prelude, &text.body, &text.appendix],
                &text.options,
            )
        }
    }

    pub fn of_pieces(name: &'a str, text: [&'a str; 3], options: &'a str) -> Self {
        Self {
            name,
            text,
            options,
            is_checked: false,
            has_fragile_kernel: false,
        }
    }

    /// The fault that the driver's binary must be searched for.
    fn fault_in_binary(&self, info: &DeviceInfo) -> Option<Quirk> {
        let faults = [Quirk::WritesFaultyPtx, Quirk::MisencodesOnes];
        faults
            .into_iter()
            .find(|&fault| self.is_checked && info.quirks.has(fault))
    }

    /// The hash of all that decides the result. `kind` keeps apart what is stored for one text.
    pub fn key(&self, kind: &str, info: &DeviceInfo) -> Digest {
        let device = [
            &info.platform,
            &info.platform_version,
            &info.name,
            &info.version,
            &info.driver_version,
        ];
        // A setting of the driver may add an extension, and change no name or version.
        let device = device.into_iter().chain(&info.extensions);
        let pieces = [kind, self.options]
            .into_iter()
            .chain(self.fault_in_binary(info).map(|_| "mended"))
            .chain(self.text)
            .chain(device.map(String::as_str));
        envelope::digest(pieces.map(str::as_bytes))
    }

    /// The built program: from memory, from `saved` if that is this very build, from disk, or from the text.
    pub fn compile(
        &self,
        queue: &Queue,
        saved: Option<Stored<'_>>,
        has_one_kernel: bool,
    ) -> Result<Arc<Compiled>> {
        let programs = queue.cache::<Memo<(DeviceId, Digest), Arc<Compiled>>>();
        let key = self.key("program", queue.device().info());
        let mut _from = "memory";
        let compiled = programs.get((queue.device().id(), key), || {
            let cache = Cache::open().filter(|_| !self.has_fragile_kernel);
            let mut was_built_before = false;
            let from_disk = |sections: &[&[u8]]| {
                was_built_before = true;
                let &[log, binary] = sections else {
                    return None;
                };
                self.load(
                    queue,
                    key,
                    Stored {
                        key: &key,
                        log,
                        binary,
                    },
                )
            };
            if let Some(compiled) = saved
                .and_then(|stored| self.load(queue, key, stored))
                .or_else(|| cache.as_ref()?.load(&key, from_disk))
            {
                _from = "binary";
                return Ok((Arc::new(compiled), true));
            }
            _from = "source";
            let (raw, log) = self.build(queue)?;
            let compiled = Compiled { raw, log, key };
            if let Some(cache) = cache {
                self.store(&compiled, &cache, queue, has_one_kernel || was_built_before);
            }
            Ok((Arc::new(compiled), true))
        })?;
        report!(
            debug,
            program = self.name,
            device = queue.device().name(),
            from = _from,
            "{}",
            if _from == "source" {
                "build"
            } else {
                "cache hit"
            }
        );
        Ok(compiled)
    }

    /// Has the driver compile the text, and returns the program with its log.
    pub fn build(&self, queue: &Queue) -> Result<(driver::Program, String)> {
        let (text, device) = (self.text.concat(), queue.device());
        let relocate = |log: &str| ocl_core_ext_compiler::locate_log(&text, log);
        let describe = |log: &str| {
            let (name, device, log) = (self.name, device.name(), relocate(log));
            format!("{name} does not build for {device}:\n{log}")
        };
        let build = |raw: driver::Program, more: &str| {
            let options = [self.options, device.info().quirks.build_options(), more].concat();
            raw.build(device.id(), &options, describe).map(|_| raw)
        };
        let from_text = |more| build(driver::Program::from_text(queue.context(), &text)?, more);
        let mut raw = from_text("")?;
        let mut log = relocate(&raw.log(device.id())?);
        let Some(fault) = self.fault_in_binary(device.info()) else {
            return Ok((raw, log));
        };
        let (is_ptx, mut binary) = (fault == Quirk::WritesFaultyPtx, raw.binary(device.id())?);
        let is_beyond_repair = match is_ptx {
            true => ptx::may_be_misoptimised(&String::from_utf8_lossy(&binary)),
            false => avx512::compares_with_itself(&binary),
        };
        if is_beyond_repair {
            raw = from_text(" -cl-opt-disable")?;
            binary = raw.binary(device.id())?;
            log += UNOPTIMISED;
        }
        if is_ptx && let Some(ptx) = ptx::mended(&String::from_utf8_lossy(&binary)) {
            // SAFETY: this driver made the binary, which is text, and it has gained only whole statements.
            let again = unsafe {
                driver::Program::from_binary(queue.context(), device.id(), ptx.as_bytes())
            };
            raw = build(again?, "")?;
        }
        Ok((raw, log))
    }

    /// The driver's binary of the program that it has become, or no bytes if it is to be built from its text.
    pub fn binary(&self, compiled: &Compiled, queue: &Queue) -> Result<Vec<u8>> {
        if self.has_fragile_kernel {
            return Ok(Vec::new());
        }
        let device = queue.device();
        if device.info().quirks.has(Quirk::BinarySkipsInitializers)
            && compiled.raw.has_variables(device.id())
        {
            return self.build(queue)?.0.binary(device.id());
        }
        compiled.raw.binary(device.id())
    }

    /// Puts the binary into the cache. Where getting it compiles every kernel, which takes several
    /// times as long as the build, a program that is not `worth_it` leaves only a note that it was built.
    fn store(&self, compiled: &Compiled, cache: &Cache, queue: &Queue, worth_it: bool) {
        if !worth_it
            && queue
                .device()
                .info()
                .quirks
                .has(Quirk::CompilesAllForBinary)
        {
            cache.store(&compiled.key, &[]);
        } else if let Ok(binary) = self.binary(compiled, queue) {
            cache.store(&compiled.key, &[compiled.log.as_bytes(), &binary]);
        }
    }

    fn load(&self, queue: &Queue, key: Digest, stored: Stored<'_>) -> Option<Compiled> {
        if stored.key != key || stored.binary.is_empty() {
            return None;
        }
        let device = queue.device().id();
        // SAFETY: the binary passed its checksum, and its key says that this driver made it.
        let raw =
            unsafe { driver::Program::from_binary(queue.context(), device, stored.binary) }.ok()?;
        raw.build(device, self.options, str::to_owned).ok()?;
        Some(Compiled {
            raw,
            log: String::from_utf8_lossy(stored.log).into_owned(),
            key,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::Device;

    #[test]
    fn another_extension_gives_another_key() {
        let job = Job::of_pieces("", ["", "kernel void k() {}", ""], "");
        let mut info = Device::best().unwrap().info().clone();
        let before = job.key("program", &info);
        assert_eq!(job.key("program", &info), before);
        info.extensions.push("cl_khr_fp64".into());
        assert_ne!(job.key("program", &info), before);
    }
}
