//! What a launch gives a kernel: its arguments, ids and sizes.

use std::rc::Rc;

use super::integers::range_of;
use super::operators::mismatch;
use super::storage::Home;

use super::executor::{Executor, Outcome};
use super::value::{Known, Lane, ObjectId, Pointer, Value};
use crate::Scalar;
use crate::bounds::definitions::Variable;
use crate::bounds::obligation::Extent;
use crate::bounds::parts::Part;
use crate::bounds::symbols::{Dependencies, Interval, Poly, Term};
use crate::contract::{Bounds, Calc, Member, Property, Role, Step, WorkSize};
use crate::text::{Problem, Token};
use crate::tree::Space;
use crate::tree::{Builtin, Id, Ty};

const SIZES: Interval = Interval {
    low: 0,
    high: i64::MAX as i128,
};

impl Executor<'_, '_> {
    /// Makes the object of null pointers, and the ids, which come before all other varying atoms.
    pub fn prepare(&mut self) {
        let nowhere = Extent {
            name: "NULL".into(),
            bytes: Poly::ZERO,
            align: Poly::ZERO,
            element: 1,
        };
        let home = self.shared_home();
        self.add_object(nowhere, Space::Generic, home, None);
        for axis in 0..3 {
            let [offset, global, local, groups] = [
                WorkSize::Offset,
                WorkSize::Global,
                WorkSize::Local,
                WorkSize::Groups,
            ]
            .map(|size| self.size(size, axis));
            let mut id = |first: Poly, count: &Poly, parts| {
                let last = &first + count - 1;
                let range = Interval::new(0, self.symbols.range(&last).high);
                Poly::atom(self.symbols.fresh(Term::Id { first, last, parts }, range))
            };
            let (group_id, local_id) =
                (id(Poly::ZERO, &groups, None), id(Poly::ZERO, &local, None));
            let parts = self
                .contract
                .rounding
                .is_grouped()
                .then(|| &group_id * local + &local_id + &offset);
            let global_id = id(offset, &global, parts);
            self.ids.push([global_id, local_id, group_id]);
        }
    }

    pub fn size(&mut self, size: WorkSize, axis: usize) -> Poly {
        let range = match (size, self.contract.required_local) {
            (WorkSize::Local, Some(required)) => return Poly::int(required[axis] as i128),
            (WorkSize::Rank, _) => Interval::new(1, 3),
            (WorkSize::Offset, _) => Interval::new(0, Bounds::MAX_RANGE),
            _ => Interval::new(1, Bounds::MAX_RANGE),
        };
        self.symbols.formulas.input(Step::Work(size, axis), range)
    }

    /// The value of the kernel's parameter of this index.
    pub fn argument(&mut self, index: usize, variable: &Variable) -> Value {
        let (param, ty) = (&self.contract.params[index], &variable.ty);
        let known = match param.role {
            Role::Integer(scalar, _) if ty.as_number().is_some_and(|ty| ty.0 == scalar) => {
                let mut value = self.any_value(ty.clone(), Dependencies::NONE);
                for (entry, lane) in value.lanes.iter_mut().enumerate().take(4) {
                    lane.known = Known::Integer(
                        self.symbols
                            .formulas
                            .input(Step::Param(index, Property::Lane(entry)), range_of(scalar)),
                    );
                }
                return value;
            }
            Role::Integer(..) | Role::Value(_) => {
                let mut value = self.any_value(ty.clone(), Dependencies::UNSEEN);
                for (lane, (offset, part)) in value.lanes.iter_mut().zip(ty.parts()) {
                    let is_it = |(_, member): &(usize, &Member)| {
                        member.offset == offset && part == Part::Integer(member.scalar)
                    };
                    if let Some((input, member)) = self.contract.members_of(index).find(is_it) {
                        let known = self
                            .symbols
                            .formulas
                            .input(Step::Param(input, Property::VALUE), range_of(member.scalar));
                        *lane = Lane::integer(known, Dependencies::NONE);
                    }
                }
                return value;
            }
            Role::Buffer { element, .. } | Role::Local(element) => {
                let [bytes, align] = [Property::Bytes, Property::Alignment].map(|property| {
                    self.symbols
                        .formulas
                        .input(Step::Param(index, property), SIZES)
                });
                // All that a driver promises of local memory is the alignment of the pointee.
                let (promised, is_const) = variable.pointee.unwrap_or((1, false));
                let align = match param.role {
                    Role::Local(_) => Poly::int(promised as i128),
                    _ => align,
                };
                let extent = Extent {
                    name: Rc::from(&*param.name),
                    bytes,
                    align,
                    element: element.max(1),
                };
                let is_read_only =
                    is_const || matches!(param.role, Role::Buffer { written: false, .. });
                let home = self.shared_home();
                let space = match param.role {
                    Role::Buffer { constant: true, .. } => Space::Constant,
                    Role::Buffer { .. } => Space::Global,
                    _ => Space::Local,
                };
                let object = self.add_object(
                    extent,
                    space,
                    home,
                    is_read_only.then_some("it is `const` or marked `//@ in`"),
                );

                Known::Pointer(Pointer::to(object))
            }
            Role::Image => Known::Image(index),
            Role::Sampler => Known::Sampler(self.symbols.formulas.input(
                Step::Param(index, Property::Confinement),
                Interval::new(0, 2),
            )),
        };
        Value::single(ty.clone(), known, Dependencies::NONE)
    }

