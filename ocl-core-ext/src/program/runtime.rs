//! Programs that are built, saved and loaded at run time.

use std::fmt;
use std::sync::Arc;

use ocl_core_ext_compiler::contract::Contract;
use ocl_core_ext_compiler::{Input, Settings, Unit};

use super::built::{self, Built};
use super::compile::Stored;
use super::envelope::{self, Damage};
use super::reading::faults;
use super::source::Source;
use crate::device::Queue;
use crate::driver::{Error, ErrorKind, Result};

/// The first section of a saved program, which no entry of the cache has.
const SAVED: &[u8] = b"program";
const SAVED_CHECKED: &[u8] = b"checked program";

/// A program built at run time. Its kernels are launched, rounded and checked as bound ones are.
///
/// ```
/// use ocl_core_ext::{Buffer, Device, Program, Queue, Source, args};
///
/// let queue = Queue::new(&Device::best()?)?;
/// let source = Source::new("kernel void set(global int *x, int a) { x[get_global_id(0)] = a * N; }");
/// // SAFETY: the kernel is launched on as many items as `x` has.
/// let program = unsafe { Program::build(&queue, &source, "-D N=4")? };
///
/// let mut x = Buffer::<i32>::zeros(&queue, 3)?;
/// let kernel = program.kernel("set")?;
/// args!(kernel, &mut x, 2i32).run(1, [3], None, true)?;
/// assert_eq!(x.to_vec()?, [8; 3]);
/// # Ok::<(), ocl_core_ext::Error>(())
/// ```
#[derive(Clone)]
pub struct Program {
    /// Never empty.
    builds: Vec<(Queue, Arc<Built>)>,
    options: String,
}

impl Program {
    /// Builds `source` for the queue's device, with its kernels checked as those of a binding without `unsafe` are.
    ///
    /// ```
    /// use ocl_core_ext::{Buffer, Device, Program, Queue, Source, args};
    ///
    /// let queue = Queue::new(&Device::best()?)?;
    /// let source = Source::new("kernel void set(global int *x) { x[get_global_id(0)] = N; }");
    /// let kernel = Program::build_checked(&queue, &source, "-D N=4")?.kernel("set")?;
    ///
    /// let mut x = Buffer::<i32>::zeros(&queue, 3)?;
    /// assert!(args!(kernel, &mut x).run(1, [4], None, true).is_err());
    /// args!(kernel, &mut x).run(1, [3], None, true)?;
    /// assert_eq!(x.to_vec()?, [4; 3]);
    /// # Ok::<(), ocl_core_ext::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`build`](Self::build), and if every kernel has a mistake or needs `unsafe`. Where only some
    /// do, each is an error of [`kernel`](Self::kernel), and the others are usable.
    pub fn build_checked(queue: &Queue, source: &Source, options: &str) -> Result<Self> {
        Ok(Self {
            builds: vec![read(queue, source.clone(), (options, true), None)?],
            options: options.into(),
        })
    }

