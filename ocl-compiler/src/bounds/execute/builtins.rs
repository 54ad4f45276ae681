//! The built-in functions that work on values alone.

use super::executor::{Executor, Outcome};
use super::integers::{Int, integer_type, is_float, is_signed, range_of};
use super::operators::mismatch;
use super::value::{Lane, Value};
use crate::Scalar;
use crate::bounds::obligation::DemandKind;
use crate::bounds::symbols::{Dependencies, Interval, Poly};
use crate::contract::{Binary, Calc};
use crate::text::Token;
use crate::tree::{Builtin, ExprId, Integral, Signature, Ty};

impl Executor<'_, '_> {
    pub fn builtin(
        &mut self,
        call: ExprId,
        builtin: Builtin,
        form: &Signature,
        mut args: Vec<Value>,
        at: Token,
    ) -> Outcome<Value> {
        match builtin {
            Builtin::Id(_) | Builtin::Size(_) | Builtin::LinearId(_) => {
                return self.work_item(builtin, args, at);
            }
            Builtin::MathWithOutput { .. }
            | Builtin::Load(_)
            | Builtin::Store(_)
            | Builtin::Atomic => {
                return self.through_pointer(call, builtin, args, at);
            }
            Builtin::Image(function) => return self.image(call, function, args, at),
            _ => {}
        }
        // No function has a form for `bool`, which is promoted, or else becomes a vector of -1.
        let has_vector = args.iter().any(|arg| matches!(arg.ty, Ty::Number(_, 2..)));
        for arg in args.iter_mut().filter(|arg| arg.ty == Ty::Bool) {
            *arg = match has_vector {
                true => self.any_value(Ty::INT, arg.lanes[0].deps),
                false => Value {
                    ty: Ty::INT,
                    lanes: std::mem::take(&mut arg.lanes),
                },
            };
        }
        let types: Option<Vec<_>> = args.iter().map(|arg| arg.ty.as_number()).collect();
        let types = types.ok_or(mismatch(at))?;
        let deps = self.deps_of(&args);
        let (to, lanes) = form.result.ty.as_number().unwrap_or((Scalar::Int, 1));
        let ty = match (builtin, &types[..]) {
            (Builtin::Barrier | Builtin::Collective, _) => {
                // All items must give a barrier the same flags.
                let flags = if form.result.ty == Ty::Void {
                    deps
                } else {
                    Dependencies::NONE
                };
                let deciding = self.both(self.state.control, flags);
                self.demand(DemandKind::Barrier, deciding);
                return Ok(self.any_value(form.result.ty.clone(), Dependencies::DATA));
            }
            (Builtin::SubGroup, _) => {
                return Ok(self.any_value(form.result.ty.clone(), Dependencies::DATA));
            }
            (Builtin::Fence, _) => Ty::Void,
            (Builtin::Integer(function), _) if !is_float(to) => {
                let result = self.integral(function, form, args, at)?;
                if matches!(
                    function,
                    Integral::Clamp | Integral::Mul24 | Integral::Mad24
                ) {
                    self.operated(call, &result);
                }
                return Ok(result);
            }
            (Builtin::Integer(_) | Builtin::Math, _) => form.result.ty.clone(),
            (Builtin::Select, [first, second, _])
                if first == second || first.1 != second.1 || is_float(first.0) =>
            {
                let (test, yes, no) = (args.remove(2), args.remove(1), args.remove(0));
                return self.select(no, yes, test, at);
            }
            (Builtin::Signs { all }, [(scalar, _)]) if is_signed(*scalar) => {
                return self.signs(all, args.remove(0), at);
            }
            (Builtin::Convert { saturate }, &[(from, count)]) if count == lanes => {
                let mut value = args.remove(0);
                if saturate && !is_float(from) && !is_float(to) {
                    for lane in &mut value.lanes {
                        let int = self.int(lane.clone(), from);
                        *lane = Lane::integer(self.saturate(int.0, range_of(to)), int.1);
                    }
                }
                return Ok(Value {
                    ty: Ty::Number(to, lanes),
                    lanes: self.convert_lanes(value, to, at),
                });
            }
            (Builtin::Reinterpret, &[(from, count)])
                if count == lanes && from.size() == to.size() =>
            {
                return Ok(Value {
                    ty: Ty::Number(to, lanes),
                    lanes: self.convert_lanes(args.remove(0), to, at),
                });
            }
            // The fourth lane of a vector of three is not defined.
            (Builtin::Reinterpret, [(_, count)]) if *count != 3 => Ty::Number(to, lanes),
            (Builtin::Classify, [_, ..]) if lanes == 1 => {
                return Ok(Value::integer(
                    Ty::INT,
                    self.symbols.opaque(Interval::new(0, 1)),
                    deps,
                ));
            }
            (Builtin::Classify, _) => form.result.ty.clone(),
            _ => return Err(mismatch(at)),
        };
        Ok(self.any_value(ty, deps))
    }

