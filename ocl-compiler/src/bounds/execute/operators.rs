//! Conversions and operators on whole values: scalars, vectors and pointers.

use super::executor::{Executor, Outcome};
use super::integers::{Int, integer_type, is_float, is_signed};
use super::value::is_null;
use super::value::{Known, Lane, ObjectId, Pointer, Value};
use crate::Scalar;
use crate::bounds::obligation::Claim;
use crate::bounds::symbols::{Dependencies, Poly};
use crate::contract::{Binary, Unary, Use};
use crate::text::{Problem, Token};
use crate::tree::{Ty, Type};

pub fn mismatch(at: Token) -> Problem {
    Problem::at(
        &at,
        "the analysis does not model this for operands of these types",
    )
}

pub fn escape(at: Token) -> Problem {
    Problem::at(
        &at,
        "an address escapes here: this casts memory that holds pointers",
    )
}

/// The type in which C combines two numbers.
pub fn common_type(a: &Ty, b: &Ty, at: Token) -> Outcome<(Scalar, u8)> {
    a.common(b).ok_or_else(|| mismatch(at))
}

impl Executor<'_, '_> {
    /// A value as a cast or an assignment converts it.
    pub fn convert(&mut self, mut value: Value, to: &Ty, at: Token) -> Outcome<Value> {
        if value.ty == *to {
            // A pointee keeps the alignment that it was written with, which equality leaves out.
            value.ty = to.clone();
            return Ok(value);
        }
        let deps = value.lanes[0].deps;
        let known = match (&value.ty, to, &value.lanes[0].known) {
            (_, Ty::Void, _) => Known::Nothing,
            (Ty::Number(_, 1) | Ty::Pointer(_), Ty::Bool, _) => {
                let sides = self.split_on(value, at)?;
                return Ok(self.truth(sides, Ty::Bool, 1));
            }
            (Ty::Pointer(from), Ty::Pointer(to), known) => {
                let holds_pointers = |pointee: &Type| {
                    let contents = pointee.contents();
                    contents.has_handle && contents.oddity.is_none() && pointee.ty != Ty::Void
                };
                if (holds_pointers(from) || holds_pointers(to)) && !is_null(&value.lanes[0]) {
                    return Err(escape(at));
                }
                if let Known::Pointer(pointer) = known {
                    self.pun(&pointer.targets);
                }
                known.clone()
            }
            (Ty::Number(_, 1), Ty::Pointer(_), Known::Integer(zero))
                if zero.as_int() == Some(0) =>
            {
                Known::Pointer(Pointer::to(ObjectId::NULL))
            }
            (Ty::Number(_, 1), Ty::Pointer(_), _) => Known::Nothing,
            (Ty::Pointer(_), Ty::Number(_, 1), _) => {
                let deps = self.both(deps, Dependencies::DATA);
                return Ok(self.any_value(to.clone(), deps));
            }
            (Ty::Number(_, 1), Ty::Sampler, _) => Known::Sampler(Poly::ZERO),
            (Ty::Bool | Ty::Number(_, 1), &Ty::Number(scalar, lanes), _) => {
                // `true` in a vector may become -1, which compilers do not agree on.
                if value.ty == Ty::Bool && lanes > 1 {
                    return Ok(self.any_value(to.clone(), deps));
                }
                let lane = self.convert_lanes(value, scalar, at).remove(0);
                return Ok(Value {
                    ty: to.clone(),
                    lanes: vec![lane; lanes as usize],
                });
            }
            _ => return Err(mismatch(at)),
        };
        (value.ty, value.lanes) = (to.clone(), vec![Lane { known, deps }]);
        Ok(value)
    }

