//! The arguments that the driver's kernels hold, so that a launch checks and sets only those that differ.

use std::ffi::c_void;
use std::ptr;

use ocl_core_ext_compiler::contract::{Contract, Evaluator, Param, Property, Role, Supply};

use super::borrowed::Arg;
use super::facts;
use super::placement::{MemoryParam, Placement};
use super::statics::LaunchArgs;
use crate::device::Queue;
use crate::driver::{self, Error, Mem, Result, cold_path};
use crate::memory::Region;
use crate::program::EntryPoint;

/// Tells an argument from every other of its parameter: a buffer until a memory object is released.
type Stamp = [u64; 2];

/// The stamp that equals no argument's.
const NO_STAMP: Stamp = [0, u64::MAX];

/// What the rules can know of a value of up to 8 bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reading {
    /// It is read as one integer, with this sign bit or none. No rule looks at what a float gives so.
    Integer { sign: u64 },
    /// It is a vector of integers, or a struct that has some.
    Lanes,
    /// It is a struct with a member that is computed.
    Patched,
}

/// What is known of one parameter's argument.
struct CachedArg {
    /// That of the last argument, if it passed its checks.
    stamp: Stamp,
    /// A bit for each [`EntryPoint`] that has that argument.
    set_in: u8,
    reading: Reading,
    is_memory: bool,
    /// The size of the argument if the first word of its stamp has its bytes, and else 0.
    size: u8,
}

pub(crate) struct ArgumentCache {
    args: Box<[CachedArg]>,
    /// A bit for each [`EntryPoint`] that has all arguments.
    all_set_in: u8,
    /// Whether the user has had the driver's kernel, and so may set its arguments at any time.
    is_exposed: bool,
    /// [`Mem::releases`] at the last launch.
    releases: u64,
    /// The last argument of each [`EntryPoint`] that is a guard.
    guard_sizes: [[u64; 4]; EntryPoint::COUNT],
    /// The index of the variant that [`EntryPoint::Variant`] stands for.
    variant: usize,
    memory: Box<[MemoryParam]>,
    /// That of the last arguments, unless one of those has changed since.
    placement: Option<Placement>,
}

impl ArgumentCache {
    pub fn new(contract: &Contract) -> Self {
        let is_computed = |(index, _)| {
            contract
                .computed
                .iter()
                .any(|computed| computed.param == index)
        };
        let unset = |(index, param): (usize, &Param)| CachedArg {
            stamp: NO_STAMP,
            set_in: 0,
            size: 0,
            is_memory: param.writes().is_some(),
            reading: match param.role {
                Role::Integer(scalar, 1) => Reading::Integer {
                    sign: scalar
                        .range()
                        .map_or(0, |(least, _)| least.unsigned_abs() as u64),
                },
                Role::Integer(..) => Reading::Lanes,
                _ if contract.members_of(index).any(is_computed) => Reading::Patched,
                _ if contract.members_of(index).next().is_some() => Reading::Lanes,
                _ => Reading::Integer { sign: 0 },
            },
        };
        Self {
            args: contract.params.iter().enumerate().map(unset).collect(),
            all_set_in: 0,
            is_exposed: false,
            releases: 0,
            guard_sizes: Default::default(),
            variant: 0,
            memory: MemoryParam::all_of(contract),
            placement: None,
        }
    }

    /// Has every later launch set all of its arguments.
    pub fn expose(&mut self) {
        self.is_exposed = true;
    }

    pub fn is_exposed(&self) -> bool {
        self.is_exposed
    }

