//! Makes the stub of a function from the widths of its arguments.

/// `CL_INVALID_OPERATION`, which a function fails with if it, or the whole library, is not there.
pub const MISSING: i32 = -59;

/// The type of an argument: a pointer or a `size_t`, a 32-bit integer, or a 64-bit one.
macro_rules! argument {
    (p) => { *mut c_void };
    (i) => { u32 };
    (l) => { u64 };
}

macro_rules! forward {
    ($($result:ident { $($name:ident($($width:ident)*))* })*) => {
        $($(
            // Each module becomes an object of its own, which the linker leaves out if the program
            // defines that function itself.
            #[allow(non_snake_case)]
            mod $name {
                use core::ffi::c_void;
                use core::sync::atomic::{AtomicPtr, Ordering};

                use super::super::{forward, lookup};

                forward::forward!(@ $result $name [] $($width)*);
            }
        )*)*
    };
    // Each step makes an `x` that differs from the others.
    (@ $result:ident $name:ident [$($named:tt)*] $width:ident $($rest:ident)*) => {
        forward::forward!(@ $result $name [$($named)* x: forward::argument!($width),] $($rest)*);
    };
    (@ status $name:ident [$($named:tt)*]) => {
        forward::forward!($name($($named)*) -> i32, forward::MISSING);
    };
    (@ nothing $name:ident [$($named:tt)*]) => {
        forward::forward!($name($($named)*) -> (), ());
    };
    (@ address $name:ident [$($named:tt)*]) => {
        forward::forward!($name($($named)*) -> *mut c_void, core::ptr::null_mut());
    };
    (@ object $name:ident [$($named:tt)*]) => {
        forward::forward!($name($($named)* status: *mut i32,) -> *mut c_void, {
            // SAFETY: the caller gives a place for the status, or null.
            if let Some(status) = unsafe { status.as_mut() } {
                *status = forward::MISSING;
            }
            core::ptr::null_mut()
        });
    };
    ($name:ident($($x:ident: $type:ty,)*) -> $result:ty, $missing:expr) => {
        type Function = unsafe extern "system" fn($($type),*) -> $result;

        // On Windows, callers jump through it themselves, as they do for any import.
        #[cfg_attr(windows, unsafe(export_name = concat!("__imp_", stringify!($name))))]
        static TARGET: AtomicPtr<c_void> = AtomicPtr::new(load as *mut c_void);

        #[unsafe(no_mangle)]
        unsafe extern "system" fn $name($($x: $type),*) -> $result {
            let target = TARGET.load(Ordering::Acquire);
            // SAFETY: it is `load` or the real function, whose contract the caller keeps.
            unsafe { core::mem::transmute::<*mut c_void, Function>(target)($($x),*) }
        }

        unsafe extern "system" fn load($($x: $type),*) -> $result {
            let name = concat!(stringify!($name), "\0").as_ptr().cast();
            // SAFETY: the name ends in NUL.
            let real = unsafe { lookup::find(name, $name as *mut c_void) };
            if real.is_null() {
                return $missing;
            }
            TARGET.store(real, Ordering::Release);
            // SAFETY: the caller keeps the real function's contract.
            unsafe { $name($($x),*) }
        }
    };
}

pub(super) use {argument, forward};
