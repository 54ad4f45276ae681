//! The arguments that a kernel has from its last launch, of which only those that differ are checked and set.

use std::ptr;

use ocl_core_ext_compiler::contract::{Contract, Evaluator, Param, Role, Supply};

use super::argument::Arg;
use super::bind;
use super::plan::{Entry, Plan};
use super::stored::Stored;
use crate::device::Queue;
use crate::driver::{self, Error, Mem, Result};
use crate::memory::Region;

/// Tells an argument from every other of its parameter: a buffer until a memory object is released.
type Stamp = [u64; 2];

/// The stamp that equals no argument's.
const NO_STAMP: Stamp = [0, u64::MAX];

/// What the rules can know of a value of up to 8 bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reading {
    Nothing,
    /// It is an integer that leaves so many bits of a word unused.
    Integer {
        unused: u8,
        is_signed: bool,
    },
    Lanes,
}

/// What is known of one parameter's argument.
struct Slot {
    /// That of the last argument, if it passed its checks.
    stamp: Stamp,
    /// A bit for each `Entry` that has that argument.
    set_in: u8,
    reading: Reading,
}

pub(super) struct Held {
    pub evaluator: Evaluator,
    slots: Vec<Slot>,
    /// A bit for each `Entry` that has all arguments.
    all_set_in: u8,
    /// The last argument of each `Entry` that is a guard.
    sizes: [[u64; 4]; 3],
    releases: u64,
}

impl Held {
    pub fn new(contract: &Contract) -> Self {
        let slot = |param: &Param| Slot {
            stamp: NO_STAMP,
            set_in: 0,
            reading: match param.role {
                Role::Integer(scalar, 1) => Reading::Integer {
                    unused: 64 - 8 * scalar.size() as u8,
                    is_signed: scalar.range().is_some_and(|(least, _)| least < 0),
                },
                Role::Integer(..) => Reading::Lanes,
                _ => Reading::Nothing,
            },
        };
        Self {
            evaluator: Evaluator::new(contract),
            slots: contract.params.iter().map(slot).collect(),
            all_set_in: 0,
            sizes: Default::default(),
            releases: 0,
        }
    }

    /// Has the next launch set every argument.
    #[cold]
    pub fn forget(&mut self) {
        self.all_set_in = 0;
        self.slots.iter_mut().for_each(|slot| slot.set_in = 0);
    }

    /// Checks the arguments that differ from the last.
    #[inline(always)]
    pub fn observe(
        &mut self,
        contract: &Contract,
        queue: &Queue,
        (args, statics): (&[Arg<'_>], &[Stored<'_>]),
    ) -> Result<()> {
        let releases = Mem::releases();
        if releases != self.releases {
            // A new buffer could have the handle of one that is held.
            self.releases = releases;
            let slots = self.slots.iter_mut().zip(&*contract.params);
            let buffers = slots.filter(|(_, param)| matches!(param.role, Role::Buffer { .. }));
            buffers.for_each(|(slot, _)| slot.stamp[0] = 0);
        }
        for (index, (slot, arg)) in self.slots.iter_mut().zip(args).enumerate() {
            // The commonest arguments are settled here, and the rest out of line.
            match *arg {
                Arg::Word(word, _) if slot.stamp[0] == word && slot.stamp[1] == 0 => continue,
                Arg::Word(word, _) if slot.reading != Reading::Lanes => {
                    slot.stamp = [word, 0];
                    if let Reading::Integer { unused, is_signed } = slot.reading {
                        let high = word << (unused * u8::from(cfg!(target_endian = "little")));
                        let value = match is_signed {
                            true => (high as i64 >> unused).into(),
                            false => (high >> unused).into(),
                        };
                        self.evaluator.set_integer(index, value);
                    }
                }
                Arg::Buffer(region)
                    if slot.stamp[1] == region.bytes() as u64
                        && region.queue().shares_context(queue) =>
                {
                    let stamp = buffer_stamp(region);
                    if slot.stamp[0] == stamp[0] {
                        continue;
                    }
                    // Another buffer of the same size has the same facts.
                    slot.stamp = stamp;
                }
                _ => {
                    let given = (arg, &statics[index]);
                    if !slot.observe(contract, index, given, queue, &mut self.evaluator)? {
                        continue;
                    }
                }
            }
            (slot.set_in, self.all_set_in) = (0, 0);
        }
        Ok(())
    }

