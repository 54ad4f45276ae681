//! Finding devices, asking about them, and making contexts.

use std::ffi::c_void;
use std::ptr;
use std::sync::Mutex;

use bytemuck::Pod;
use ocl::ffi;

use super::call::{self, query};
use super::error::{Error, ErrorKind, Result, check};
use super::lock::lock;
use super::object::Context;
use super::process;
use super::quirks::{self, Names, Quirk, Quirks};

/// What the loader answers when it finds no driver.
const PLATFORM_NOT_FOUND: i32 = -1001;
/// What our stand-in for the loader answers when it finds no loader.
const LIBRARY_NOT_FOUND: i32 = ffi::CL_INVALID_OPERATION;

const INSTALL: &str = match cfg!(target_os = "linux") {
    true => {
        "install your GPU vendor's driver, or PoCL to run on the CPU \
             (Debian and Ubuntu: `apt install pocl-opencl-icd ocl-icd-libopencl1`)"
    }
    false => "install your GPU vendor's driver, or PoCL or Intel's runtime to run on the CPU",
};

/// A device. The driver keeps a root device for good, and a queue keeps its sub-device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DeviceId(pub(super) *mut c_void);

// SAFETY: a device is only ever queried, which any thread may do.
unsafe impl Send for DeviceId {}
// SAFETY: as for `Send`.
unsafe impl Sync for DeviceId {}

/// Every device of every platform.
///
/// This uses the raw calls because `ocl` sleeps for ten seconds and then panics where no driver is installed.
pub fn devices() -> Result<Vec<DeviceId>> {
    process::watch_forks();
    // PoCL has no device for a thread that asks while another's first call is under way.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = lock(&TURN);
    // SAFETY: `handles` gives a place for as many handles as it states.
    let platforms = handles("clGetPlatformIDs", |room, place, count| unsafe {
        ffi::clGetPlatformIDs(room, place, count)
    });
    let platforms = platforms.map_err(|error| match error.status() {
        Some(LIBRARY_NOT_FOUND) => no_device("the OpenCL library is not installed", INSTALL),
        _ => error,
    })?;
    let mut devices = Vec::new();
    for &platform in &platforms {
        // SAFETY: as above, and the platform is one that the loader just listed.
        let found = handles("clGetDeviceIDs", |room, place, count| unsafe {
            ffi::clGetDeviceIDs(platform, ffi::CL_DEVICE_TYPE_ALL, room, place, count)
        });
        // A driver whose hardware is gone must not hide the devices of the others.
        devices.extend(found.into_iter().flatten().map(DeviceId));
    }
    if platforms.is_empty() {
        return Err(no_device("no OpenCL driver is installed", INSTALL));
    }
    if devices.is_empty() {
        let name = |&platform| platform_text(platform, ffi::CL_PLATFORM_NAME).ok();
        let cure = |name: String| quirks::cure_for_no_device(&name);
        let cure = platforms.iter().filter_map(name).find_map(cure);
        return Err(no_device(
            "no OpenCL driver has a device",
            cure.unwrap_or(INSTALL),
        ));
    }
    let mut quirks = devices.iter().flat_map(|device| device.quirks());
    if quirks.any(|quirks| quirks.has(Quirk::JoinsThreadsAtExit)) {
        process::skip_exit_handlers_in_children();
    }
    Ok(devices)
}

fn no_device(cause: &str, cure: &str) -> Error {
    Error::new(ErrorKind::NoDevice, format_args!("{cause}; {cure}"))
}

fn platform_text(platform: *mut c_void, name: u32) -> Result<String> {
    call::text(
        "clGetPlatformInfo",
        query!(clGetPlatformInfo(platform, name)),
    )
}

fn handles(
    call: &str,
    list: impl Fn(u32, *mut *mut c_void, *mut u32) -> i32,
) -> Result<Vec<*mut c_void>> {
    let (mut count, _call) = (0, process::enter()?);
    match list(0, ptr::null_mut(), &mut count) {
        PLATFORM_NOT_FOUND => return Ok(Vec::new()),
        status => check(call, status)?,
    }
    let mut found = vec![ptr::null_mut(); count as usize];
    if count > 0 {
        check(call, list(count, found.as_mut_ptr(), ptr::null_mut()))?;
    }
    Ok(found)
}

impl DeviceId {
    pub(super) fn value<T: Pod>(self, name: u32) -> Result<T> {
        call::value("clGetDeviceInfo", query!(clGetDeviceInfo(self.0, name)))
    }

    pub(super) fn list<T: Pod>(self, name: u32) -> Result<Vec<T>> {
        call::list("clGetDeviceInfo", query!(clGetDeviceInfo(self.0, name)))
    }

    pub(super) fn text(self, name: u32) -> Result<String> {
        call::text("clGetDeviceInfo", query!(clGetDeviceInfo(self.0, name)))
    }

    pub(super) fn platform_text(self, name: u32) -> Result<String> {
        let platform = ptr::with_exposed_provenance_mut(self.value(ffi::CL_DEVICE_PLATFORM)?);
        platform_text(platform, name)
    }

    pub(super) fn quirks(self) -> Result<Quirks> {
        Ok(Quirks::of(&Names {
            platform: &self.platform_text(ffi::CL_PLATFORM_NAME)?,
            device: &self.text(ffi::CL_DEVICE_NAME)?,
            device_version: &self.text(ffi::CL_DEVICE_VERSION)?,
            driver_version: &self.text(ffi::CL_DRIVER_VERSION)?,
            is_cpu: self.value::<u64>(ffi::CL_DEVICE_TYPE)? & ffi::CL_DEVICE_TYPE_CPU != 0,
        }))
    }

    pub(crate) fn to_ocl(self) -> ocl::Device {
        // SAFETY: the pointer is a device's.
        unsafe { ocl::core::DeviceId::from_raw(self.0) }.into()
    }

    pub(crate) fn create_context(self) -> Result<Context> {
        let platform: isize = self.value(ffi::CL_DEVICE_PLATFORM)?;
        let properties = [ffi::CL_CONTEXT_PLATFORM as isize, platform, 0];
        // SAFETY: the properties end in 0, one device is given, and the new context is ours.
        unsafe {
            Context::create("clCreateContext", |status| {
                ffi::clCreateContext(
                    properties.as_ptr(),
                    1,
                    &self.0,
                    None,
                    ptr::null_mut(),
                    status,
                )
            })
        }
    }
}