    /// Checks the arguments that differ from the last, and tells `evaluator` of them. Returns where their memory lies.
    #[inline(always)]
    pub fn update(
        &mut self,
        contract: &Contract,
        queue: &Queue,
        args: LaunchArgs<'_>,
        evaluator: &mut Evaluator,
    ) -> Result<Placement> {
        if Mem::releases() != self.releases || self.is_exposed {
            self.invalidate(contract);
        }
        for (index, (cached, arg)) in self.args.iter_mut().zip(args.given).enumerate() {
            // The commonest arguments are settled here, and the rest out of line.
            match (*arg, cached.reading) {
                (Arg::Word(word, size), Reading::Integer { sign }) => {
                    if cached.stamp[0] == word && cached.stamp[1] == 0 {
                        continue;
                    }
                    (cached.stamp, cached.size) = ([word, 0], size as u8);
                    let bits = if cfg!(target_endian = "big") {
                        word >> (64 - 8 * size)
                    } else {
                        word
                    };
                    evaluator.set_integer(index, i128::from(bits ^ sign) - i128::from(sign));
                }
                (Arg::Buffer(region), _)
                    if cached.stamp[1] == region.bytes() as u64
                        && !region.needs_offset()
                        && region.queue().shares_context(queue) =>
                {
                    let stamp = buffer_stamp(region);
                    if cached.stamp[0] == stamp[0] {
                        continue;
                    }
                    // Another buffer of the same size has the same facts. Where it lies matters only for `restrict`.
                    cached.stamp = stamp;
                    if contract.variants.has_apart_entry {
                        self.placement = None;
                    }
                }
                _ => {
                    cold_path();
                    if !cached.update(contract, index, args, queue, evaluator)? {
                        continue;
                    }
                    if cached.is_memory {
                        self.placement = None;
                    }
                }
            }
            (cached.set_in, self.all_set_in) = (0, 0);
        }
        let placement = match self.placement {
            Some(known) => known,
            None => Placement::of(contract, &mut self.memory, args),
        };
        Ok(*self.placement.insert(placement))
    }

    /// The memory whose order of commands a launch takes part in.
    #[inline(always)]
    pub fn regions<'a>(&'a self, args: LaunchArgs<'a>) -> impl Iterator<Item = &'a Region> + Clone {
        self.memory
            .iter()
            .filter_map(move |param| args.region(param.index))
    }

    /// Has [`EntryPoint::Variant`] stand for the variant with this index.
    #[inline]
    pub fn switch_variant(&mut self, index: usize) {
        if std::mem::replace(&mut self.variant, index) != index {
            let others = !(1 << EntryPoint::Variant as u8);
            self.args
                .iter_mut()
                .for_each(|cached| cached.set_in &= others);
            self.all_set_in &= others;
            self.guard_sizes[EntryPoint::Variant as usize] = [0; 4];
        }
    }

    /// Forgets what may have changed behind the cache's back.
    #[cold]
    #[inline(never)]
    fn invalidate(&mut self, contract: &Contract) {
        let releases = Mem::releases();
        for (cached, param) in self.args.iter_mut().zip(&*contract.params) {
            // A new buffer could have the handle of one that is held.
            if releases != self.releases && matches!(param.role, Role::Buffer { .. }) {
                cached.stamp[0] = 0;
            }
            if self.is_exposed {
                (cached.set_in, self.all_set_in) = (0, 0);
            }
        }
        self.releases = releases;
    }

    /// Sets the arguments that `kernel`, which is that entry point, does not have yet.
    ///
    /// # Safety
    /// No other thread uses the kernel, the arguments have their parameters' types, and they are those
    /// of the last [`update`](Self::update).
    #[inline(always)]
    pub unsafe fn set(
        &mut self,
        contract: &Contract,
        (entry, kernel): (EntryPoint, &driver::Kernel),
        args: LaunchArgs<'_>,
        evaluator: &Evaluator,
    ) -> Result<()> {
        let bit = 1 << entry as u8;
        if self.all_set_in & bit != 0 {
            return Ok(());
        }
        for (index, cached) in self.args.iter_mut().enumerate() {
            if cached.set_in & bit != 0 {
                continue;
            }
            // SAFETY: the caller's promise, and the stamp has as many bytes of the argument as is said.
            unsafe {
                match cached.size {
                    0 => {
                        cold_path();
                        match cached.reading {
                            Reading::Patched => {
                                set_patched(kernel, contract, index, args, evaluator)?
                            }
                            _ => set_any(kernel, index, &contract.params[index], args, evaluator)?,
                        }
                    }
                    size => kernel.set(index, size.into(), cached.stamp.as_ptr().cast())?,
                }
            }
            cached.set_in |= bit;
        }
        self.all_set_in |= bit;
        Ok(())
    }