    /// Each lane of a number, converted. A float may become any integer.
    pub fn convert_lanes(&mut self, value: Value, to: Scalar, at: Token) -> Vec<Lane> {
        let from = value
            .ty
            .as_number()
            .map_or(Scalar::Float, |(scalar, _)| scalar);
        let convert = |lane: Lane| match (is_float(from), is_float(to)) {
            (_, true) => Lane::unknown(lane.deps),
            (true, false) => {
                let deps = self.both(lane.deps, Dependencies::UNSEEN);
                let (poly, deps) = self.int(Lane::unknown(deps), to);
                Lane::integer(poly, deps)
            }
            (false, false) => {
                let int = self.int(lane, from);
                let (poly, deps) = self.convert_int(int, from, to, at);
                Lane::integer(poly, deps)
            }
        };
        value.lanes.into_iter().map(convert).collect()
    }

    /// The lanes of a value once it is converted to an integer type.
    pub fn ints(
        &mut self,
        value: Value,
        scalar: Scalar,
        lanes: u8,
        at: Token,
    ) -> Outcome<Vec<Int>> {
        let value = self.convert(value, &Ty::Number(scalar, lanes), at)?;
        Ok(value
            .lanes
            .into_iter()
            .map(|lane| self.int(lane, scalar))
            .collect())
    }

    pub fn unary(&mut self, op: Unary, value: Value, at: Token) -> Outcome<Value> {
        let int = |value| Value::integer(Ty::INT, Poly::int(value), Dependencies::NONE);
        let is_floating = value
            .ty
            .as_number()
            .is_some_and(|(scalar, _)| is_float(scalar));
        match op {
            Unary::Not => self.binary(Binary::Eq, value, int(0), at),
            Unary::Neg if is_floating => Ok(value),
            Unary::Neg => self.binary(Binary::Sub, int(0), value, at),
            Unary::BitNot => self.binary(Binary::Sub, int(-1), value, at),
        }
    }

    /// Any operator but the `&&` and `||` of scalars.
    pub fn binary(&mut self, op: Binary, a: Value, b: Value, at: Token) -> Outcome<Value> {
        if op.is_comparison() || matches!(op, Binary::And | Binary::Or) {
            return self.relation(op, a, b, at);
        }
        if matches!(a.ty, Ty::Pointer(_)) || matches!(b.ty, Ty::Pointer(_)) {
            return self.pointer_arithmetic(op, a, b, at);
        }
        let is_shift = matches!(op, Binary::Shl | Binary::Shr);
        let (scalar, lanes) = common_type(&a.ty, if is_shift { &Ty::INT } else { &b.ty }, at)?;
        let ty = Ty::Number(scalar, lanes);
        if is_float(scalar) {
            let lane = |index: usize| {
                Lane::unknown(self.both(
                    a.lanes[index % a.lanes.len()].deps,
                    b.lanes[index % b.lanes.len()].deps,
                ))
            };
            return Ok(Value {
                lanes: (0..lanes as usize).map(lane).collect(),
                ty,
            });
        }
        let second = if is_shift {
            b.ty.as_number().ok_or(mismatch(at))?.0
        } else {
            scalar
        };
        if is_float(second) {
            return Err(mismatch(at));
        }
        let (a, b) = (
            self.ints(a, scalar, lanes, at)?,
            self.ints(b, second, lanes, at)?,
        );
        let lanes = a.into_iter().zip(b).map(|(a, b)| {
            let (poly, deps) = self.arithmetic(op, a, b, scalar, at);
            Lane::integer(poly, deps)
        });
        Ok(Value {
            lanes: lanes.collect(),
            ty,
        })
    }

    /// A comparison, or a logical operator on vectors, as a value.
    fn relation(&mut self, op: Binary, a: Value, b: Value, at: Token) -> Outcome<Value> {
        if !matches!(a.ty, Ty::Number(_, 2..)) && !matches!(b.ty, Ty::Number(_, 2..)) {
            let sides = self.compare(op, a, b, at)?;
            return Ok(self.truth(sides, Ty::INT, 1));
        }
        let (scalar, lanes) = common_type(&a.ty, &b.ty, at)?;
        let (lane_type, mask) = (Ty::Number(scalar, 1), integer_type(scalar.size(), true));
        let (a, b) = (
            self.convert(a, &Ty::Number(scalar, lanes), at)?,
            self.convert(b, &Ty::Number(scalar, lanes), at)?,
        );
        let mut results = Vec::new();
        for (a, b) in a.lanes.into_iter().zip(b.lanes) {
            let [a, b] = [a, b].map(|lane| Value {
                ty: lane_type.clone(),
                lanes: vec![lane],
            });
            let sides = match op {
                Binary::And | Binary::Or => {
                    let first = self.split_on(a, at)?;
                    self.connect(op, first, |executor| executor.split_on(b, at))?
                }
                _ => self.compare(op, a, b, at)?,
            };
            results.extend(self.truth(sides, Ty::Number(mask, 1), -1).lanes);
        }
        Ok(Value {
            ty: Ty::Number(mask, lanes),
            lanes: results,
        })
    }

