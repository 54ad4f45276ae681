//! What these tests share: a queue, and the analysis of a text.

use ocl_core_ext::{Device, Queue};
use ocl_core_ext_syntax::{Embedded, Input, Part, Settings, Unit, read};

pub fn queue() -> Queue {
    Queue::new(&Device::best().unwrap()).unwrap()
}

pub fn analyse(text: &str) -> Unit {
    analyse_with(text, Settings::default())
}

pub fn analyse_with(text: &str, settings: Settings) -> Unit {
    let parts = vec![Part::Text {
        name: "k.cl".into(),
        text: text.into(),
    }];
    read(
        &Input {
            parts,
            settings: Settings {
                checked: true,
                ..settings
            },
        },
        &Embedded(&[]),
    )
}
