//! Finding devices, asking about them, and making contexts.

use std::ffi::c_void;
use std::ptr;

use bytemuck::Pod;
use ocl::ffi;

use super::error::{Error, ErrorKind, Result, check};
use super::object::{self, Context, query};
use super::silence;

/// What the loader answers when it finds no driver.
const PLATFORM_NOT_FOUND: i32 = -1001;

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
    // SAFETY: `handles` gives a place for as many handles as it states.
    let platforms = handles("clGetPlatformIDs", |room, place, count| unsafe {
        ffi::clGetPlatformIDs(room, place, count)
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
    if devices.is_empty() {
        let missing = if platforms.is_empty() {
            "driver is installed"
        } else {
            "driver has a device"
        };
        return Err(Error::new(
            ErrorKind::NoDevice,
            format_args!(
                "no OpenCL {missing}; install your GPU vendor's driver, or PoCL to run on the CPU \
                 (Debian and Ubuntu: `apt install pocl-opencl-icd`)"
            ),
        ));
    }
    devices.iter().copied().for_each(silence::consider);
    Ok(devices)
}

fn handles(
    call: &str,
    list: impl Fn(u32, *mut *mut c_void, *mut u32) -> i32,
) -> Result<Vec<*mut c_void>> {
    let mut count = 0;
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
        object::value("clGetDeviceInfo", query!(clGetDeviceInfo(self.0, name)))
    }

    pub(super) fn list<T: Pod>(self, name: u32) -> Result<Vec<T>> {
        object::list("clGetDeviceInfo", query!(clGetDeviceInfo(self.0, name)))
    }

    pub(super) fn text(self, name: u32) -> Result<String> {
        object::text("clGetDeviceInfo", query!(clGetDeviceInfo(self.0, name)))
    }

    pub(super) fn platform_text(self, name: u32) -> Result<String> {
        let platform = ptr::with_exposed_provenance_mut(self.value(ffi::CL_DEVICE_PLATFORM)?);
        object::text(
            "clGetPlatformInfo",
            query!(clGetPlatformInfo(platform, name)),
        )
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
