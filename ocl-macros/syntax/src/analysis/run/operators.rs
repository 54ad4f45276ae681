//! Conversions and operators on whole values: scalars, vectors and pointers.

use super::conditions::is_null;
use super::integers::{Int, integer_type, is_float, is_signed};
use super::value::{Known, Lane, ObjectId, Pointer, Value};
use super::{Machine, Outcome};
use crate::Scalar;
use crate::analysis::body::Ty;
use crate::analysis::duty::Claim;
use crate::analysis::symbols::{Basis, Poly};
use crate::contract::{Binary, Unary, Use};
use crate::number::common;
use crate::text::{Problem, Token};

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
    match (a.as_number(), b.as_number()) {
        (Some((a, 1)), Some((b, 1))) => {
            let float = [Scalar::Double, Scalar::Float, Scalar::Half]
                .into_iter()
                .find(|&ty| ty == a || ty == b);
            Ok((float.unwrap_or(common(a, b)), 1))
        }
        (Some(vector), Some((_, 1))) | (Some((_, 1)), Some(vector)) => Ok(vector),
        (Some(a), Some(b)) if a == b => Ok(a),
        _ => Err(mismatch(at)),
    }
}

pub fn is_comparison(op: Binary) -> bool {
    matches!(
        op,
        Binary::Lt | Binary::Le | Binary::Gt | Binary::Ge | Binary::Eq | Binary::Ne
    )
}

