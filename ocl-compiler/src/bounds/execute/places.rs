//! Expressions that name memory, and the obligations of reading and writing there.

use super::executor::{Executor, Outcome};
use super::storage::Home;
use super::value::{Known, Lane, ObjectId, Pointer, Value};
use crate::bounds::obligation::{Claim, DemandKind};
use crate::bounds::parts::Part;
use crate::bounds::symbols::{Dependencies, Poly};
use crate::contract::{Binary, Use};
use crate::flow::uncovered;
use crate::text::{Problem, Token};
use crate::tree::{DeclaratorId, ExprId, ExprKind, Meaning, Qualifiers, Space, Storage, Ty};

/// Memory of a known type.
pub struct Place {
    pub ty: Ty,
    pub at: Token,
    /// Where it is, unless the pointer to it could not be followed.
    pointer: Option<Pointer>,
    deps: Dependencies,
    /// The offset that a pointer gave, and the alignment that the compiler takes it to have.
    aligned: Option<(Poly, usize)>,
    /// Whether a typedef lowers that alignment.
    is_underaligned: bool,
    /// The indices on the way to it, each with the length of its array.
    subscripts: Vec<(Poly, usize)>,
    /// Whether it is a whole variable, whose own bounds are those of any subscript.
    is_variable: bool,
    /// Whether it holds a value that no variable does.
    pub is_temporary: bool,
    /// The lanes that are meant, if `ty` is a vector and only some are.
    swizzle: Option<Vec<u8>>,
    /// The expression that uses it.
    site: ExprId,
}

impl Place {
    pub fn of_object(object: ObjectId, ty: Ty, at: Token) -> Self {
        let (pointer, deps) = (Some(Pointer::to(object)), Dependencies::NONE);
        Self {
            ty,
            at,
            pointer,
            deps,
            aligned: None,
            is_underaligned: false,
            subscripts: Vec::new(),
            is_variable: true,
            site: ExprId(usize::MAX),
            is_temporary: false,
            swizzle: None,
        }
    }

    /// A value of type `ty` at an address that the compiler takes to be a multiple of `align`.
    pub fn behind(address: &Lane, ty: Ty, align: usize, at: Token) -> Self {
        let pointer = match &address.known {
            Known::Pointer(pointer) => Some(pointer.clone()),
            _ => None,
        };
        let aligned = pointer
            .as_ref()
            .map(|pointer| (pointer.offset.clone(), align));
        let deps = address.deps;
        Self {
            site: ExprId(usize::MAX),
            ty,
            at,
            pointer,
            deps,
            aligned,
            is_underaligned: false,
            subscripts: Vec::new(),
            is_variable: false,
            is_temporary: false,
            swizzle: None,
        }
    }

    pub fn used_by(self, site: ExprId) -> Self {
        Self { site, ..self }
    }

    /// The type of what is read or written.
    pub fn value_type(&self) -> Ty {
        match (&self.ty, &self.swizzle) {
            (Ty::Number(scalar, _), Some(lanes)) => Ty::Number(*scalar, lanes.len() as u8),
            _ => self.ty.clone(),
        }
    }

    fn moved(mut self, by: &Poly, ty: Ty) -> Self {
        if let Some(pointer) = &mut self.pointer {
            *pointer = pointer.advanced(by);
        }
        Self {
            ty,
            is_variable: false,
            ..self
        }
    }
}

impl Executor<'_, '_> {
    /// The memory that an expression names. Any other value is put in a variable of its own.
    pub fn place(&mut self, expr: ExprId) -> Outcome<Place> {
        let id = self.tree.without_parens(expr);
        let at = self.tree[id].at;
        self.enter(at)?;
        let place = match (&self.tree[id].kind, &self.typing[id].meaning) {
            (ExprKind::Name, Meaning::Variable(variable)) => self.variable(*variable, at),
            (ExprKind::Deref(pointer), _) => self.pointee(*pointer, at),
            (ExprKind::Index(base, index), _) => self.element(*base, *index, at),
            (
                &ExprKind::Member {
                    whole, is_arrow, ..
                },
                meaning,
            ) => {
                let whole = if is_arrow {
                    self.pointee(whole, at)
                } else {
                    self.place(whole)
                };
                whole.and_then(|whole| self.member(whole, meaning, at))
            }
            _ => self.evaluate(id).map(|value| self.temporary(value, at)),
        };
        self.depth -= 1;
        place.map(|place| place.used_by(id))
    }