    /// Sets the arguments that `kernel`, which is the plan's entry, does not have yet. Unless the plan
    /// `is_new`, the last call had it too, and succeeded.
    ///
    /// # Safety
    /// The kernel's lock is held, the arguments have their parameters' types, and they were just observed.
    #[inline(always)]
    pub unsafe fn set(
        &mut self,
        contract: &Contract,
        kernel: &driver::Kernel,
        (args, statics): (&[Arg<'_>], &[Stored<'_>]),
        (plan, is_new): (&Plan, bool),
    ) -> Result<()> {
        let entry = 1 << plan.entry as u8;
        if self.all_set_in & entry == 0 {
            for (index, (slot, arg)) in self.slots.iter_mut().zip(args).enumerate() {
                if slot.set_in & entry != 0 {
                    continue;
                }
                // SAFETY: the caller's promise, and each pointer is to as many bytes as is said.
                unsafe {
                    match arg {
                        Arg::Word(word, len) => {
                            kernel.set(index, *len, ptr::from_ref(word).cast())?
                        }
                        Arg::Buffer(region) => {
                            let handle = region.raw().as_ptr();
                            kernel.set(index, size_of_val(&handle), (&raw const handle).cast())?;
                        }
                        _ => {
                            let param = &contract.params[index];
                            bind::set(
                                kernel,
                                index,
                                param,
                                statics[index].unless(arg),
                                &self.evaluator,
                            )?;
                        }
                    }
                }
                slot.set_in |= entry;
            }
            self.all_set_in |= entry;
        }
        if is_new && plan.entry != Entry::Plain {
            let (sizes, held) = (plan.guard_argument(), &mut self.sizes[plan.entry as usize]);
            if (0..3).any(|axis| held[axis] != sizes[axis]) {
                let value = ptr::from_ref(&sizes).cast();
                // SAFETY: the lock is held, and a guard's last parameter is a `ulong4`.
                unsafe { kernel.set(self.slots.len(), size_of_val(&sizes), value)? };
                *held = sizes;
            }
        }
        Ok(())
    }
}

impl Slot {
    /// Returns whether the argument may be another than the last.
    #[inline(never)]
    fn observe(
        &mut self,
        contract: &Contract,
        index: usize,
        (given, kept): (&Arg<'_>, &Stored<'_>),
        queue: &Queue,
        evaluator: &mut Evaluator,
    ) -> Result<bool> {
        let (param, arg) = (&contract.params[index], kept.unless(given));
        let stamp = match (arg, param.supply) {
            (Arg::Supplied, Supply::Caller | Supply::Static) => {
                return Err(Error::invalid(format_args!(
                    "`{}` has no argument for `{}`",
                    contract.name, param.declaration
                )));
            }
            // It is computed, and may be another in the next plan.
            (Arg::Supplied, _) => return Ok(true),
            (Arg::Word(word, _), _) => [word, 0],
            (Arg::Buffer(region), _) => buffer_stamp(region),
            // At run time the same parameter may get a plain value, whose stamp ends in 0.
            (Arg::Part(part, value), _) => [value as u64, part as u64 + 1],
            _ => NO_STAMP,
        };
        if stamp != NO_STAMP && stamp == self.stamp {
            return Ok(false);
        }
        evaluator.set(index, &bind::observe(contract, param, arg, queue)?);
        self.stamp = stamp;
        Ok(true)
    }
}

#[inline]
fn buffer_stamp(region: &Region) -> Stamp {
    [region.raw().as_ptr().addr() as u64, region.bytes() as u64]
}
