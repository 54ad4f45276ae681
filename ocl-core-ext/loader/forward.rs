//! Makes the stub of a function from the widths of its arguments.

/// `CL_INVALID_OPERATION`, which a function fails with if it, or the whole library, is not there.
pub const MISSING: i32 = -59;

/// The type of an argument: a pointer or a `size_t`, a 32-bit integer, or a 64-bit one.
macro_rules! argument {
    (p) => { *mut core::ffi::c_void };
    (i) => { u32 };
    (l) => { u64 };
}

macro_rules! forward {
    ($($result:ident { $($name:ident($($width:ident)*))* })*) => {
        $($($crate::forward::forward!(@ $result $name [] $($width)*);)*)*
    };
    // Each step makes an `x` that differs from the others.
    (@ $result:ident $name:ident [$($named:tt)*] $width:ident $($rest:ident)*) => {
        $crate::forward::forward!(
            @ $result $name [$($named)* x: $crate::forward::argument!($width),] $($rest)*
        );
    };
    (@ status $name:ident [$($named:tt)*]) => {
        $crate::forward::forward!($name($($named)*) -> i32, $crate::forward::MISSING);
    };
    (@ nothing $name:ident [$($named:tt)*]) => {
        $crate::forward::forward!($name($($named)*) -> (), ());
    };
    (@ address $name:ident [$($named:tt)*]) => {
        $crate::forward::forward!($name($($named)*) -> *mut c_void, core::ptr::null_mut());
    };
    (@ object $name:ident [$($named:tt)*]) => {
        $crate::forward::forward!($name($($named)* status: *mut i32,) -> *mut c_void, {
            // SAFETY: the caller gives a place for the status, or null.
            if let Some(status) = unsafe { status.as_mut() } {
                *status = $crate::forward::MISSING;
            }
            core::ptr::null_mut()
        });
    };
    ($name:ident($($x:ident: $type:ty,)*) -> $result:ty, $missing:expr) => {
        const _: () = {
            use core::ffi::c_void;
            use core::sync::atomic::{AtomicPtr, Ordering};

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
                let real = unsafe { $crate::lookup::find(name, $name as *mut c_void) };
                if real.is_null() {
                    return $missing;
                }
                TARGET.store(real, Ordering::Release);
                // SAFETY: the caller keeps the real function's contract.
                unsafe { $name($($x),*) }
            }
        };
    };
}

pub(crate) use {argument, forward};