    fn variable(&mut self, id: DeclaratorId, at: Token) -> Outcome<Place> {
        let Some(declared) = self
            .typing
            .declared(id)
            .filter(|declared| declared.storage != Storage::File)
        else {
            return self.table(at);
        };
        let object = match self.bindings.get(&id) {
            Some(&object) => object,
            None if !self.state.is_live => ObjectId::NULL,
            None => {
                return Err(Problem::at(
                    &at,
                    "a `switch` jumps past the declaration of this",
                ));
            }
        };
        Ok(Place::of_object(object, declared.ty.ty.clone(), at))
    }

    fn pointee(&mut self, pointer: ExprId, at: Token) -> Outcome<Place> {
        let pointer = self.evaluate(pointer)?;
        self.dereference(&pointer, at)
    }

    pub fn dereference(&mut self, pointer: &Value, at: Token) -> Outcome<Place> {
        let Ty::Pointer(pointee) = &pointer.ty else {
            return Err(Problem::at(&at, "this is not a pointer"));
        };
        let (address, ty) = (&pointer.lanes[0], &pointee.ty);
        // A member or a subscript moves it on.
        if matches!(ty, Ty::Record(_) | Ty::Array(..)) {
            self.demand_start_inside(address, at);
        }
        Ok(Place {
            is_underaligned: pointee.align.is_some_and(|align| align < ty.align()),
            ..Place::behind(address, ty.clone(), ty.align(), at)
        })
    }

    fn element(&mut self, base: ExprId, index: ExprId, at: Token) -> Outcome<Place> {
        let start = self.touches.len();
        let whole = self.place(base)?;
        let (element, len) = match &whole.ty {
            Ty::Array(element, len) => (element.ty.clone(), *len),
            Ty::Number(scalar, lanes @ 2..) if whole.is_variable && whole.swizzle.is_none() => {
                (Ty::Number(*scalar, 1), *lanes as usize)
            }
            Ty::Number(_, 2..) => {
                return Err(Problem::at(
                    &at,
                    "the analysis models the subscript of a vector only on a variable",
                ));
            }
            _ => {
                let pointer = self.load(&whole)?;
                let index = self.evaluate_beside(start, index)?;
                let pointer = self.binary(Binary::Add, pointer, index, at)?;
                return self.dereference(&pointer, at);
            }
        };
        let index = self.evaluate_beside(start, index)?;
        let (index, deps) = self.displacement(index, at)?;
        let (is_variable, by) = (
            whole.is_variable && matches!(whole.ty, Ty::Array(..)),
            &index * element.size() as i128,
        );
        let mut place = whole.moved(&by, element);
        if !is_variable {
            place.subscripts.push((index, len));
        }
        Ok(Place {
            deps: self.both(place.deps, deps),
            at,
            ..place
        })
    }

    fn member(&mut self, whole: Place, meaning: &Meaning, at: Token) -> Outcome<Place> {
        match (meaning, whole.ty.record_body()) {
            (&Meaning::Member(Some(index)), Some(body)) if index < body.members.len() => {
                if let Some(pointer) = whole.pointer.as_ref().filter(|_| whole.ty.is_union()) {
                    self.pun(&pointer.targets);
                }
                let (offset, ty) = (body.members[index].offset, &body.members[index].ty.ty);
                self.has_packed_access |=
                    body.layout.align < ty.align() || offset % ty.align() != 0;
                Ok(whole.moved(&Poly::int(offset as i128), ty.clone()))
            }
            (Meaning::Lanes(picked), None) if whole.value_type().is_vector() => {
                let outer = |&lane: &u8| match &whole.swizzle {
                    Some(outer) => outer.get(lane as usize).copied().unwrap_or(u8::MAX),
                    None => lane,
                };
                Ok(Place {
                    swizzle: Some(picked.iter().map(outer).collect()),
                    ..whole
                })
            }
            _ => Err(Problem::at(&at, "the analysis does not model this member")),
        }
    }

