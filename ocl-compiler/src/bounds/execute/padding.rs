//! Padding has no value, so a private variable that is read as another type may give none.

use super::Executor;
use super::objects::Home;
use super::places::Place;
use super::value::{Lane, ObjectId};
use crate::bounds::obligation::Claim;
use crate::bounds::parts::Part;
use crate::bounds::symbols::Dependencies;
use crate::tree::Ty;

/// How a place sees the variable that it lies in.
pub enum View {
    /// By the members and subscripts of its own type.
    Declared,
    /// Through a pointer to this type, or to an array of it.
    Pointee(Ty),
    /// As a member of a union in which some member has padding.
    Overlaid,
}

impl Executor<'_, '_> {
    /// Marks the lanes of a load that may have come from the padding of `object`.
    pub fn doubt_padding(
        &mut self,
        place: &Place,
        object: ObjectId,
        offset: Option<usize>,
        parts: &[(usize, Part)],
        lanes: &mut [Lane],
    ) {
        let Some(ty) = self.objects[object.0].ty.clone().filter(Ty::is_padded) else {
            return;
        };
        let is_cast = match self.objects[object.0].home {
            Home::Private { is_punned, .. } => is_punned,
            Home::Table(_) => self.has_packed_access,
            Home::Shared { .. } => return,
        };
        match &place.view {
            View::Declared => return,
            View::Pointee(seen) if !is_cast && seen == ty.element() => return,
            View::Pointee(_) | View::Overlaid => {}
        }
        for (lane, (start, part)) in lanes.iter_mut().zip(parts) {
            let is_padded = |offset| ty.is_padded_in(offset + start..offset + start + part.size());
            if offset.is_none_or(is_padded) {
                let obligation = self.oblige(Claim::NoPadding, place.at, Dependencies::NONE);
                lane.deps = self.both(lane.deps, obligation);
            }
        }
    }

    /// After a store through a cast, its own padding may lie over any part of a variable.
    pub fn spill_padding(&mut self, place: &Place, object: ObjectId) {
        let own = &self.objects[object.0];
        if let (
            Home::Private {
                slot,
                is_punned: true,
                ..
            },
            View::Pointee(seen),
        ) = (&own.home, &place.view)
            && place.ty.is_padded()
            && own.ty.as_ref().is_none_or(|ty| ty != seen)
        {
            let (slot, obligation) = (
                *slot,
                self.oblige(Claim::NoPadding, place.at, Dependencies::NONE),
            );
            self.blur(slot, obligation, false);
        }
    }
}
