//! The forwarder's type, with destinations that change between batches.

use ocl_core_ext::{Device, Queue};

use super::scene::Scene;
use super::traffic::{ETHERNET, Format};
use crate::capture::Capture;
use crate::error::{Error, Result};
use crate::forwarder::Forwarder;
use crate::route::Route;

fn open(scene: &Scene) -> Result<(Capture, Forwarder)> {
    let capture = Capture::open(&scene.path("in.pcap"))?;
    let forwarder = Forwarder::new(&Queue::new(&Device::best()?)?, &capture)?;
    Ok((capture, forwarder))
}

#[test]
fn a_destination_gets_the_batches_between_its_adding_and_its_removal() -> Result<()> {
    let scene = Scene::new(&Format::of(ETHERNET).capture(1, 500));
    let (mut capture, mut forwarder) = open(&scene)?;
    let batch = capture.next_batch()?.unwrap();
    let route = |name| Route::new(scene.path(name), Some(name));

    forwarder.add(&[route("udp")])?;
    forwarder.forward(batch)?;
    forwarder.add(&[route("tcp")])?;
    forwarder.forward(batch)?;
    forwarder.remove(&scene.path("udp"))?;
    forwarder.forward(batch)?;
    forwarder.forward(batch)?;
    let shown = forwarder.to_string();
    assert!(
        shown.ends_with("tcp  if tcp") && !shown.contains("if udp"),
        "{shown}"
    );
    forwarder.reset()?;

    for (name, times) in [("udp", 2), ("tcp", 3)] {
        let once = scene.tcpdump("in.pcap", name);
        assert!(scene.tcpdump(name, "")[24..] == once[24..].repeat(times));
    }
    let totals = forwarder.statistics();
    assert_eq!(
        (totals.launches, totals.timed, totals.work_items),
        (4, 4, 2000)
    );
    assert!(totals.least_time * 4 <= totals.total_time);
    assert!(totals.total_time <= totals.greatest_time * 4);
    Ok(())
}

#[test]
fn already_set_not_set_and_none_set_are_told_apart() -> Result<()> {
    let scene = Scene::new(&Format::of(ETHERNET).capture(2, 10));
    let (mut capture, mut forwarder) = open(&scene)?;
    let batch = capture.next_batch()?.unwrap();
    let all = [Route::new(scene.path("all"), None)];

    assert!(matches!(forwarder.forward(batch), Err(Error::NoneSet)));
    assert!(matches!(forwarder.reset(), Err(Error::NoneSet)));
    assert!(forwarder.to_string().ends_with("no destination is set"));
    forwarder.add(&all)?;
    assert!(matches!(forwarder.add(&all), Err(Error::AlreadySet { .. })));
    assert!(matches!(
        forwarder.remove(&scene.path("other")),
        Err(Error::NotSet(_))
    ));
    forwarder.remove(&all[0].path)?;
    assert!(matches!(
        forwarder.remove(&all[0].path),
        Err(Error::NotSet(_))
    ));
    assert!(matches!(forwarder.forward(batch), Err(Error::NoneSet)));
    assert_eq!(scene.read("all"), Format::of(ETHERNET).header());
    Ok(())
}

#[test]
fn a_failed_add_leaves_the_forwarder_and_its_files_as_they_were() -> Result<()> {
    let scene = Scene::new(&Format::of(ETHERNET).capture(3, 100));
    let (mut capture, mut forwarder) = open(&scene)?;
    let batch = capture.next_batch()?.unwrap();
    let route = |name, condition| Route::new(scene.path(name), condition);
    forwarder.add(&[route("all", None)])?;
    forwarder.forward(batch)?;

    let before = forwarder.to_string();
    for bad in [
        route("b", Some("upd")),
        route("all", None),
        route("no/b", None),
    ] {
        assert!(forwarder.add(&[route("good", None), bad]).is_err());
        assert_eq!(forwarder.to_string(), before);
        assert_eq!(scene.names(), ["all", "in.pcap"]);
    }
    forwarder.forward(batch)?;
    assert!(scene.read("all")[24..] == scene.read("in.pcap")[24..].repeat(2));
    Ok(())
}