    /// A number that is 0 exactly if a pointer to the start of the object is null.
    pub fn presence(&mut self, object: ObjectId) -> Poly {
        match self.objects[object.0].home {
            _ if object == ObjectId::NULL => Poly::ZERO,
            // A null pointer has no alignment, and a driver may be given one for an empty buffer.
            Home::Shared { .. } => {
                let extent = self.objects[object.0].extent.clone();
                let [first, last] = [&extent.bytes, &extent.align]
                    .map(|size| self.symbols.apply(Calc::Min, size, &Poly::int(1)));
                Poly::atom(self.symbols.fresh(
                    Term::Id {
                        first,
                        last,
                        parts: None,
                    },
                    Interval::new(0, 1),
                ))
            }
            _ => Poly::int(1),
        }
    }

    pub fn work_item(
        &mut self,
        builtin: Builtin,
        mut args: Vec<Value>,
        at: Token,
    ) -> Outcome<Value> {
        match (builtin, args.len()) {
            (Builtin::Size(WorkSize::Rank), 0) => {
                return Ok(Value::integer(
                    Ty::Number(Scalar::Uint, 1),
                    self.size(WorkSize::Rank, 0),
                    Dependencies::NONE,
                ));
            }
            (Builtin::LinearId(id), 0) => {
                self.obligations.axes = [true; 3];
                let linear = (0..3).rev().fold(Poly::ZERO, |outer, axis| {
                    let scaled = match id {
                        Id::Global => {
                            outer * self.size(WorkSize::Global, axis)
                                - self.size(WorkSize::Offset, axis)
                        }
                        _ => outer * self.size(WorkSize::Local, axis),
                    };
                    scaled + &self.ids[axis][id as usize]
                });
                let (linear, deps) = self.settle((linear, Dependencies::ITEM), Scalar::Ulong, at);
                return Ok(Value::integer(Ty::SIZE, linear, deps));
            }
            (Builtin::Id(_) | Builtin::Size(_), 1) => {}
            _ => return Err(mismatch(at)),
        }
        let (axis, mut deps) = self.ints(args.remove(0), Scalar::Uint, 1, at)?.remove(0);
        if matches!(builtin, Builtin::Id(Id::Global | Id::Local)) {
            deps = self.both(deps, Dependencies::ITEM);
        }
        let Some(axis @ 0..3) = axis.as_int().map(|axis| axis as usize) else {
            return Err(Problem::at(&at, "the axis must be the constant 0, 1 or 2"));
        };
        self.obligations.axes[axis] = true;
        let value = match builtin {
            Builtin::Id(id) => self.ids[axis][id as usize].clone(),
            Builtin::Size(size) => self.size(size, axis),
            _ => return Err(mismatch(at)),
        };
        Ok(Value::integer(Ty::SIZE, value, deps))
    }
}