    fn saturate(&mut self, value: Poly, range: Interval) -> Poly {
        self.clamp(&value, &Poly::int(range.low), &Poly::int(range.high))
    }

    fn clamp(&mut self, value: &Poly, low: &Poly, high: &Poly) -> Poly {
        let raised = self.symbols.apply(Calc::Max, value, low);
        self.symbols.apply(Calc::Min, &raised, high)
    }

    fn integral(
        &mut self,
        function: Integral,
        form: &Signature,
        args: Vec<Value>,
        at: Token,
    ) -> Outcome<Value> {
        let first = form.params.first().and_then(|param| param.ty.as_number());
        let ((scalar, lanes), ty) = (first.ok_or(mismatch(at))?, form.result.ty.clone());
        let args = args
            .into_iter()
            .map(|arg| self.ints(arg, scalar, lanes, at))
            .collect::<Outcome<Vec<_>>>()?;
        let lanes = (0..lanes as usize).map(|lane| {
            let operands = args.iter().map(|arg| arg[lane].clone()).collect();
            let (poly, deps) = self.integral_lane(function, operands, scalar, at)?;
            Ok(if poly.is_unknown() {
                Lane::unknown(deps)
            } else {
                Lane::integer(poly, deps)
            })
        });
        Ok(Value {
            lanes: lanes.collect::<Outcome<_>>()?,
            ty,
        })
    }

    fn integral_lane(
        &mut self,
        function: Integral,
        args: Vec<Int>,
        scalar: Scalar,
        at: Token,
    ) -> Outcome<Int> {
        let mut deps = args
            .iter()
            .fold(Dependencies::NONE, |all, arg| self.both(all, arg.1));
        let args: Vec<Poly> = args.into_iter().map(|arg| arg.0).collect();
        let value = match (function, &args[..]) {
            (Integral::Min, [a, b]) => self.symbols.apply(Calc::Min, a, b),
            (Integral::Max, [a, b]) => self.symbols.apply(Calc::Max, a, b),
            (Integral::Clamp, [value, low, high]) => {
                let room = Interval::new(0, range_of(scalar).count() - 1);
                deps = self
                    .within(
                        (high - low, deps),
                        room,
                        "the upper limit of `clamp` less its lower",
                        at,
                    )
                    .1;
                self.clamp(value, low, high)
            }
            (Integral::Abs, [a]) => self.magnitude(a),
            (Integral::AbsDiff, [a, b]) => self.magnitude(&(a - b)),
            (Integral::AddSat, [a, b]) => self.saturate(a + b, range_of(scalar)),
            (Integral::SubSat, [a, b]) => self.saturate(a - b, range_of(scalar)),
            (Integral::Mean { rounds_up }, [a, b]) => {
                let sum = a + b + i128::from(rounds_up);
                self.symbols.apply(Calc::Floor, &sum, &Poly::int(2))
            }
            (Integral::MulHi, [a, b]) => {
                let turn = Poly::int(range_of(scalar).count());
                self.symbols.apply(Calc::Floor, &(a * b), &turn)
            }
            (Integral::Count, [_]) => {
                let bits = 8 * scalar.size() as i128;
                self.symbols.opaque(Interval::new(0, bits))
            }
            (Integral::Mul24, [a, b]) | (Integral::Mad24, [a, b, _]) => {
                let narrow = Interval::of_bits(24, is_signed(scalar));
                for factor in [a, b] {
                    deps = self
                        .within(
                            (factor.clone(), deps),
                            narrow,
                            "a factor of `mul24` or `mad24`",
                            at,
                        )
                        .1;
                }
                let product = self.settle((a * b, deps), scalar, at);
                return Ok(match args.get(2) {
                    Some(addend) => self.arithmetic(
                        Binary::Add,
                        product,
                        (addend.clone(), Dependencies::NONE),
                        scalar,
                        at,
                    ),
                    None => product,
                });
            }
            _ => return Err(mismatch(at)),
        };
        Ok((value, deps))
    }