    /// Sets the last argument of a guard, unless it has those sizes already.
    ///
    /// # Safety
    /// No other thread uses the kernel, which is that entry point and a guard.
    #[inline(always)]
    pub unsafe fn set_guard_sizes(
        &mut self,
        (entry, kernel): (EntryPoint, &driver::Kernel),
        sizes: &[u64; 4],
    ) -> Result<()> {
        let held = &mut self.guard_sizes[entry as usize];
        if held[0] != sizes[0] || held[1] != sizes[1] || held[2] != sizes[2] {
            // SAFETY: the caller's promise, and a guard's last parameter is a `ulong4`.
            unsafe { kernel.set(self.args.len(), size_of_val(sizes), sizes.as_ptr().cast())? };
            *held = *sizes;
        }
        Ok(())
    }
}

impl CachedArg {
    /// Returns whether the argument may be another than the last.
    #[inline(never)]
    fn update(
        &mut self,
        contract: &Contract,
        index: usize,
        args: LaunchArgs<'_>,
        queue: &Queue,
        evaluator: &mut Evaluator,
    ) -> Result<bool> {
        let (param, arg) = (&contract.params[index], args.get(index));
        let stamp = match arg {
            // It may be another in the next plan.
            Arg::Supplied if param.supply == Supply::Computed => {
                self.size = 0;
                return Ok(true);
            }
            Arg::Supplied => return Err(missing(contract, index)),
            _ if self.reading == Reading::Patched => NO_STAMP,
            Arg::Word(word, _) => [word, 0],
            Arg::Buffer(region) if !region.needs_offset() => buffer_stamp(region),
            // At run time the same parameter may get a plain value, whose stamp ends in 0.
            Arg::Part(part, value) => [value as u64, part as u64 + 1],
            _ => NO_STAMP,
        };
        if stamp != NO_STAMP && stamp == self.stamp {
            return Ok(false);
        }
        evaluator.set(index, &facts::of(contract, param, arg, queue)?);
        for (input, member) in contract.members_of(index) {
            let facts = arg.with_bytes(|bytes| {
                facts::integers(
                    member.scalar,
                    1,
                    bytes.get(member.offset..).unwrap_or_default(),
                )
            });
            evaluator.set(input, &facts);
        }
        self.stamp = stamp;
        self.size = match arg {
            _ if stamp == NO_STAMP => 0,
            Arg::Word(_, size) => size as u8,
            Arg::Buffer(_) if size_of::<usize>() == size_of::<u64>() => size_of::<u64>() as u8,
            _ => 0,
        };
        Ok(true)
    }
}

/// The error for a parameter without an argument. That of a matrix's part names the matrix.
#[cold]
fn missing(contract: &Contract, index: usize) -> Error {
    let mut matrices = contract.matrices.iter();
    let matrix = matrices.find(|matrix| matrix.parts.contains(&Some(index)));
    let param = &contract.params[matrix.map_or(index, |matrix| matrix.pointer)];
    Error::invalid(format_args!(
        "`{}` has no argument for `{}`",
        contract.name, param.declaration
    ))
}

#[inline]
fn buffer_stamp(region: &Region) -> Stamp {
    [region.raw().as_ptr().addr() as u64, region.bytes() as u64]
}

