//! Expressions that name memory, and those that change it.

use std::rc::Rc;

use super::checker::Checker;
use super::expressions::address_in;
use crate::contract::Binary;
use crate::text::{Problem, Token};
use crate::tree::{
    Constant, DeclarationId, Declared, ExprId, ExprKind, Meaning, Qualifiers, Space, Storage, Ty,
    Type, Typed,
};

impl Checker<'_> {
    pub(super) fn dereference(&mut self, at: &Token, pointer: ExprId) -> Typed {
        let pointer = self.value(pointer);
        match &pointer.ty {
            Ty::Pointer(pointee) => behind(pointee, pointer.constant),
            Ty::Unknown(_) => Typed::UNKNOWN,
            other => self.invalid(at, format!("`*` needs a pointer, but is given `{other}`")),
        }
    }

    pub(super) fn address_of(&mut self, at: &Token, operand: ExprId) -> Typed {
        let typed = self.expression(operand);
        match (&typed.ty, typed.place) {
            (Ty::Unknown(_), _) => Typed::UNKNOWN,
            _ if matches!(typed.meaning, Meaning::Lanes(_)) => {
                self.invalid(at, "the lanes of a vector have no address")
            }
            (Ty::Image(..) | Ty::Sampler, _) | (_, None) => {
                self.invalid(at, format!("this `{}` has no address", typed.ty))
            }
            (_, Some(place)) => {
                let mut pointee = Type::new(typed.ty).qualified(place);
                pointee.align =
                    (self.typedef_alignment(operand)).filter(|&own| own < pointee.ty.align());
                Typed::value(Ty::Pointer(pointee.into()), address_in(place))
            }
        }
    }

    /// The alignment that the typedef of a variable, a member or an element gives it.
    fn typedef_alignment(&self, place: ExprId) -> Option<usize> {
        let inner = |whole: ExprId| match &self.typing[whole].ty {
            Ty::Pointer(inner) | Ty::Array(inner, _) => Some(inner),
            _ => None,
        };
        match self.tree[self.tree.without_parens(place)].kind {
            ExprKind::Member { whole, name, .. } => {
                let record = inner(whole).map_or(&self.typing[whole].ty, |to| &to.ty);
                record.member(name.sym)?.1.align
            }
            ExprKind::Deref(whole) => inner(whole)?.align,
            ExprKind::Index(a, b) => inner(a).or(inner(b))?.align,
            _ => match self.typing[place].meaning {
                Meaning::Variable(id) => self.typing.declared(id)?.ty.align,
                _ => None,
            },
        }
    }

    pub(super) fn element(&mut self, at: &Token, base: ExprId, subscript: ExprId) -> Typed {
        let (mut whole, mut index) = (self.value(base), self.value(subscript));
        if matches!(index.ty, Ty::Pointer(_)) && !matches!(whole.ty, Ty::Pointer(_)) {
            // Drivers define `FLT_MIN_EXP` as `-125`, with no parentheses.
            if matches!(whole.meaning, Meaning::Macro) {
                self.facts.disputed_constants.push(base);
            }
            std::mem::swap(&mut whole, &mut index);
        }
        let constant = whole.constant.with(index.constant);
        let element = match whole.ty {
            Ty::Pointer(ref pointee) => {
                self.refuse_unsized(pointee, at);
                behind(pointee, constant)
            }
            Ty::Number(scalar, 2..) => Typed {
                ty: Ty::Number(scalar, 1),
                place: whole.place,
                constant,
                meaning: Meaning::Lanes(Rc::new([])),
            },
            Ty::Unknown(_) => return Typed::UNKNOWN,
            _ if index.ty.is_unknown() => return Typed::UNKNOWN,
            other => {
                return self.invalid(
                    at,
                    format!("this has the type `{other}`, and cannot be indexed"),
                );
            }
        };
        if !index.ty.is_integer() && !index.ty.is_unknown() {
            self.invalid(
                &self.tree[subscript].at,
                format!("an index must be an integer, but this is `{}`", index.ty),
            );
        }
        element
    }

    /// Reports arithmetic on a pointer to what has no size.
    pub(super) fn refuse_unsized(&mut self, pointee: &Type, at: &Token) {
        if matches!(&pointee.ty, Ty::Record(record) if record.body.borrow().is_none())
            && let Err(problem) = pointee.layout(at)
        {
            self.report(problem);
        }
    }

    pub(super) fn member(&mut self, whole: ExprId, name: &Token, is_arrow: bool) -> Typed {
        let (text, typed) = (self.text(name), self.value(whole));
        let whole = match (&typed.ty, is_arrow) {
            (Ty::Unknown(_), _) => return Typed::UNKNOWN,
            (Ty::Pointer(pointee), true) => behind(pointee, typed.constant),
            (Ty::Pointer(_), false) => {
                self.report(
                    Problem::at(name, format!("`{}` has no member `{text}`", typed.ty))
                        .note("after a pointer, write `->`"),
                );
                return Typed::UNKNOWN;
            }
            (other, true) => {
                return self.invalid(
                    name,
                    format!("`->` needs a pointer, but is given `{other}`"),
                );
            }
            (_, false) => typed,
        };
        let missing = || Problem::at(name, format!("`{}` has no member `{text}`", whole.ty));
        let constant = whole.constant.with(Constant::Other);
        let problem = match &whole.ty {
            Ty::Unknown(_) => return Typed::UNKNOWN,
            &Ty::Number(scalar, count @ 2..) => match swizzle(text, count) {
                Some(lanes) => {
                    return Typed {
                        ty: Ty::Number(scalar, lanes.len() as u8),
                        place: whole.place,
                        constant,
                        meaning: Meaning::Lanes(lanes),
                    };
                }
                None => missing().note(format!(
                    "its lanes are named by `{}`, or by `s` and their numbers",
                    &"xyzw"[..usize::from(count.min(4))]
                )),
            },
            Ty::Record(record) => match (record.defined(name), find_member(&whole.ty, name)) {
                (_, Some((index, ty))) => {
                    let place = whole.place.map(|place| Qualifiers {
                        space: place.space,
                        ..place.with(ty.qualifiers)
                    });
                    return Typed {
                        ty: ty.ty,
                        place,
                        constant,
                        meaning: Meaning::Member(index),
                    };
                }
                (Ok(body), None) if self.suggestions_left > 0 => {
                    self.suggestions_left -= 1;
                    let names: Vec<&str> = body
                        .members
                        .iter()
                        .filter_map(|member| Some(self.symbols.text(member.name?)))
                        .collect();
                    missing().suggest(text, names.clone(), || {
                        format!(
                            "its first members are `{}`",
                            names[..names.len().min(8)].join("`, `")
                        )
                    })
                }
                (Ok(_), None) => missing(),
                (Err(problem), None) => problem,
            },
            _ => missing(),
        };
        self.report(problem);
        Typed::UNKNOWN
    }

    /// `(point){a, b}`.
    pub(super) fn compound(&mut self, at: &Token, declaration: DeclarationId) -> Typed {
        let (written, id) = (self.type_name(declaration), self.tree.sole(declaration));
        let (ty, constant) = self.initialize(id, &written);
        let space = match ty.qualifiers.space {
            _ if self.scope.depth() == 0 => Space::Constant,
            None | Some(Space::Private) => Space::Private,
            Some(space) => return self.invalid(at, format!("a literal cannot be `{space}`")),
        };
        let typed = Typed {
            place: Some(ty.qualifiers.with(Qualifiers::of(space))),
            ..Typed::value(ty.ty.clone(), constant.with(Constant::Other))
        };
        self.typing.declarators[id.0] = Some(Rc::new(Declared {
            at: *at,
            ty,
            storage: Storage::Block,
            attributes: Default::default(),
        }));
        typed
    }

    /// Types the target of an assignment or a step, and reports one that cannot be changed.
    fn target(&mut self, operator: &str, id: ExprId) -> Typed {
        let typed = self.expression(id);
        let reason = match (&typed.ty, typed.place, &typed.meaning) {
            (Ty::Unknown(_), ..) => return typed,
            (_, None, _) => "is a value, and no variable",
            (_, Some(place), _) if place.space == Some(Space::Constant) => "is `constant`",
            (_, Some(place), _) if place.is_const => "is `const`",
            (Ty::Array(..) | Ty::OpenArray(_), ..) => "is an array",
            (Ty::Void | Ty::Image(..) | Ty::Sampler, ..) => "has a type that cannot be assigned",
            (Ty::Record(_), ..) if typed.ty.contents().has_const => "has a `const` member",
            (.., Meaning::Lanes(lanes))
                if (1..lanes.len()).any(|end| lanes[..end].contains(&lanes[end])) =>
            {
                "names a lane twice"
            }
            _ => return typed,
        };
        let target = &self.tree[self.tree.without_parens(id)];
        let what = match target.kind {
            ExprKind::Name => format!("`{}`", self.text(&target.at)),
            _ => format!("this `{}`", typed.ty),
        };
        self.invalid(
            &target.at,
            format!("`{operator}` cannot change {what}, which {reason}"),
        )
    }

    pub(super) fn step(&mut self, at: &Token, op: Binary, target: ExprId) -> Typed {
        let operator = if op == Binary::Add { "++" } else { "--" };
        let ty = self.target(operator, target).ty;
        if let Ty::Pointer(pointee) = &ty {
            self.refuse_unsized(pointee, at);
        } else if !ty.is_arithmetic() && !ty.has_integer_lanes() && !ty.is_unknown() {
            let problem = Problem::at(at, format!("`{operator}` does not apply to `{ty}`"));
            self.report(if ty.is_vector() {
                problem.unportable()
            } else {
                problem
            });
        }
        Typed::value(ty, Constant::No)
    }

    pub(super) fn assignment(
        &mut self,
        at: &Token,
        op: Option<Binary>,
        target: ExprId,
        source: ExprId,
    ) -> Typed {
        let (target, mut value) = (self.target(self.text(at), target), self.value(source));
        let result = Typed::value(target.ty, Constant::No);
        if let Some(op) = op {
            value = self.binary(at, op, result.clone(), value);
        } else {
            self.converts(source, &result.ty);
        }
        self.assign(&value, &result.ty, at, || "be assigned to".into());
        result
    }
}

