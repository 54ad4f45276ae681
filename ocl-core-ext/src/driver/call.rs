//! The shapes that calls to the driver take: commands, queries and callbacks.

use std::ffi::c_void;
use std::ptr;

use bytemuck::Pod;

use super::error::{Result, check};
use super::process;

/// Calls a function that returns a status, as a call that the end of the process waits for.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        let call = $crate::driver::process::enter()?;
        let status = ocl::ffi::$function($($argument),*);
        drop(call);
        $crate::driver::error::check(stringify!($function), status)
    }};
}

/// Calls a `clEnqueue…` function that waits for no event. `$event` is an `EventOutput`.
macro_rules! enqueue {
    ($function:ident($queue:expr, $($argument:expr),*; $event:expr)) => {{
        let event = $event.place();
        $crate::driver::call::call!($function($queue.as_ptr(), $($argument,)* 0, std::ptr::null(), event))
    }};
}

/// Makes a [`Query`] of a `clGet…Info` function and its leading arguments, which are live objects.
macro_rules! query {
    ($function:ident($($argument:expr),*)) => {
        // SAFETY: the objects are alive, and `value` and `list` give a place with the room they state.
        |room, place, needed| unsafe { ocl::ffi::$function($($argument,)* room, place, needed) }
    };
}

pub(super) use {call, enqueue, query};

/// A `clGet…Info` call with its object and name filled in: it takes the room in bytes, the place,
/// and the place for the size needed.
pub(super) trait Query: Fn(usize, *mut c_void, *mut usize) -> i32 {}

impl<F: Fn(usize, *mut c_void, *mut usize) -> i32> Query for F {}

/// An answer of a fixed size.
pub(super) fn value<T: Pod>(call: &str, query: impl Query) -> Result<T> {
    process::admit()?;
    let mut value = T::zeroed();
    let place = ptr::from_mut(&mut value).cast();
    check(call, query(size_of::<T>(), place, ptr::null_mut()))?;
    Ok(value)
}

/// An answer of any length.
pub(super) fn list<T: Pod>(call: &str, query: impl Query) -> Result<Vec<T>> {
    process::admit()?;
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

/// What the driver calls when a command ends, with the event, its status and the caller's pointer.
pub(super) type EventCallback = extern "system" fn(*mut c_void, i32, *mut c_void);
/// What the driver calls when it destroys a memory object, with that and the caller's pointer.
pub(super) type MemCallback = extern "system" fn(*mut c_void, *mut c_void);

// `ocl` declares callbacks as `extern "C"`, which is not what drivers call on 32-bit Windows.
type DeclaredEventCallback = extern "C" fn(*mut c_void, i32, *mut c_void);
type DeclaredMemCallback = extern "C" fn(*mut c_void, *mut c_void);

/// # Safety
/// The event is alive, and `callback` may be called once with `data`, on any thread.
pub(super) unsafe fn on_event_end(
    event: *mut c_void,
    callback: EventCallback,
    data: *mut c_void,
) -> Result<()> {
    // SAFETY: the caller's promise, and only the driver calls through the pointer.
    unsafe {
        let callback = std::mem::transmute::<EventCallback, DeclaredEventCallback>(callback);
        call!(clSetEventCallback(
            event,
            ocl::ffi::CL_COMPLETE,
            Some(callback),
            data
        ))
    }
}

/// # Safety
/// As for [`on_event_end`], with a memory object.
pub(super) unsafe fn on_mem_destroyed(
    mem: *mut c_void,
    callback: MemCallback,
    data: *mut c_void,
) -> Result<()> {
    // SAFETY: the caller's promise, and only the driver calls through the pointer.
    unsafe {
        let callback = std::mem::transmute::<MemCallback, DeclaredMemCallback>(callback);
        call!(clSetMemObjectDestructorCallback(mem, Some(callback), data))
    }
}