    fn magnitude(&mut self, value: &Poly) -> Poly {
        let size = self.symbols.apply(Calc::Max, value, &-value);
        self.symbols.apply(Calc::Max, &size, &Poly::ZERO)
    }

    /// `select`, and `?:` with a vector for its test, which goes by each lane's top bit.
    pub fn select(&mut self, no: Value, yes: Value, test: Value, at: Token) -> Outcome<Value> {
        let (mask, count) = test
            .ty
            .as_number()
            .filter(|ty| !is_float(ty.0))
            .ok_or(mismatch(at))?;
        let (scalar, lanes) = match (no.ty.as_number(), yes.ty.as_number()) {
            (Some(a), Some(b)) if a == b => a,
            _ => super::operators::common_type(&no.ty, &yes.ty, at)?,
        };
        if (lanes != count && lanes != 1)
            || (count > 1 && scalar.size() != mask.size() && !is_float(scalar))
        {
            return Err(mismatch(at));
        }
        let ty = Ty::Number(scalar, count);
        if is_float(scalar) {
            let deps = self.deps_of(&[no, yes, test]);
            return Ok(self.any_value(ty, deps));
        }
        let (no, yes) = (self.convert(no, &ty, at)?, self.convert(yes, &ty, at)?);
        let mut lanes = Vec::new();
        for ((no, yes), test) in no.lanes.into_iter().zip(yes.lanes).zip(test.lanes) {
            let test = Value {
                ty: Ty::Number(mask, 1),
                lanes: vec![test],
            };
            let sides = if count == 1 {
                self.split_on(test, at)?
            } else {
                self.split_on_top_bit(test, mask, at)?
            };
            let [yes, no] = [yes, no].map(|lane| Value {
                ty: Ty::Number(scalar, 1),
                lanes: vec![lane],
            });
            lanes.extend(self.reunite(sides, yes, no).lanes);
        }
        Ok(Value { ty, lanes })
    }

    fn split_on_top_bit(
        &mut self,
        value: Value,
        scalar: Scalar,
        at: Token,
    ) -> Outcome<super::conditions::Sides> {
        let signed = self.convert(value, &Ty::Number(integer_type(scalar.size(), true), 1), at)?;
        self.compare(
            Binary::Lt,
            signed,
            Value::integer(Ty::INT, Poly::ZERO, Dependencies::NONE),
            at,
        )
    }

    fn signs(&mut self, all: bool, value: Value, at: Token) -> Outcome<Value> {
        let (scalar, _) = value.ty.as_number().ok_or(mismatch(at))?;
        let mut lanes = value.lanes.into_iter().map(|lane| Value {
            ty: Ty::Number(scalar, 1),
            lanes: vec![lane],
        });
        let mut sides = self.split_on_top_bit(lanes.next().ok_or(mismatch(at))?, scalar, at)?;
        for lane in lanes {
            let op = if all { Binary::And } else { Binary::Or };
            sides = self.connect(op, sides, |executor| {
                executor.split_on_top_bit(lane, scalar, at)
            })?;
        }
        Ok(self.truth(sides, Ty::INT, 1))
    }
}
