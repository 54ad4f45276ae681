//! Text put together at compile time, where `format!` does not work.

const CAPACITY: usize = 512;

/// A short text. A piece that does not fit is left out.
pub(super) struct Message {
    bytes: [u8; CAPACITY],
    len: usize,
}

impl Message {
    pub const fn new() -> Self {
        Self {
            bytes: [0; CAPACITY],
            len: 0,
        }
    }

    pub const fn text(mut self, text: &str) -> Self {
        if text.len() <= CAPACITY - self.len {
            let room = self
                .bytes
                .split_at_mut(self.len)
                .1
                .split_at_mut(text.len())
                .0;
            room.copy_from_slice(text.as_bytes());
            self.len += text.len();
        }
        self
    }

    /// The text in backticks.
    pub const fn code(self, text: &str) -> Self {
        self.text("`").text(text).text("`")
    }

    pub const fn number(self, number: usize) -> Self {
        let digit = "0123456789".split_at(number % 10).1.split_at(1).0;
        match number / 10 {
            0 => self.text(digit),
            rest => self.number(rest).text(digit),
        }
    }

    pub const fn as_str(&self) -> &str {
        match std::str::from_utf8(self.bytes.split_at(self.len).0) {
            Ok(text) => text,
            Err(_) => unreachable!(),
        }
    }
}
