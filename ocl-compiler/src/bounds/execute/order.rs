//! Refuses expressions whose result depends on an order of evaluation that C leaves open.

use std::ops::Range;

use super::executor::{Executor, Outcome};
use super::storage::Touch;
use super::value::ObjectId;
use crate::text::{Problem, Token};

impl Executor<'_, '_> {
    pub fn touch(&mut self, object: ObjectId, bytes: Range<usize>, is_write: bool) {
        self.touches.push(Touch {
            object,
            bytes,
            is_write,
            in_call: false,
        });
        if is_write {
            self.written_up_to = self.touches.len();
        }
    }

    /// Forgets the uses that a finished call made of its own variables, the first of which is `own`.
    pub fn leave_call(&mut self, start: usize, own: ObjectId) {
        let made = self.touches.split_off(start);
        self.written_up_to = self.written_up_to.min(start);
        for touch in made.into_iter().filter(|touch| touch.object < own) {
            if touch.is_write {
                self.written_up_to = self.touches.len() + 1;
            }
            self.touches.push(Touch {
                in_call: true,
                ..touch
            });
        }
    }

    /// Whether one of the uses from `start` on wrote the object.
    pub fn was_written(&self, object: ObjectId, start: usize) -> bool {
        self.written_up_to > start
            && self.touches[start..]
                .iter()
                .any(|touch| touch.is_write && touch.object == object)
    }

    /// Checks the uses since `middle` against those from `start` to there.
    pub fn keep_apart(&mut self, start: usize, middle: usize, at: Token) -> Outcome<()> {
        self.find_clash(start, middle, at, |earlier, later| {
            earlier.is_write || later.is_write
        })
    }

    /// Checks an assignment's own store, made since `middle`, against those of its operands.
    pub fn keep_store_apart(&mut self, start: usize, middle: usize, at: Token) -> Outcome<()> {
        self.find_clash(start, middle, at, |earlier, later| {
            earlier.is_write && !earlier.in_call && later.is_write
        })
    }

    fn find_clash(
        &mut self,
        start: usize,
        middle: usize,
        at: Token,
        clash: fn(&Touch, &Touch) -> bool,
    ) -> Outcome<()> {
        if self.written_up_to <= start {
            return Ok(());
        }
        self.work(at, (middle - start) * (self.touches.len() - middle) / 64)?;
        for later in &self.touches[middle..] {
            for earlier in &self.touches[start..middle] {
                let overlap =
                    earlier.bytes.start < later.bytes.end && later.bytes.start < earlier.bytes.end;
                if earlier.object == later.object && overlap && clash(earlier, later) {
                    let name = &self.objects[later.object.0].extent.name;
                    let message =
                        format!("`{name}` is changed and used here in an order that C leaves open");
                    return Err(
                        Problem::at(&at, message).note("change it in a statement of its own")
                    );
                }
            }
        }
        Ok(())
    }
}
