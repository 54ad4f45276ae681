//! The variants of a program's kernels, each of which is read again and built by itself.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, OnceLock};
use std::task::Poll;

use ocl_core_ext_compiler::contract::{Contract, Specialisation, Text, VARIANT_PREFIX};

use super::background;
use super::compile::{Compiled, Job};
use super::reading::Origin;
use crate::device::{Queue, lock};
use crate::driver::{self, Error, ErrorKind, Result};

/// The most variants that the tuner gets of one kernel.
const MAX_VARIANTS: usize = 32;

/// One variant, built.
pub(crate) struct Specialised {
    pub specialisation: Specialisation,
    /// Its tests on the device are numbered otherwise than those of the usual entry.
    pub contract: Arc<Contract>,
    compiled: Arc<Compiled>,
}

impl Specialised {
    fn build(origin: &Origin, queue: &Queue, usual: &Contract, key: &Key) -> Result<Arc<Self>> {
        let (specialisation, tests_all) = key.clone();
        let (kernel, text) = origin.read_again(queue, usual, tests_all, Some(&specialisation))?;
        // A launch is checked against the usual bounds, so the variant must rest on no others.
        if !tests_all && kernel.contract.bounds != usual.bounds {
            // A launch that needs offsets has no other entry to go to.
            if specialisation.is_shifted {
                return Self::build(origin, queue, usual, &(specialisation, true));
            }
            let why = "it is proved otherwise apart from its neighbours";
            return Err(Error::new(ErrorKind::Unsupported, why));
        }
        Ok(Arc::new(Self {
            specialisation,
            contract: Arc::new(kernel.contract),
            compiled: Job::new(origin.source.name(), &text).compile(queue, None, false)?,
        }))
    }

    /// A kernel of the driver's for it, with no arguments yet.
    pub fn kernel(&self) -> Result<driver::Kernel> {
        driver::Kernel::new(
            &self.compiled.raw,
            &[VARIANT_PREFIX, &self.contract.name].concat(),
        )
    }
}

/// What a variant is for, and whether it tests every access.
type Key = (Specialisation, bool);

type Outcome = Arc<OnceLock<Result<Arc<Specialised>>>>;

/// The variants of one program that have been asked for, by their kernel's name.
#[derive(Default)]
pub(crate) struct Specialisations(Mutex<HashMap<Text, HashMap<Key, Outcome>>>);

impl Specialisations {
    /// A variant, which is built now unless it has been.
    pub fn get(
        &self,
        origin: &Origin,
        queue: &Queue,
        usual: &Contract,
        key: Key,
    ) -> Result<Arc<Specialised>> {
        let mut all = lock(&self.0);
        let own = all.entry(usual.name.clone()).or_default();
        let outcome = own.entry(key.clone()).or_default().clone();
        drop(all);
        (outcome.get_or_init(|| Specialised::build(origin, queue, usual, &key))).clone()
    }

    /// A variant if it is built, or `None` if it never will be. The first call has it built in the background.
    pub fn poll(
        &self,
        origin: &Arc<Origin>,
        queue: &Queue,
        usual: &Arc<Contract>,
        specialisation: Specialisation,
    ) -> Poll<Option<Arc<Specialised>>> {
        let (key, mut all) = ((specialisation, false), lock(&self.0));
        let own = all.entry(usual.name.clone()).or_default();
        if let Some(outcome) = own.get(&key) {
            return outcome
                .get()
                .map_or(Poll::Pending, |built| Poll::Ready(built.clone().ok()));
        }
        // The user's queue must end where the user drops it.
        let Some(queue) = (own.len() < MAX_VARIANTS)
            .then(|| queue.sibling().ok())
            .flatten()
        else {
            return Poll::Ready(None);
        };
        let (outcome, origin, usual) = (Outcome::default(), origin.clone(), usual.clone());
        let (shared, wanted) = (outcome.clone(), key.clone());
        let build = move || {
            let build = AssertUnwindSafe(|| Specialised::build(&origin, &queue, &usual, &wanted));
            // A search waits for the outcome, so there must be one.
            let failure = |_| {
                Err(Error::new(
                    ErrorKind::Build,
                    "the build of a variant panicked",
                ))
            };
            shared.get_or_init(|| catch_unwind(build).unwrap_or_else(failure));
        };
        if !background::submit(build) {
            return Poll::Ready(None);
        }
        own.insert(key, outcome);
        Poll::Pending
    }
}
