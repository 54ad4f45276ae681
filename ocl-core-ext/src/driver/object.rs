//! Counted references to the driver's objects.

use std::ffi::c_void;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use ocl::ffi;

use super::call::{query, value};
use super::error::{Error, ErrorKind, Result, check};
use super::process;
use super::unresponsive::{self, ContextId, Release};

macro_rules! objects {
    ($($name:ident $(counted in $count:ident)?: $retain:ident, $release:ident, $describe:expr;)*) => {$(
        #[doc = concat!("One reference to an object that `", stringify!($release), "` releases.")]
        #[derive(Debug, PartialEq, Eq)]
        pub struct $name(NonNull<c_void>);

        // SAFETY: every OpenCL call is thread-safe but for setting a kernel's arguments, and the
        // functions that do that are `unsafe` and ask for a lock.
        unsafe impl Send for $name {}
        // SAFETY: as for `Send`.
        unsafe impl Sync for $name {}

        impl $name {
            /// None for an object whose release never waits for the device.
            const DESCRIBE: Option<Describe> = $describe;

            /// Takes the object that a `clCreate…` call returns, given the place for its status.
            ///
            /// # Safety
            /// Where `make` succeeds, it returns a reference of this type that nothing else releases.
            #[allow(dead_code, reason = "commands make the events")]
            pub(super) unsafe fn create(
                call: &str,
                make: impl FnOnce(&mut i32) -> *mut c_void,
            ) -> Result<Self> {
                let mut status = ffi::CL_SUCCESS;
                let raw = process::enter().map(|_call| make(&mut status))?;
                check(call, status)?;
                // SAFETY: the caller's promise.
                let object = unsafe { Self::from_raw(call, raw) }?;
                if let Some(describe) = Self::DESCRIBE
                    && unresponsive::is_possible()
                    && let Ok((context, _)) = describe(raw)
                {
                    context.make_room();
                }
                Ok(object)
            }

            /// # Safety
            /// `raw` is null, or a reference of this type that nothing else releases.
            #[inline]
            pub(super) unsafe fn from_raw(call: &str, raw: *mut c_void) -> Result<Self> {
                let none = || Error::new(ErrorKind::Driver, format_args!("{call} returned null"));
                NonNull::new(raw).map(Self).ok_or_else(none)
            }

            #[inline]
            pub(crate) fn as_ptr(&self) -> *mut c_void {
                self.0.as_ptr()
            }
        }

        impl Clone for $name {
            fn clone(&self) -> Self {
                if !process::is_forked() {
                    // SAFETY: `self` keeps the object alive.
                    unsafe { ffi::$retain(self.as_ptr()) };
                }
                Self(self.0)
            }
        }

        impl Drop for $name {
            fn drop(&mut self) {
                $($count.fetch_add(1, Relaxed);)?
                // SAFETY: this reference is ours, and is not used again.
                let release = unsafe { Release::new(ffi::$release, self.as_ptr()) };
                match Self::DESCRIBE {
                    Some(describe) => release.run_or_defer(|| describe(self.as_ptr())),
                    None => release.run(),
                }
            }
        }
    )*};
}

/// Finds the context of an object, and the bytes that it takes if they are known.
type Describe = fn(*mut c_void) -> Result<(ContextId, usize)>;

macro_rules! ask {
    ($function:ident($object:expr, $name:ident)) => {
        value(
            stringify!($function),
            query!($function($object, ffi::$name)),
        )?
    };
}

objects! {
    Context: clRetainContext, clReleaseContext, Some(|raw| Ok((ContextId(raw.expose_provenance()), 0)));
    Mem counted in MEM_RELEASES: clRetainMemObject, clReleaseMemObject, Some(|raw| Ok((
        ContextId(ask!(clGetMemObjectInfo(raw, CL_MEM_CONTEXT))),
        ask!(clGetMemObjectInfo(raw, CL_MEM_SIZE)),
    )));
    Sampler: clRetainSampler, clReleaseSampler,
        Some(|raw| Ok((ContextId(ask!(clGetSamplerInfo(raw, CL_SAMPLER_CONTEXT))), 0)));
    Program: clRetainProgram, clReleaseProgram,
        Some(|raw| Ok((ContextId(ask!(clGetProgramInfo(raw, CL_PROGRAM_CONTEXT))), 0)));
    Kernel: clRetainKernel, clReleaseKernel,
        Some(|raw| Ok((ContextId(ask!(clGetKernelInfo(raw, CL_KERNEL_CONTEXT))), 0)));
    Event: clRetainEvent, clReleaseEvent, None;
}

impl Context {
    pub(crate) fn id(&self) -> ContextId {
        ContextId(self.as_ptr().expose_provenance())
    }
}

static MEM_RELEASES: AtomicU64 = AtomicU64::new(0);

impl Mem {
    /// How many references have been released. While that stays the same, a handle that a `Mem`
    /// has had names the same object.
    #[inline]
    pub(crate) fn releases() -> u64 {
        MEM_RELEASES.load(Relaxed)
    }
}
