//! Buffers, images, matrices and events, alone and as arguments.

mod buffers;
mod conversions;
mod dropped;
mod events;
mod images;
mod interoperation;
mod lifetime;
mod matrices;
mod model;
mod parts;

use crate::rig::oclgrind_log;

#[test]
fn oclgrind_finds_no_bad_access_in_random_sequences() {
    assert_eq!(oclgrind_log("memory::model::"), "");
}

#[test]
fn oclgrind_finds_no_bad_access_in_buffers() {
    assert_eq!(oclgrind_log("memory::buffers::"), "");
}

#[test]
fn oclgrind_finds_no_bad_access_in_parts() {
    assert_eq!(oclgrind_log("memory::parts::"), "");
}

#[test]
fn oclgrind_finds_no_bad_access_in_images() {
    assert_eq!(oclgrind_log("memory::images::"), "");
}

#[test]
fn oclgrind_finds_no_bad_access_in_matrices() {
    assert_eq!(oclgrind_log("memory::matrices::"), "");
}
