//! What compilers assume of an address that is only worked out, and not yet used.
//!
//! A kernel that may break such an assumption gets its copy, where a pointer is a base and an integer.

use super::executor::Executor;
use super::value::{Known, Lane, ObjectId};
use crate::bounds::obligation::{Claim, DemandKind};
use crate::bounds::symbols::{Dependencies, Interval, Poly};
use crate::contract::Use;
use crate::text::Token;
use crate::tree::ExprId;

/// A doubt here needs the copy, and no test in it.
const NO_ACCESS: DemandKind = DemandKind::Access(ExprId(usize::MAX));

impl Executor<'_, '_> {
    fn demand_of_address(&mut self, claim: Claim, deps: Dependencies, at: Token) {
        let obligation = self.oblige(claim, at, deps);
        let deps = self.both(deps, obligation);
        self.demand(NO_ACCESS, deps);
    }

    /// A pointer that is about to move must not have left its variable, or else a compiler concludes
    /// that it cannot come back. No compiler knows where a buffer starts or ends.
    pub fn demand_start_inside(&mut self, address: &Lane, at: Token) {
        let Known::Pointer(pointer) = &address.known else {
            return;
        };
        for target in pointer
            .targets
            .iter()
            .filter(|_| pointer.offset != Poly::ZERO)
        {
            let object = &self.objects[target.0];
            if object.ty.is_some() {
                let claim = Claim::Inside {
                    memory: object.extent.clone(),
                    offset: pointer.offset.clone(),
                    size: 0,
                    usage: Use::Read,
                };
                self.demand_of_address(claim, address.deps, at);
            }
        }
    }

    /// An unsigned index must not stand for a negative one, since a compiler takes it to move a pointer up.
    pub fn demand_no_step_back(&mut self, index: &Poly, deps: Dependencies, at: Token) {
        let range = self.symbols.range(index);
        if range.low < 0 {
            let claim = Claim::NoWrap(index.clone(), Interval::of_bits(64, false));
            self.demand_of_address(claim, deps, at);
        }
    }

    /// A kernel takes its pointers to be aligned, also where another calls it and it casts them.
    pub fn demand_aligned(&mut self, address: &Lane, align: usize, at: Token) {
        let Known::Pointer(pointer) = &address.known else {
            return;
        };
        for &target in pointer.targets.iter().filter(|&&to| to != ObjectId::NULL) {
            let claim = Claim::Aligned {
                memory: self.objects[target.0].extent.clone(),
                offset: pointer.offset.clone(),
                align,
                usage: Use::Read,
            };
            self.demand_of_address(claim, address.deps, at);
        }
    }
}