impl Machine<'_> {
    /// A value as a cast or an assignment converts it.
    pub fn convert(&mut self, mut value: Value, to: &Ty, at: Token) -> Outcome<Value> {
        if value.ty == *to {
            return Ok(value);
        }
        let basis = value.lanes[0].basis;
        let known = match (&value.ty, to, &value.lanes[0].known) {
            (_, Ty::Void, _) => Known::Nothing,
            (Ty::Number(_, 1) | Ty::Pointer(_), Ty::Bool, _) => {
                let sides = self.split_on(value, at)?;
                return Ok(self.truth(sides, Ty::Bool, 1));
            }
            (Ty::Pointer(from), Ty::Pointer(to), known) => {
                let holds_pointers =
                    |ty: &Ty| !ty.has_fixed_size() && !matches!(ty, Ty::Void | Ty::Unknown);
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
                let basis = self.both(basis, Basis::DATA);
                return Ok(self.any_value(to.clone(), basis));
            }
            (Ty::Number(_, 1), Ty::Sampler, Known::Modes(modes)) => {
                Known::Sampler(Poly::int(modes.confinement()))
            }
            (Ty::Number(_, 1), Ty::Sampler, _) => Known::Sampler(Poly::ZERO),
            (Ty::Bool | Ty::Number(_, 1), &Ty::Number(scalar, lanes), _) => {
                // `true` in a vector may become -1, which compilers do not agree on.
                if value.ty == Ty::Bool && lanes > 1 {
                    return Ok(self.any_value(to.clone(), basis));
                }
                self.doubt_narrowing(&mut value, scalar, at);
                let lane = self.convert_lanes(value, scalar, at).remove(0);
                return Ok(Value {
                    ty: to.clone(),
                    lanes: vec![lane; lanes as usize],
                });
            }
            _ => return Err(mismatch(at)),
        };
        (value.ty, value.lanes) = (to.clone(), vec![Lane { known, basis }]);
        Ok(value)
    }

    /// Marks a value that is about to be converted without saturation, if it is a float that may not fit.
    pub fn doubt_narrowing(&mut self, value: &mut Value, to: Scalar, at: Token) {
        let from_float = value.ty.as_number().is_some_and(|(from, _)| is_float(from));
        if from_float && !is_float(to) && to.size() < 4 {
            let duty = self.owe(Claim::NarrowFloat, at, Basis::NONE);
            for lane in &mut value.lanes {
                lane.basis = self.both(lane.basis, duty);
            }
        }
    }

    /// Each lane of a number, converted. A float may become any integer.
    pub fn convert_lanes(&mut self, value: Value, to: Scalar, at: Token) -> Vec<Lane> {
        let from = value
            .ty
            .as_number()
            .map_or(Scalar::Float, |(scalar, _)| scalar);
        let convert = |lane: Lane| match (is_float(from), is_float(to)) {
            (_, true) => Lane::unknown(lane.basis),
            (true, false) => {
                let basis = self.both(lane.basis, Basis::UNSEEN);
                let (poly, basis) = self.int(Lane::unknown(basis), to);
                Lane::integer(poly, basis)
            }
            (false, false) => {
                let int = self.int(lane, from);
                let (poly, basis) = self.convert_int(int, from, to, at);
                Lane::integer(poly, basis)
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
        let int = |value| Value::integer(Ty::INT, Poly::int(value), Basis::NONE);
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
        if is_comparison(op) || matches!(op, Binary::And | Binary::Or) {
            return self.relation(op, a, b, at);
        }
        if matches!(a.ty, Ty::Pointer(_)) || matches!(b.ty, Ty::Pointer(_)) {
            return self.pointer_arithmetic(op, a, b, at);
        }
        if let (Binary::BitOr, Known::Modes(ours), Known::Modes(theirs), &Ty::INT, &Ty::INT) =
            (op, &a.lanes[0].known, &b.lanes[0].known, &a.ty, &b.ty)
        {
            let basis = self.both(a.lanes[0].basis, b.lanes[0].basis);
            return Ok(Value::single(
                Ty::INT,
                Known::Modes(ours.with(*theirs)),
                basis,
            ));
        }
        let is_shift = matches!(op, Binary::Shl | Binary::Shr);
        let (scalar, lanes) = common_type(&a.ty, if is_shift { &Ty::INT } else { &b.ty }, at)?;
        let ty = Ty::Number(scalar, lanes);
        if is_float(scalar) {
            let lane = |index: usize| {
                Lane::unknown(self.both(
                    a.lanes[index % a.lanes.len()].basis,
                    b.lanes[index % b.lanes.len()].basis,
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
            let (poly, basis) = self.arithmetic(op, a, b, scalar, at);
            Lane::integer(poly, basis)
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
                    self.connect(op, first, |machine| machine.split_on(b, at))?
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
                let (poly, basis) = self.int(index.lanes[0].clone(), scalar);
                Ok((
                    if scalar.size() == 8 && !is_signed(scalar) {
                        self.unwrap(poly, 8)
                    } else {
                        poly
                    },
                    basis,
                ))
            }
            _ => Err(mismatch(at)),
        }
    }

    /// An address so many bytes further.
    pub fn advance(&mut self, address: &Lane, (bytes, basis): Int) -> Lane {
        let known = match &address.known {
            Known::Pointer(pointer) => Known::Pointer(pointer.advanced(&bytes)),
            _ => Known::Nothing,
        };
        Lane {
            known,
            basis: self.both(address.basis, basis),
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
        let size = pointee.size() as i128;
        match (op, &b.ty) {
            _ if **pointee == Ty::Unknown => Err(mismatch(at)),
            (Binary::Sub, Ty::Pointer(_)) => {
                let (bytes, basis) = self.distance(&a.lanes[0], &b.lanes[0], at);
                // Compilers take the division to be exact.
                match bytes.multiples_of(size.max(1)) {
                    (count, rest) if rest == Poly::ZERO => {
                        Ok(Value::integer(Ty::Number(Scalar::Long, 1), count, basis))
                    }
                    _ => Err(Problem::at(
                        &at,
                        "these pointers may not be a whole number of elements apart in one object",
                    )),
                }
            }
            (Binary::Add | Binary::Sub, _) => {
                let (index, basis) = self.displacement(b, at)?;
                let bytes = index * if op == Binary::Add { size } else { -size };
                Ok(Value {
                    lanes: vec![self.advance(&a.lanes[0], (bytes, basis))],
                    ty: a.ty,
                })
            }
            _ => Err(mismatch(at)),
        }
    }

    /// How many bytes `a` lies after `b`, which is known if both are in one object or at its end.
    pub fn distance(&mut self, a: &Lane, b: &Lane, at: Token) -> Int {
        let mut basis = self.both(a.basis, b.basis);
        match (&a.known, &b.known) {
            (Known::Pointer(a), Known::Pointer(b))
                if a.targets == b.targets && a.targets.len() == 1 =>
            {
                for offset in [a.offset.clone(), b.offset.clone()] {
                    let memory = self.objects[a.targets[0].0].extent.clone();
                    let duty = self.owe(
                        Claim::Inside {
                            memory,
                            offset,
                            size: 0,
                            usage: Use::Read,
                        },
                        at,
                        basis,
                    );
                    basis = self.both(basis, duty);
                }
                (&a.offset - &b.offset, basis)
            }
            _ => (Poly::UNKNOWN, self.both(basis, Basis::DATA)),
        }
    }
}
