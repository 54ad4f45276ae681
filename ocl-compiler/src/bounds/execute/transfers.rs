//! The built-in functions that take a pointer.

use std::rc::Rc;

use super::executor::{Executor, Outcome};
use super::operators::mismatch;
use super::places::Place;
use super::value::Value;
use crate::Scalar;
use crate::bounds::symbols::Dependencies;
use crate::text::Token;
use crate::tree::{Builtin, ExprId, Transfer, Ty, Type};

impl Executor<'_, '_> {
    /// A pointer must have exactly the type that the other arguments call for: compilers accept
    /// others with a warning, and then use as many bytes as the form that they chose.
    pub fn through_pointer(
        &mut self,
        call: ExprId,
        builtin: Builtin,
        mut args: Vec<Value>,
        at: Token,
    ) -> Outcome<Value> {
        let position = if matches!(builtin, Builtin::Atomic) {
            0
        } else {
            args.len().wrapping_sub(1)
        };
        let Some(Value {
            ty: Ty::Pointer(pointee),
            ..
        }) = args.get(position)
        else {
            return Err(mismatch(at));
        };
        let Ty::Number(scalar, lanes) = pointee.ty else {
            return Err(mismatch(at));
        };
        let pointer = args.remove(position);
        let types: Option<Vec<_>> = args.iter().map(|arg| arg.ty.as_number()).collect();
        let pointee = Ty::Number(scalar, lanes);
        let target =
            Place::behind(&pointer.lanes[0], pointee.clone(), pointee.align(), at).used_by(call);
        let deps = self.deps_of(&args);
        let types = types.ok_or(mismatch(at))?;
        let is_wide = self.definitions.program.text(&at).starts_with("atom_");
        let has_long = types
            .iter()
            .any(|ty| matches!(ty.0, Scalar::Long | Scalar::Ulong));
        match (builtin, &types[..]) {
            // A `long` beside the pointer may pick a 64-bit form, where there is one.
            (Builtin::Atomic, _) if has_long && scalar.size() < 8 && (is_wide || scalar.is_float()) => Err(mismatch(at)),
            (Builtin::Atomic, _) if lanes == 1 && (scalar.size() == 4 || (is_wide && scalar.size() == 8)) => {
                // What an atomic operation stores is never undefined, whatever it does with overflow.
                let deps = self.both(deps, Dependencies::DATA);
                let (old, new) = (self.load(&target)?, self.any_value(pointee, deps));
                self.store(&target, &new)?;
                Ok(old)
            }
            (Builtin::MathWithOutput { of_ints }, &[(float, count), ..])
                // What seems a `half` may be the `float` that a function without such a form gives.
                if matches!(float, Scalar::Float | Scalar::Double)
                    && types.iter().all(|ty| ty.1 <= count)
                    && (scalar, lanes) == (if of_ints { Scalar::Int } else { float }, count) =>
            {
                let output = self.any_value(pointee, deps);
                self.store(&target, &output)?;
                Ok(self.any_value(Ty::Number(float, count), deps))
            }
            (Builtin::Load(transfer), [_])
                if lanes == 1 && (scalar == Scalar::Half || !transfer.of_halves) =>
            {
                let run = self.run_of(transfer, &pointer, args.remove(0), scalar, at)?.used_by(call);
                let mut lanes = self.load_whole(&run)?.lanes;
                lanes.truncate(transfer.lanes as usize);
                // It may read what was stored as another type, where each item may find other bytes.
                if self.is_private(&run) {
                    for lane in &mut lanes {
                        lane.deps = self.both(lane.deps, Dependencies::ITEM);
                    }
                }
                Ok(Value {
                    ty: Ty::Number(
                        if transfer.of_halves {
                            Scalar::Float
                        } else {
                            scalar
                        },
                        transfer.lanes,
                    ),
                    lanes,
                })
            }
            (Builtin::Store(transfer), &[(given, _), _])
                if lanes == 1
                    && scalar
                        == if transfer.of_halves {
                            Scalar::Half
                        } else {
                            given
                        } =>
            {
                let run = self.run_of(transfer, &pointer, args.remove(1), scalar, at)?.used_by(call);
                let value = match transfer.of_halves {
                    true => self.any_value(run.ty.clone(), deps),
                    false => {
                        self.convert(args.remove(0), &Ty::Number(scalar, transfer.lanes), at)?
                    }
                };
                self.store(&run, &value)?;
                Ok(Value::void())
            }
            _ => Err(mismatch(at)),
        }
    }

    /// The elements that a `vload` or a `vstore` moves.
    fn run_of(
        &mut self,
        transfer: Transfer,
        pointer: &Value,
        offset: Value,
        scalar: Scalar,
        at: Token,
    ) -> Outcome<Place> {
        let count = if transfer.aligned {
            transfer.lanes.next_power_of_two()
        } else {
            transfer.lanes
        } as usize;
        let offset = self.convert(offset, &Ty::SIZE, at)?;
        let (offset, deps) = self.displacement(offset, at)?;
        let address = self.advance(
            &pointer.lanes[0],
            (offset * (count * scalar.size()) as i128, deps),
            at,
        );
        let align = scalar.size() * if transfer.aligned { count } else { 1 };
        Ok(Place::behind(
            &address,
            Ty::Array(Rc::new(Type::new(Ty::Number(scalar, 1))), count),
            align,
            at,
        ))
    }
}