    /// Builds `source` for the queue's device. `-D` and `-I` in `options` work as for a C compiler.
    ///
    /// # Errors
    /// The source cannot be read, as when an include is missing, or the driver does not build it. The
    /// error quotes the mistake or the driver's log.
    ///
    /// # Safety
    /// The kernels stay inside their arguments in every launch that is made of them.
    pub unsafe fn build(queue: &Queue, source: &Source, options: &str) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe { Self::build_for([queue], source, options) }
    }

    /// Builds `source` for the devices of several queues, which may belong to different platforms.
    ///
    /// The other methods speak of the first; [`on`](Self::on) picks another.
    ///
    /// # Errors
    /// As for [`build`](Self::build) on any of the devices, and if there is no queue.
    ///
    /// # Safety
    /// As for [`build`](Self::build).
    pub unsafe fn build_for<'a>(
        queues: impl IntoIterator<Item = &'a Queue>,
        source: &Source,
        options: &str,
    ) -> Result<Self> {
        let build = |queue| read(queue, source.clone(), (options, false), None);
        let builds = queues.into_iter().map(build).collect::<Result<Vec<_>>>()?;
        if builds.is_empty() {
            return Err(Error::invalid(format_args!(
                "no queue was given to build {} for",
                source.name()
            )));
        }
        Ok(Self {
            builds,
            options: options.into(),
        })
    }

    /// The same program with kernels that launch on `queue`, whose device it was built for.
    ///
    /// # Errors
    /// It was not built for the queue's device and context.
    pub fn on(&self, queue: &Queue) -> Result<Self> {
        let found = self
            .builds
            .iter()
            .find(|(ours, _)| ours.context() == queue.context() && ours.device() == queue.device());
        let (_, built) = found.ok_or_else(|| {
            let (name, device) = (self.source().name(), queue.device().name());
            Error::invalid(format_args!(
                "{name} was not built for {device} in this queue's context"
            ))
        })?;
        Ok(Self {
            builds: vec![(queue.clone(), built.clone())],
            options: self.options.clone(),
        })
    }

    /// The names of its kernels, in source order.
    pub fn kernel_names(&self) -> Vec<&str> {
        self.units()
            .flat_map(|unit| &unit.kernels)
            .map(|kernel| &*kernel.contract.name)
            .collect()
    }

    /// What the compiler said, with the files and lines of the source.
    pub fn build_log(&self) -> &str {
        &self.first().1.compiled.log
    }

    /// What it was built from.
    pub fn source(&self) -> &Source {
        &self.first().1.origin.source
    }

    /// The driver's binary in a checked frame, with the source, its includes and the options.
    ///
    /// # Errors
    /// The driver gives no binary.
    pub fn to_binary(&self) -> Result<Vec<u8>> {
        let (queue, built) = self.first();
        let (compiled, source) = (&built.compiled, &built.origin.source);
        let binary = built.binary(queue)?;
        let part_count = (source.parts.len() as u64).to_le_bytes();
        let head = [
            if built.origin.settings.checked {
                SAVED_CHECKED
            } else {
                SAVED
            },
            &compiled.key,
            compiled.log.as_bytes(),
            &binary,
            self.options.as_bytes(),
            &part_count,
        ];
        let parts = source
            .parts
            .iter()
            .flat_map(|(name, text)| [name.as_bytes(), text.as_bytes()]);
        let files = source
            .held
            .iter()
            .flat_map(|(path, bytes)| [path.as_bytes(), bytes]);
        Ok(envelope::seal(
            &head
                .into_iter()
                .chain(parts)
                .chain(files)
                .collect::<Vec<_>>(),
        ))
    }

    /// Loads what [`to_binary`](Self::to_binary) returned. Damaged bytes never reach the driver.
    ///
    /// On another device or driver the program is built again from the source inside. A checked program stays checked.
    ///
    /// # Errors
    /// The bytes are damaged or from a later release, or the source inside does not build on this device.
    ///
    /// # Safety
    /// As for [`build`](Self::build), and the bytes come from someone whose code you would run.
    pub unsafe fn from_binary(queue: &Queue, bytes: &[u8]) -> Result<Self> {
        let (source, (options, is_checked), stored) = unpack(bytes).map_err(|damage| {
            Error::new(
                ErrorKind::Io,
                format_args!("the saved program does not open: {damage}"),
            )
        })?;
        Ok(Self {
            builds: vec![read(queue, source, (&options, is_checked), Some(stored))?],
            options,
        })
    }

    pub(crate) fn first(&self) -> &(Queue, Arc<Built>) {
        &self.builds[0]
    }

    fn units(&self) -> impl Iterator<Item = &Unit> {
        self.first().1.unit.iter()
    }

    pub(crate) fn contract(&self, name: &str) -> Result<Contract> {
        let mut contracts = self
            .units()
            .flat_map(|unit| &unit.kernels)
            .map(|kernel| &kernel.contract);
        if let Some(contract) = contracts.find(|contract| contract.name == name) {
            built::require_double(self.first().0.device(), contract)?;
            return Ok(contract.clone());
        }
        if let Some(unit) = self
            .units()
            .find(|unit| unit.broken.iter().any(|broken| broken == name))
        {
            return Err(Error::new(ErrorKind::Build, faults(unit)));
        }
        let (source, names) = (self.source().name(), self.kernel_names().join(", "));
        Err(Error::invalid(format_args!(
            "{source} has no kernel `{name}`; its kernels are [{names}]"
        )))
    }
}

fn read(
    queue: &Queue,
    source: Source,
    (options, checked): (&str, bool),
    saved: Option<Stored<'_>>,
) -> Result<(Queue, Arc<Built>)> {
    let settings = Settings {
        options: options.into(),
        checked,
        ..Settings::default()
    };
    let input = Input {
        parts: source.to_parts(),
        settings,
    };
    let built = Built::read(queue, source, input, saved.is_none(), saved)?;
    Ok((queue.clone(), Arc::new(built)))
}

fn unpack(bytes: &[u8]) -> Result<(Source, (String, bool), Stored<'_>), Damage> {
    let sections = envelope::open(bytes)?;
    let [
        kind @ (SAVED | SAVED_CHECKED),
        key,
        log,
        binary,
        options,
        part_count,
        ref rest @ ..,
    ] = sections[..]
    else {
        return Err(Damage::Foreign);
    };
    let part_count = part_count
        .try_into()
        .map(u64::from_le_bytes)
        .map_err(|_| Damage::Foreign)?;
    let (parts, files) = rest
        .as_chunks()
        .0
        .split_at_checked(part_count as usize)
        .ok_or(Damage::Foreign)?;
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    let source = Source {
        parts: parts
            .iter()
            .map(|&[name, part]| (text(name), text(part)))
            .collect(),
        held: files
            .iter()
            .map(|&[path, bytes]| (text(path).into(), bytes.to_vec().into()))
            .collect(),
    };
    Ok((
        source,
        (text(options), kind == SAVED_CHECKED),
        Stored { key, log, binary },
    ))
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} with the kernels {:?}",
            self.source().name(),
            self.kernel_names()
        )
    }
}
