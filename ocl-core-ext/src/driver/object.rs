//! Counted references to the driver's objects, and the two shapes that its queries take.

use std::ffi::c_void;
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bytemuck::Pod;
use ocl::ffi;

use super::error::{Error, ErrorKind, Result, check};
use super::silence::{self, Home};

macro_rules! objects {
    ($($name:ident $(counted in $count:ident)?: $retain:ident, $release:ident $(, $home:expr)?;)*) => {$(
        #[doc = concat!("One reference to an object that `", stringify!($release), "` releases.")]
        #[derive(Debug, PartialEq, Eq)]
        pub struct $name(NonNull<c_void>);

        // SAFETY: every OpenCL call is thread-safe but for setting a kernel's arguments, and the
        // functions that do that are `unsafe` and ask for a lock.
        unsafe impl Send for $name {}
        // SAFETY: as for `Send`.
        unsafe impl Sync for $name {}

        impl $name {
            /// Takes the object that a `clCreate…` call returns, given the place for its status.
            ///
            /// # Safety
            /// Where `make` succeeds, it returns a reference of this type that nothing else releases.
            pub(super) unsafe fn create(
                call: &str,
                make: impl FnOnce(&mut i32) -> *mut c_void,
            ) -> Result<Self> {
                let mut status = ffi::CL_SUCCESS;
                let raw = make(&mut status);
                check(call, status)?;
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
                // SAFETY: `self` keeps the object alive.
                unsafe { ffi::$retain(self.as_ptr()) };
                Self(self.0)
            }
        }

        impl Drop for $name {
            fn drop(&mut self) {
                $($count.fetch_add(1, Relaxed);)?
                let address = self.as_ptr().expose_provenance();
                let release = move || {
                    // SAFETY: this reference is ours, and is not used again.
                    unsafe { ffi::$release(ptr::with_exposed_provenance_mut(address)) };
                };
                $(
                    let home: fn(*mut c_void) -> Result<usize> = $home;
                    if silence::is_possible() && let Ok(context) = home(self.as_ptr()) {
                        return Home(context).release(release);
                    }
                )?
                release();
            }
        }
    )*};
}

/// Finds the context of an object whose release may wait for the device.
macro_rules! home {
    ($function:ident, $name:ident) => {
        |raw| value(stringify!($function), query!($function(raw, ffi::$name)))
    };
}

objects! {
    Context: clRetainContext, clReleaseContext, |raw| Ok(raw.expose_provenance());
    Mem counted in MEM_RELEASES: clRetainMemObject, clReleaseMemObject, home!(clGetMemObjectInfo, CL_MEM_CONTEXT);
    Sampler: clRetainSampler, clReleaseSampler, home!(clGetSamplerInfo, CL_SAMPLER_CONTEXT);
    Program: clRetainProgram, clReleaseProgram, home!(clGetProgramInfo, CL_PROGRAM_CONTEXT);
    Kernel: clRetainKernel, clReleaseKernel, home!(clGetKernelInfo, CL_KERNEL_CONTEXT);
    Event: clRetainEvent, clReleaseEvent;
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

/// A `clGet…Info` call with its object and name filled in: it takes the room in bytes, the place,
/// and the place for the size needed.
pub(super) trait Query: Fn(usize, *mut c_void, *mut usize) -> i32 {}

impl<F: Fn(usize, *mut c_void, *mut usize) -> i32> Query for F {}

/// An answer of a fixed size.
pub(super) fn value<T: Pod>(call: &str, query: impl Query) -> Result<T> {
    let mut value = T::zeroed();
    let place = ptr::from_mut(&mut value).cast();
    check(call, query(size_of::<T>(), place, ptr::null_mut()))?;
    Ok(value)
}

/// An answer of any length.
pub(super) fn list<T: Pod>(call: &str, query: impl Query) -> Result<Vec<T>> {
    let mut bytes = 0;
    check(call, query(0, ptr::null_mut(), &mut bytes))?;
    let mut items = vec![T::zeroed(); bytes.div_ceil(size_of::<T>())];
    if bytes > 0 {
        let place = items.as_mut_ptr().cast();
        check(call, query(bytes, place, ptr::null_mut()))?;
    }
    Ok(items)
}

/// An answer in words.
pub(super) fn text(call: &str, query: impl Query) -> Result<String> {
    let bytes = list::<u8>(call, query)?;
    let text = String::from_utf8_lossy(&bytes);
    Ok(text.trim_end_matches('\0').trim().to_owned())
}

/// Makes a [`Query`] of a `clGet…Info` function and its leading arguments, which are live objects.
macro_rules! query {
    ($function:ident($($argument:expr),*)) => {
        // SAFETY: the objects are alive, and `value` and `list` give a place with the room they state.
        |room, place, needed| unsafe { ocl::ffi::$function($($argument,)* room, place, needed) }
    };
}
pub(super) use query;