fn behind(pointee: &Type, address: Constant) -> Typed {
    let is_fixed = pointee.qualifiers.space == Some(Space::Constant);
    let constant = if is_fixed {
        address.with(Constant::Other)
    } else {
        Constant::No
    };
    Typed {
        place: Some(pointee.qualifiers),
        ..Typed::value(pointee.ty.clone(), constant)
    }
}

/// A member's type, and its index unless it lies in a nameless member.
fn find_member(ty: &Ty, name: &Token) -> Option<(Option<usize>, Type)> {
    let body = ty.record_body()?;
    let index = *body.by_name.get(&name.sym)?;
    Some((
        body.members[index].name.map(|_| index),
        ty.member(name.sym)?.1,
    ))
}

/// The lanes that a member such as `xy`, `s0f` or `odd` names. A half of three lanes may name a fourth.
pub(super) fn swizzle(name: &str, lanes: u8) -> Option<Rc<[u8]>> {
    let half = lanes.next_power_of_two() / 2;
    let among = |letters: &str, name: &str| -> Option<Rc<[u8]>> {
        let lane = |letter: char| {
            letters
                .find(letter)
                .map(|lane| lane as u8)
                .filter(|&lane| lane < lanes)
        };
        name.chars().map(lane).collect()
    };
    let picked = match name {
        "lo" => (0..half).collect(),
        "hi" => (half..2 * half).collect(),
        "even" => (0..half).map(|lane| 2 * lane).collect(),
        "odd" => (0..half).map(|lane| 2 * lane + 1).collect(),
        _ => match name.strip_prefix(['s', 'S']) {
            Some(digits) => among("0123456789abcdef", &digits.to_ascii_lowercase())?,
            None => among("xyzw", name).or_else(|| among("rgba", name))?,
        },
    };
    matches!(picked.len(), 1..=4 | 8 | 16).then_some(picked)
}
