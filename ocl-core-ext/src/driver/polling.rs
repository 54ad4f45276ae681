//! Finds the end of commands by asking, for a driver whose callbacks cannot be used.

use std::sync::OnceLock;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use super::error::{Error, ErrorKind, Result};
use super::object::Event;

/// The pause between two rounds starts at the first for a new command, and doubles up to the second.
const PAUSES: [Duration; 2] = [Duration::from_micros(20), Duration::from_millis(1)];

/// A command that someone waits for.
pub(super) trait Polled: Send {
    fn event(&self) -> &Event;

    /// Is called once the command has ended or failed. It must not wait.
    fn on_end(self: Box<Self>);
}

/// Has a thread of the library ask for the status of a command, which was flushed, until it ends.
pub(super) fn poll(command: Box<dyn Polled>) -> Result<()> {
    static POLLER: OnceLock<Sender<Box<dyn Polled>>> = OnceLock::new();
    let failed = |cause: &dyn std::fmt::Display| {
        let message = format_args!("cannot start the thread that polls events: {cause}");
        Error::new(ErrorKind::OutOfMemory, message)
    };
    let poller = match POLLER.get() {
        Some(poller) => poller,
        None => {
            let (sender, receiver) = mpsc::channel();
            let builder = thread::Builder::new().name("ocl-poller".into());
            builder
                .spawn(move || serve(&receiver))
                .map_err(|error| failed(&error))?;
            // The thread of one that loses this race ends with its channel.
            POLLER.get_or_init(|| sender)
        }
    };
    poller.send(command).map_err(|error| failed(&error))
}

fn serve(new: &Receiver<Box<dyn Polled>>) {
    while let Ok(first) = new.recv() {
        let (mut pending, mut pause) = (vec![first], PAUSES[0]);
        while !pending.is_empty() {
            pause = match new.recv_timeout(pause) {
                Ok(command) => {
                    pending.push(command);
                    pending.extend(new.try_iter());
                    PAUSES[0]
                }
                Err(_) => PAUSES[1].min(pause * 2),
            };
            pending
                .extract_if(.., |each| !matches!(each.event().is_complete(), Ok(false)))
                .for_each(Polled::on_end);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Numbered(Event, usize, Sender<usize>);

    impl Polled for Numbered {
        fn event(&self) -> &Event {
            &self.0
        }

        fn on_end(self: Box<Self>) {
            self.2.send(self.1).unwrap();
        }
    }

    #[test]
    fn each_command_is_reported_when_it_ends_and_not_before() {
        // `ocl` would race the other tests through the driver's first call.
        crate::driver::devices().unwrap();
        let context = ocl::Context::builder().build().unwrap();
        let events = [(); 3].map(|()| ocl::Event::user(&context).unwrap());
        let (sender, ended) = mpsc::channel();
        for (number, event) in events.iter().enumerate() {
            // SAFETY: the clone's reference is given up here.
            let raw = unsafe { Event::from_raw("a test", event.clone().into_raw()) };
            poll(Box::new(Numbered(raw.unwrap(), number, sender.clone()))).unwrap();
        }
        for number in [1, 2, 0] {
            assert!(ended.recv_timeout(Duration::from_millis(20)).is_err());
            events[number].set_complete().unwrap();
            assert_eq!(ended.recv_timeout(Duration::from_secs(60)), Ok(number));
        }
    }
}
