//! What a user meets besides the results: errors, waiting, threads and memory.

#![forbid(unsafe_code)]

mod expressions;
mod queues;
mod refusals;

use std::fmt::Debug;

use ocl_core_ext::{Device, ErrorKind, Queue, Result, ocl};

fn queue() -> Queue {
    Queue::new(&Device::best().unwrap()).unwrap()
}

/// A queue on the same device, in a context of its own.
fn foreign_queue() -> Queue {
    let device = ocl::Device::from(&Device::best().unwrap());
    let ocl::enums::DeviceInfoResult::Platform(platform) =
        device.info(ocl::enums::DeviceInfo::Platform).unwrap()
    else {
        panic!("the device has no platform");
    };
    let context = ocl::Context::builder()
        .platform(platform.into())
        .devices(device)
        .build()
        .unwrap();
    Queue::try_from(ocl::Queue::new(&context, device, None).unwrap()).unwrap()
}

/// More than a tile of any kernel.
const LONG: usize = 70_001;

fn descending(len: usize) -> Vec<u32> {
    (0..len as u32).rev().collect()
}

#[track_caller]
fn assert_fails<T: Debug>(result: Result<T>, kind: ErrorKind, words: &[&str]) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    for word in words {
        assert!(error.to_string().contains(word), "no {word:?} in: {error}");
    }
}
