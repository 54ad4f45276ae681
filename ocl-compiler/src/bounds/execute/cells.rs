//! The contents of a private variable, as runs of bytes that each hold one part of a value.

use std::ops::Range;

use super::value::Lane;
use crate::bounds::parts::Part;

/// A run of bytes.
#[derive(Clone)]
pub struct Cell {
    pub offset: usize,
    pub part: Part,
    pub lane: Lane,
    /// Tells one store from another, also where nothing is known of either value.
    pub stamp: usize,
}

impl Cell {
    pub fn bytes(&self) -> Range<usize> {
        self.offset..self.offset + self.part.size()
    }

    /// Some of its bytes, of whose value nothing is known.
    fn piece(&self, bytes: Range<usize>) -> Self {
        let lane = Lane::unknown(self.lane.deps);
        Self {
            offset: bytes.start,
            part: Part::Bytes(bytes.len()),
            lane,
            stamp: self.stamp,
        }
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.stamp == other.stamp && self.offset == other.offset && self.part == other.part
    }
}

/// Cells in order, with no gap between them.
#[derive(Clone)]
pub struct Cells(pub Vec<Cell>);

impl Cells {
    fn span(&self, bytes: &Range<usize>) -> Range<usize> {
        if self.0.len() == 1 && bytes.start < self.0[0].part.size() {
            return 0..1;
        }
        let first = self
            .0
            .partition_point(|cell| cell.offset + cell.part.size() <= bytes.start);
        let mut end = first;
        while end < self.0.len() && self.0[end].offset < bytes.end {
            end += 1;
        }
        first..end
    }

    /// The cells that share a byte with `bytes`.
    pub fn within(&self, bytes: Range<usize>) -> &[Cell] {
        &self.0[self.span(&bytes)]
    }

    pub fn put(&mut self, cell: Cell) {
        let bytes = cell.bytes();
        let span = self.span(&bytes);
        match &mut self.0[span.clone()] {
            [] => {}
            [old] if old.bytes() == bytes => *old = cell,
            old => {
                let (first, last) = (&old[0], &old[old.len() - 1]);
                let before =
                    (first.offset < bytes.start).then(|| first.piece(first.offset..bytes.start));
                let after =
                    (last.bytes().end > bytes.end).then(|| last.piece(bytes.end..last.bytes().end));
                self.0
                    .splice(span, [before, Some(cell), after].into_iter().flatten());
            }
        }
    }

    /// Pairs of cells that cover the same bytes, with each side cut where the other has a border.
    pub fn beside(&self, other: &Self) -> Vec<(Cell, Cell)> {
        let (mut pairs, mut i, mut j, mut start) = (Vec::new(), 0, 0, 0);
        while let (Some(a), Some(b)) = (self.0.get(i), other.0.get(j)) {
            let end = a.bytes().end.min(b.bytes().end);
            if a.offset == b.offset && a.part == b.part {
                pairs.push((a.clone(), b.clone()));
            } else {
                pairs.push((a.piece(start..end), b.piece(start..end)));
            }
            i += usize::from(a.bytes().end == end);
            j += usize::from(b.bytes().end == end);
            start = end;
        }
        pairs
    }
}
