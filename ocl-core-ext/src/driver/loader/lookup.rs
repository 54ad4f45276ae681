//! Finds a function of the system's OpenCL library, which stays loaded for good.

use core::ffi::{c_char, c_void};

/// The address of the function, or null. `stub` is that of our own function of this name.
///
/// # Safety
/// `name` ends in NUL.
#[cfg(target_os = "linux")]
pub unsafe fn find(name: *const c_char, stub: *mut c_void) -> *mut c_void {
    const RTLD_DEFAULT: *mut c_void = core::ptr::null_mut();
    const RTLD_NEXT: *mut c_void = core::ptr::without_provenance_mut(usize::MAX);
    const RTLD_GLOBAL: i32 = 0x100;

    // The library joins the global scope and the search goes through all of that, as if it had been
    // linked. A search in its own handle would pass by what is preloaded, such as Oclgrind.
    // SAFETY: each string ends in NUL.
    unsafe {
        if dlopen(c"libOpenCL.so.1".as_ptr(), RTLD_LAZY | RTLD_GLOBAL).is_null() {
            dlopen(c"libOpenCL.so".as_ptr(), RTLD_LAZY | RTLD_GLOBAL);
        }
        match dlsym(RTLD_DEFAULT, name) {
            // A program exports the stubs that its shared libraries call.
            found if found == stub => dlsym(RTLD_NEXT, name),
            found => found,
        }
    }
}

/// The address of the function, or null.
///
/// # Safety
/// `name` ends in NUL.
#[cfg(target_os = "android")]
pub unsafe fn find(name: *const c_char, _: *mut c_void) -> *mut c_void {
    // SAFETY: each string ends in NUL, and the handle is that of a loaded library.
    unsafe {
        match dlopen(c"libOpenCL.so".as_ptr(), RTLD_LAZY) {
            library if library.is_null() => library,
            library => dlsym(library, name),
        }
    }
}

/// The address of the function, or null.
///
/// # Safety
/// `name` ends in NUL.
#[cfg(windows)]
pub unsafe fn find(name: *const c_char, _: *mut c_void) -> *mut c_void {
    unsafe extern "system" {
        fn LoadLibraryA(file: *const c_char) -> *mut c_void;
        fn GetProcAddress(library: *mut c_void, name: *const c_char) -> *mut c_void;
    }
    // SAFETY: each string ends in NUL, and the handle is that of a loaded library.
    unsafe {
        match LoadLibraryA(c"OpenCL.dll".as_ptr()) {
            library if library.is_null() => library,
            library => GetProcAddress(library, name),
        }
    }
}

#[cfg(unix)]
const RTLD_LAZY: i32 = 1;

#[cfg(unix)]
unsafe extern "C" {
    fn dlopen(file: *const c_char, flags: i32) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
}
