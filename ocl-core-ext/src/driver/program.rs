//! Building programs from text and from binaries.

use std::ffi::CString;
use std::ptr;

use ocl::ffi;

use super::call::{self, call, query};
use super::error::{Error, ErrorKind, Result, check};
use super::object::{Context, Program};
use super::platform::DeviceId;
use super::process;

impl Program {
    pub(crate) fn from_text(context: &Context, text: &str) -> Result<Self> {
        // A length of 0 would tell the driver to look for a terminator.
        let text = if text.is_empty() { "\n" } else { text };
        // SAFETY: one string is given with its length, and the new program is ours.
        unsafe {
            Self::create("clCreateProgramWithSource", |status| {
                ffi::clCreateProgramWithSource(
                    context.as_ptr(),
                    1,
                    &text.as_ptr().cast(),
                    &text.len(),
                    status,
                )
            })
        }
    }

    /// # Safety
    /// The binary is whole, and this driver made it: a damaged one crashes PoCL.
    pub(crate) unsafe fn from_binary(
        context: &Context,
        device: DeviceId,
        binary: &[u8],
    ) -> Result<Self> {
        // SAFETY: one device and one binary are given, and the new program is ours.
        unsafe {
            Self::create("clCreateProgramWithBinary", |status| {
                let (len, bytes) = (binary.len(), binary.as_ptr());
                ffi::clCreateProgramWithBinary(
                    context.as_ptr(),
                    1,
                    &device.0,
                    &len,
                    &bytes,
                    ptr::null_mut(),
                    status,
                )
            })
        }
    }

    /// Builds the program. On failure, `describe` words the error from the driver's log.
    pub(crate) fn build(
        &self,
        device: DeviceId,
        options: &str,
        describe: impl FnOnce(&str) -> String,
    ) -> Result<()> {
        let options = CString::new(options)
            .map_err(|_| Error::invalid("the build options hold a NUL character"))?;
        let building = process::enter()?;
        // SAFETY: one device is given, the options end in NUL, and with no callback the call blocks.
        let status = unsafe {
            ffi::clBuildProgram(
                self.as_ptr(),
                1,
                &device.0,
                options.as_ptr(),
                None,
                ptr::null_mut(),
            )
        };
        drop(building);
        check("clBuildProgram", status).map_err(|error| {
            let log = self.log(device).unwrap_or_default();
            let message = match status {
                // A log with no diagnostic is all that some drivers give for a wrong option.
                ffi::CL_BUILD_PROGRAM_FAILURE if log.to_lowercase().contains("error") => {
                    describe(&log)
                }
                _ => describe(format!("{error}, with the options {options:?}\n{log}").trim_end()),
            };
            Error::new(ErrorKind::Build, message).with_status(status)
        })
    }

    pub(crate) fn log(&self, device: DeviceId) -> Result<String> {
        let query = query!(clGetProgramBuildInfo(
            self.as_ptr(),
            device.0,
            ffi::CL_PROGRAM_BUILD_LOG
        ));
        call::text("clGetProgramBuildInfo", query)
    }

    /// Whether it has `global` variables. A driver of OpenCL 1.2 refuses the question, and allows none.
    pub(crate) fn has_variables(&self, device: DeviceId) -> bool {
        const GLOBAL_VARIABLE_TOTAL_SIZE: u32 = 0x1185;
        let query = query!(clGetProgramBuildInfo(
            self.as_ptr(),
            device.0,
            GLOBAL_VARIABLE_TOTAL_SIZE
        ));
        call::value::<usize>("clGetProgramBuildInfo", query).is_ok_and(|bytes| bytes > 0)
    }

    /// The binary for one of the devices of the program's context.
    pub(crate) fn binary(&self, device: DeviceId) -> Result<Vec<u8>> {
        let list = |name| {
            let query = query!(clGetProgramInfo(self.as_ptr(), name));
            // PoCL compiles to answer, so the end of the process has to wait for it.
            call::list::<usize>("clGetProgramInfo", |room, place, needed| {
                process::enter().map_or(ffi::CL_INVALID_OPERATION, |_call| {
                    query(room, place, needed)
                })
            })
        };
        let sizes = list(ffi::CL_PROGRAM_BINARY_SIZES)?;
        let mut binaries: Vec<_> = sizes.into_iter().map(|size| vec![0u8; size]).collect();
        let mut places: Vec<_> = binaries.iter_mut().map(Vec::as_mut_ptr).collect();
        let (room, places) = (size_of_val(&*places), places.as_mut_ptr().cast());
        // SAFETY: there is a place for each device, with the size that the driver named.
        unsafe {
            call!(clGetProgramInfo(
                self.as_ptr(),
                ffi::CL_PROGRAM_BINARIES,
                room,
                places,
                ptr::null_mut(),
            ))
        }?;
        let mut by_device = list(ffi::CL_PROGRAM_DEVICES)?.into_iter().zip(binaries);
        by_device
            .find(|(id, binary)| *id == device.0.addr() && !binary.is_empty())
            .map(|(_, binary)| binary)
            .ok_or_else(|| Error::new(ErrorKind::Unsupported, "the driver gives no binary"))
    }
}