    /// An integer as it moves a pointer, which is modulo 2^64.
    pub fn displacement(&mut self, index: Value, at: Token) -> Outcome<Int> {
        match index.ty.as_number() {
            Some((scalar, 1)) if !is_float(scalar) => {
                let (poly, deps) = self.int(index.lanes[0].clone(), scalar);
                if scalar.size() < 8 || is_signed(scalar) {
                    return Ok((poly, deps));
                }
                let signed = self.unwrap(poly, 8);
                self.demand_no_step_back(&signed, deps, at);
                Ok((signed, deps))
            }
            _ => Err(mismatch(at)),
        }
    }

    /// An address so many bytes further.
    pub fn advance(&mut self, address: &Lane, (bytes, deps): Int, at: Token) -> Lane {
        self.demand_start_inside(address, at);
        let known = match &address.known {
            Known::Pointer(pointer) => Known::Pointer(pointer.advanced(&bytes)),
            _ => Known::Nothing,
        };
        Lane {
            known,
            deps: self.both(address.deps, deps),
        }
    }

    fn pointer_arithmetic(&mut self, op: Binary, a: Value, b: Value, at: Token) -> Outcome<Value> {
        let Ty::Pointer(pointee) = &a.ty else {
            return if op == Binary::Add {
                self.pointer_arithmetic(op, b, a, at)
            } else {
                Err(mismatch(at))
            };
        };
        let size = pointee.ty.size() as i128;
        match (op, &b.ty) {
            _ if pointee.contents().oddity.is_some() => Err(mismatch(at)),
            (Binary::Sub, Ty::Pointer(_)) => {
                let (bytes, deps) = self.distance(&a.lanes[0], &b.lanes[0], at);
                // Compilers take the division to be exact.
                match bytes.multiples_of(size.max(1)) {
                    (count, rest) if rest == Poly::ZERO => {
                        Ok(Value::integer(Ty::Number(Scalar::Long, 1), count, deps))
                    }
                    _ => Err(Problem::at(
                        &at,
                        "these pointers may not be a whole number of elements apart in one object",
                    )),
                }
            }
            (Binary::Add | Binary::Sub, _) => {
                let (index, deps) = self.displacement(b, at)?;
                let bytes = index * if op == Binary::Add { size } else { -size };
                Ok(Value {
                    lanes: vec![self.advance(&a.lanes[0], (bytes, deps), at)],
                    ty: a.ty,
                })
            }
            _ => Err(mismatch(at)),
        }
    }

    /// How many bytes `a` lies after `b`, which is known if both are in one object or at its end.
    pub fn distance(&mut self, a: &Lane, b: &Lane, at: Token) -> Int {
        let mut deps = self.both(a.deps, b.deps);
        match (&a.known, &b.known) {
            (Known::Pointer(a), Known::Pointer(b))
                if a.targets == b.targets && a.targets.len() == 1 =>
            {
                for offset in [a.offset.clone(), b.offset.clone()] {
                    let memory = self.objects[a.targets[0].0].extent.clone();
                    let obligation = self.oblige(
                        Claim::Inside {
                            memory,
                            offset,
                            size: 0,
                            usage: Use::Read,
                        },
                        at,
                        deps,
                    );
                    deps = self.both(deps, obligation);
                }
                (&a.offset - &b.offset, deps)
            }
            _ => (Poly::UNKNOWN, self.both(deps, Dependencies::DATA)),
        }
    }
}