/// # Safety
/// No other thread uses the kernel, and `object` is null or alive, as its parameter asks.
#[inline(always)]
unsafe fn set_object(kernel: &driver::Kernel, index: usize, object: *mut c_void) -> Result<()> {
    // SAFETY: the caller's promise, and the pointer is to the handle's bytes.
    unsafe { kernel.set(index, size_of_val(&object), (&raw const object).cast()) }
}

/// Sets a struct, with its members as `evaluator` has them.
///
/// # Safety
/// As for [`set_any`].
#[inline(never)]
unsafe fn set_patched(
    kernel: &driver::Kernel,
    contract: &Contract,
    index: usize,
    args: LaunchArgs<'_>,
    evaluator: &Evaluator,
) -> Result<()> {
    let (mut small, mut large) = ([0; 256], Vec::new());
    let bytes = args.get(index).with_bytes(|given| {
        let own = small.get_mut(..given.len()).unwrap_or_else(|| {
            large.resize(given.len(), 0);
            &mut large
        });
        own.copy_from_slice(given);
        own
    });
    for (input, member) in contract.members_of(index) {
        let (word, size) = (
            (evaluator.property(input, Property::VALUE) as u64).to_ne_bytes(),
            member.scalar.size(),
        );
        let value = if cfg!(target_endian = "big") {
            &word[8 - size..]
        } else {
            &word[..size]
        };
        if let Some(place) = bytes.get_mut(member.offset..member.offset + size) {
            place.copy_from_slice(value);
        }
    }
    // SAFETY: the caller's promise, and the pointer is to as many bytes as the argument has.
    unsafe { kernel.set(index, bytes.len(), bytes.as_ptr().cast()) }
}

/// Sets an argument of any kind. An integer that is computed or part of a matrix has its value in `evaluator`.
///
/// # Safety
/// No other thread uses the kernel, and the argument has the parameter's type.
#[inline(never)]
unsafe fn set_any(
    kernel: &driver::Kernel,
    index: usize,
    param: &Param,
    args: LaunchArgs<'_>,
    evaluator: &Evaluator,
) -> Result<()> {
    // SAFETY: the caller's promise, and the pointer is to so many live bytes.
    let value = |bytes: &[u8]| unsafe { kernel.set(index, bytes.len(), bytes.as_ptr().cast()) };
    // SAFETY: the caller's promise, and the argument keeps its object alive.
    let object = |object| unsafe { set_object(kernel, index, object) };
    match (args.get(index), param.role) {
        (Arg::Word(word, len), _) => value(&word.to_ne_bytes()[..len]),
        (Arg::Value(bytes), _) => value(bytes),
        (Arg::Buffer(region), _) => object(region.raw().as_ptr()),
        (Arg::Foreign(mem, _) | Arg::ForeignImage(mem, _), _) => object(mem.as_ptr()),
        (Arg::Null, _) => object(ptr::null_mut()),
        (Arg::Image(surface, _), _) => object(surface.region.raw().as_ptr()),
        (Arg::Sampler(sampler), _) => object(sampler.raw.as_ptr()),
        // SAFETY: the handle only goes to the driver, while `sampler` keeps it alive.
        (Arg::ForeignSampler(sampler), _) => object(unsafe { sampler.as_ptr() }),
        (_, Role::Local(element)) => {
            // OpenCL has no empty local memory.
            let bytes = (evaluator.property(index, Property::Bytes) as usize).max(element);
            // SAFETY: the caller's promise, and local memory has no value.
            unsafe { kernel.set(index, bytes, ptr::null()) }
        }
        (_, Role::Integer(scalar, _)) => {
            let word = (evaluator.property(index, Property::VALUE) as u64).to_ne_bytes();
            match cfg!(target_endian = "big") {
                true => value(&word[8 - scalar.size()..]),
                false => value(&word[..scalar.size()]),
            }
        }
        _ => Err(Error::invalid(format_args!(
            "`{}` has no value",
            param.declaration
        ))),
    }
}