    /// The address of a place, as a pointer to `pointee`.
    pub fn address(&mut self, place: &Place, pointee: Ty) -> Outcome<Value> {
        if place.swizzle.is_some() || place.is_temporary {
            return Err(Problem::at(
                &place.at,
                "the analysis models only the addresses of variables and buffers",
            ));
        }
        let known = place.pointer.clone().map_or(Known::Nothing, Known::Pointer);
        let mut deps = place.deps;
        // Compilers carry the alignment of a struct over to a pointer into it.
        if let (Some(pointer), Some((offset, align @ 2..)), true) =
            (&place.pointer, &place.aligned, self.state.is_live)
        {
            for target in pointer.targets.iter().filter(|_| *align > pointee.align()) {
                let memory = self.objects[target.0].extent.clone();
                let claim = Claim::Aligned {
                    memory,
                    offset: offset.clone(),
                    align: *align,
                    usage: Use::Read,
                };
                let obligation = self.oblige(claim, place.at, place.deps);
                deps = self.both(deps, obligation);
            }
        }
        Ok(Value::single(
            Ty::pointer_to(pointee, Qualifiers::default()),
            known,
            deps,
        ))
    }

    pub fn load(&mut self, place: &Place) -> Outcome<Value> {
        if let Ty::Array(element, _) = &place.ty {
            return self.address(place, element.ty.clone());
        }
        self.load_whole(place)
    }

    /// As `load`, but an array gives its elements.
    pub fn load_whole(&mut self, place: &Place) -> Outcome<Value> {
        if !self.state.is_live {
            return Ok(self.any_value(place.value_type(), Dependencies::NONE));
        }
        let (pointer, offset, deps) = self.access(place, place.ty.size(), Use::Read)?;
        let parts = selected_parts(place);
        let mut lanes = self.load_from(pointer.targets[0], offset, &parts, place.at)?;
        for &other in &pointer.targets[1..] {
            let more = self.load_from(other, offset, &parts, place.at)?;
            for ((lane, more), part) in lanes.iter_mut().zip(more).zip(&parts) {
                *lane = Lane {
                    known: self.any(part.1),
                    deps: self.both(lane.deps, more.deps),
                };
            }
        }
        for (lane, part) in lanes.iter_mut().zip(&parts) {
            lane.deps = self.both(lane.deps, deps);
            if matches!(lane.known, Known::Nothing) {
                lane.known = self.any(part.1);
            }
        }
        Ok(Value {
            ty: place.value_type(),
            lanes,
        })
    }

    pub fn is_private(&self, place: &Place) -> bool {
        let mut targets = place.pointer.iter().flat_map(|own| own.targets.iter());
        targets.any(|target| self.objects[target.0].space == Space::Private)
    }

    /// Stores a value that already has the type of the place.
    pub fn store(&mut self, place: &Place, value: &Value) -> Outcome<()> {
        if !self.state.is_live {
            return Ok(());
        }
        let (pointer, offset, deps) = self.access(place, place.ty.size(), Use::Write)?;
        if offset.is_some() && self.objects[pointer.targets[0].0].space == Space::Private {
            self.demand(DemandKind::Decided, deps);
        }
        let mut lanes = value.lanes.clone();
        for lane in &mut lanes {
            lane.deps = self.both(lane.deps, place.deps);
        }
        let mut parts = selected_parts(place);
        if self.is_private(place) {
            // A store may write padding too, where a moved pointer has put it over other values.
            // One to some lanes writes the others back, but for a fourth of three.
            parts.extend(place.ty.padding());
            lanes.resize(parts.len(), Lane::unknown(Dependencies::ITEM));
        }
        for &target in pointer.targets.iter() {
            self.store_to(target, offset, &parts, &lanes, place.at)?;
        }
        Ok(())
    }

    /// Demands that `size` bytes at a place can be used. Returns where it is, and its offset if
    /// that is a constant in a single variable. A failed check goes elsewhere, so it also returns
    /// what a value that is known to be there rests on.
    fn access<'p>(
        &mut self,
        place: &'p Place,
        size: usize,
        usage: Use,
    ) -> Outcome<(&'p Pointer, Option<usize>, Dependencies)> {
        let at = place.at;
        let Some(pointer) = &place.pointer else {
            return Err(
                Problem::at(&at, "the analysis cannot tell what this pointer points to").note(
                    "it follows pointers that come from a parameter or a variable's address, \
                 but not those that are uninitialised, made from an integer or read from a buffer",
                ),
            );
        };
        let unmodelled = (place.ty == Ty::Void).then_some("an access to `void`");
        if let Some(cause) = unmodelled.or(place.ty.contents().oddity) {
            return Err(uncovered(&at, cause));
        }
        if let (Ty::Number(_, lanes), Some(picked)) = (&place.ty, &place.swizzle)
            && picked.iter().any(|lane| lane >= lanes)
        {
            return Err(Problem::at(
                &at,
                "this names a lane that the vector does not have",
            ));
        }
        let (mut exact, mut followed) = (None, place.deps);
        for &target in pointer.targets.iter() {
            let object = &self.objects[target.0];
            let memory = object.extent.clone();
            if let (Use::Write, Some(reason)) = (usage, object.read_only) {
                let problem =
                    Problem::at(&at, format!("this writes `{}`, but {reason}", memory.name));
                return Err(if pointer.targets.len() == 1 {
                    problem.unmodelled()
                } else {
                    problem
                });
            }
            let is_followed =
                !matches!(object.home, Home::Shared { .. }) || target == ObjectId::NULL;
            let mut claims = Vec::new();
            match (pointer.offset.as_int(), memory.bytes.as_int()) {
                (Some(offset), Some(bytes)) if offset >= 0 && offset <= bytes - size as i128 => {
                    exact = (pointer.targets.len() == 1).then_some(offset as usize);
                }
                _ if target == ObjectId::NULL && pointer.targets.len() > 1 => {
                    claims.push(Claim::NotNull(pointer.is_set.clone()));
                }
                _ => claims.push(Claim::Inside {
                    memory: memory.clone(),
                    offset: pointer.offset.clone(),
                    size,
                    usage,
                }),
            }
            if let Some((offset, align @ 2..)) = &place.aligned {
                claims.push(Claim::Aligned {
                    memory: memory.clone(),
                    offset: offset.clone(),
                    align: *align,
                    usage,
                });
            }
            for (index, len) in &place.subscripts {
                claims.push(Claim::Subscript {
                    name: memory.name.clone(),
                    index: index.clone(),
                    len: *len,
                });
            }
            let mut deps = place.deps;
            for claim in claims {
                let is_uncertain = match claim {
                    Claim::NotNull(_) => false,
                    Claim::Aligned { .. } if place.is_underaligned => true,
                    _ => pointer.targets.len() > 1,
                };
                let obligation = self.oblige(claim, at, place.deps);
                deps = self.both(deps, obligation);
                if let Some(last) = self.obligations.all.last_mut() {
                    last.is_uncertain = is_uncertain;
                }
            }
            self.demand(DemandKind::Access(place.site), deps);
            if is_followed {
                followed = self.both(followed, deps);
            }
        }
        Ok((pointer, exact, followed))
    }
}

fn selected_parts(place: &Place) -> Vec<(usize, Part)> {
    match (&place.ty, &place.swizzle) {
        (Ty::Number(scalar, _), Some(lanes)) => lanes
            .iter()
            .map(|&lane| (lane as usize * scalar.size(), Part::of(*scalar)))
            .collect(),
        _ => place.ty.parts(),
    }
}
