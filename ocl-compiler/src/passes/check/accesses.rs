//! Expressions that name memory: their addresses, and the tests of their uses.

use super::instrumenter::Argument::{Code, Text};
use super::instrumenter::{Access, Instrumenter, Outcome};
use super::library::{self, STATE};
use super::type_names::{is_replaced, member_alignment, space_of};
use crate::Scalar;
use crate::contract::{SiteKind, Use};
use crate::flow::{alignment_of, can_be_aligned, parameters, uncovered, whole_of};
use crate::passes::local_place::local_place;
use crate::text::{Problem, Token};
use crate::tree::{DeclaratorId, ExprId, ExprKind, Meaning, Space, Storage, Ty, Type};

/// A pointer of the copies.
#[derive(Clone, Copy)]
pub(super) struct Pointer {
    pub(super) value: ExprId,
    pub(super) space: Space,
    /// The alignment that a compiler takes it to have.
    pub(super) align: usize,
}

/// Where an access goes.
#[derive(Clone, Copy)]
enum Target {
    At(Pointer),
    /// The element at an index of 32 bits, which may be signed.
    Element(Pointer, ExprId, bool),
}

impl<'p> Instrumenter<'_, 'p> {
    /// Where an expression points, once an array has become a pointer.
    pub(super) fn pointee(&self, id: ExprId) -> Option<(Space, &'p Type)> {
        let typed = &self.draft.typing[id];
        let pointee = typed.ty.pointee()?;
        match typed.ty.is_array() {
            true => Some((
                typed
                    .place
                    .and_then(|place| place.space)
                    .unwrap_or(Space::Private),
                pointee,
            )),
            false => Some((space_of(pointee), pointee)),
        }
    }

    pub(super) fn pointer(&mut self, id: ExprId) -> Outcome<Pointer> {
        let at = self.draft.tree[id].at;
        let (space, pointee) = self
            .pointee(id)
            .ok_or_else(|| uncovered(&at, "this as a pointer"))?;
        let align = pointee.align.unwrap_or(usize::MAX).min(pointee.ty.align());
        self.lower(id)?;
        Ok(Pointer {
            value: id,
            space,
            align,
        })
    }

    pub(super) fn size(&mut self, ty: &Ty, at: &Token) -> Outcome<String> {
        match ty.contents().has_pointer {
            true => Ok(format!("sizeof({})", self.type_name(ty, at)?)),
            false => Ok(ty.size().to_string()),
        }
    }

    pub(super) fn moved(&mut self, pointer: Pointer, count: ExprId, size: &str) -> Pointer {
        let (function, near) = (
            library::moved(&mut self.checks.support, pointer.space),
            self.draft.tree[count].at,
        );
        Pointer {
            value: self.call(
                &function,
                &[Code(pointer.value), Code(count), Text(&size)],
                &near,
            ),
            ..pointer
        }
    }

    /// Has an expression that names memory name it by way of its tests.
    pub(super) fn place(&mut self, id: ExprId, access: Access) -> Outcome<()> {
        let (tree, typing) = (&self.checks.program.tree, self.draft.typing);
        let root = std::iter::successors(Some(id), |&id| whole_of(tree, typing, id))
            .last()
            .unwrap_or(id);
        let is_indirect = matches!(
            tree[root].kind,
            ExprKind::Deref(_) | ExprKind::Index(..) | ExprKind::Member { .. }
        );
        let is_lanes = matches!(typing[id].meaning, Meaning::Lanes(_));
        let is_volatile = typing[id].place.is_some_and(|place| place.is_volatile);
        self.draft.tree[id].kind = match tree[id].kind {
            ExprKind::Paren(inner) => return self.place(inner, access),
            ExprKind::Member {
                whole,
                name,
                is_arrow: true,
            } if is_lanes => {
                let (pointer, ty) = (
                    self.pointer(whole)?,
                    self.pointee(whole).map_or(&Ty::Void, |to| &to.1.ty),
                );
                let whole = self.typed_address(Target::At(pointer), ty, is_volatile, access)?;
                ExprKind::Member {
                    whole: self.draft.deref(whole, &name),
                    name,
                    is_arrow: false,
                }
            }
            _ if is_indirect && !is_lanes => {
                let target = self.target(id, access)?;
                let address = self.typed_address(target, &typing[id].ty, is_volatile, access)?;
                self.draft.tree[id].at = self.draft.token("*", &access.at);
                ExprKind::Deref(address)
            }
            ExprKind::Member { whole, .. } => return self.place(whole, access),
            ExprKind::Index(whole, index) => {
                self.place(whole, access)?;
                ExprKind::Index(whole, self.subscript(whole, index, Some(access))?)
            }
            ExprKind::Name => return self.refuse_shared_pointers(id),
            _ => return self.lower(id),
        };
        Ok(())
    }

    /// An element of a parameter that never moves has a test of its own, whose work on the pointer is done once.
    fn target(&mut self, id: ExprId, access: Access) -> Outcome<Target> {
        let (program, uses) = (self.checks.program, &self.checks.uses);
        let (typing, ty) = (&program.typing, &program.typing[id].ty);
        if let ExprKind::Index(base, index) = program.tree[id].kind
            && let (Meaning::Variable(own), Ty::Pointer(pointee)) =
                (&typing[base].meaning, &typing[base].ty)
            && let Some((scalar, 1)) = typing[index].ty.as_number()
            && access.is_tested
            && scalar.size() <= 4
            && ty.as_number().is_some()
            && space_of(pointee) != Space::Generic
            && !(self.checks.watches_regions && access.usage == Use::Write)
            && !uses.assigned.contains(own)
            && !uses.addressed.contains(own)
            && parameters(program, self.item).contains(own)
        {
            let (pointer, index) = (self.pointer(base)?, self.value(index)?);
            return Ok(Target::Element(pointer, index, scalar != Scalar::Uint));
        }
        self.address(id, Some(access)).map(Target::At)
    }

    /// Only private variables have the pointers of the copies.
    fn refuse_shared_pointers(&self, id: ExprId) -> Outcome<()> {
        let typed = &self.draft.typing[id];
        match typed.place.and_then(|place| place.space) {
            Some(Space::Global | Space::Constant | Space::Local)
                if typed.ty.contents().has_pointer =>
            {
                Err(shared_pointer(&self.draft.tree[id].at))
            }
            _ => Ok(()),
        }
    }

    /// An index into an array or a vector, with its test if the access has one.
    fn subscript(
        &mut self,
        whole: ExprId,
        index: ExprId,
        access: Option<Access>,
    ) -> Outcome<ExprId> {
        let (program, typing) = (self.checks.program, self.draft.typing);
        let len = match typing[whole].ty {
            Ty::Array(_, len) => len,
            Ty::Number(_, lanes) => lanes.into(),
            _ => {
                return Err(uncovered(
                    &program.tree[whole].at,
                    "an array without a length",
                ));
            }
        };
        let is_inside = typing[index].is_index_below(len);
        let index = self.value(index)?;
        let Some(access) = access.filter(|access| access.is_tested && !is_inside) else {
            return Ok(index);
        };
        let mut parts =
            std::iter::successors(Some(whole), |&id| whole_of(&program.tree, typing, id));
        let name = parts.find_map(|id| match &program.tree[id].kind {
            ExprKind::Name => Some(program.text(&program.tree[id].at)),
            ExprKind::Member { name, .. } => Some(program.text(name)),
            _ => None,
        });
        let site = self.site(
            access,
            SiteKind::Subscript {
                name: name.unwrap_or("an array").to_owned().into(),
                len,
            },
        )?;
        let function = library::subscript(&mut self.checks.support);
        Ok(self.call(
            &function,
            &[Text(&STATE), Code(index), Text(&len), Text(&site)],
            &access.at,
        ))
    }

    /// The pointer to what an expression names. The subscripts on the way are tested if it is for an access.
    pub(super) fn address(&mut self, id: ExprId, access: Option<Access>) -> Outcome<Pointer> {
        let (tree, typing) = (&self.checks.program.tree, self.draft.typing);
        let at = &tree[id].at;
        self.refuse_shared_pointers(id)?;
        match (&tree[id].kind, &typing[id].meaning) {
            (&ExprKind::Paren(inner), _) => self.address(inner, access),
            (ExprKind::Name, &Meaning::Variable(variable)) => {
                self.address_of_variable(variable, at)
            }
            (&ExprKind::Deref(pointer), _) => self.pointer(pointer),
            (&ExprKind::Index(a, b), _) => {
                let (pointer, index) = match whole_of(tree, typing, id) {
                    Some(whole) => (
                        self.address(whole, access)?,
                        self.subscript(whole, b, access)?,
                    ),
                    None if self.pointee(a).is_some() => (self.pointer(a)?, self.value(b)?),
                    None => (self.pointer(b)?, self.value(a)?),
                };
                let (size, align) = (
                    self.size(&typing[id].ty, at)?,
                    pointer
                        .align
                        .min(1 << typing[id].ty.size().trailing_zeros().min(16)),
                );
                Ok(self.moved(Pointer { align, ..pointer }, index, &size))
            }
            (
                &ExprKind::Member {
                    whole,
                    name,
                    is_arrow,
                },
                Meaning::Member(_),
            ) => {
                let pointer = if is_arrow {
                    self.pointer(whole)?
                } else {
                    self.address(whole, access)?
                };
                let record = typing[whole]
                    .ty
                    .pointee()
                    .map_or(&typing[whole].ty, |pointee| &pointee.ty);
                self.address_of_member(pointer, record, &name)
            }
            _ => Err(uncovered(
                at,
                "the address of something that is no variable",
            )),
        }
    }

    /// The alignment that the copies give a variable, so that casts of its address find what they ask for.
    pub(super) fn alignment(&self, variable: DeclaratorId) -> usize {
        let program = self.checks.program;
        let own = alignment_of(program, variable);
        match program.typing.declared(variable) {
            Some(declared)
                if can_be_aligned(program, variable) && declared.storage != Storage::File =>
            {
                let most = 1 << declared.ty.ty.size().max(1).ilog2();
                own.max(self.checks.uses.cast_alignment.min(most))
            }
            _ => own,
        }
    }

    fn address_of_variable(&mut self, variable: DeclaratorId, at: &Token) -> Outcome<Pointer> {
        let declared = self
            .draft
            .typing
            .declared(variable)
            .filter(|own| !matches!(own.ty.ty, Ty::OpenArray(_) | Ty::Unknown(_)));
        let declared = declared.ok_or_else(|| uncovered(at, "the type of this"))?;
        let (space, is_writable) = (declared.space(), !declared.ty.qualifiers.is_read_only());
        let (number, skew) = (
            self.variable(at, &declared.ty.ty, is_writable)?,
            self.alignment(variable).min(128),
        );
        let (name, function) = (
            self.checks.program.text(at),
            library::point(&mut self.checks.support, space),
        );
        let place = match space {
            Space::Local => local_place(&mut self.checks.support, name, Some(variable)),
            _ => name.into(),
        };
        let mut base = format!("({}unsigned char *)&{place}", space.qualifier());
        // The pass that hides a variable's other uses does not look into this text. It says why there are two stores.
        if self.checks.uses.hidden.variables.contains(&variable) {
            base = format!(
                "({{ volatile __auto_type ocl_ext_base = {base}; ocl_ext_base = ocl_ext_base; ocl_ext_base; }})"
            );
        }
        let text = format!(
            "{function}({base}, sizeof({name}), {skew}, {number}, {}, 1)",
            u8::from(is_writable)
        );
        Ok(Pointer {
            value: self.draft.name(text, at),
            space,
            align: declared.align(),
        })
    }

    fn address_of_member(
        &mut self,
        pointer: Pointer,
        record: &Ty,
        name: &Token,
    ) -> Outcome<Pointer> {
        let (offset, member) = record
            .member(name.sym)
            .ok_or_else(|| uncovered(name, "this member"))?;
        if !record.contents().has_pointer {
            let (align, one) = (
                pointer.align.min(1 << offset.trailing_zeros().min(16)),
                self.draft.name(1, name),
            );
            let pointer = Pointer { align, ..pointer };
            return Ok(if offset == 0 {
                pointer
            } else {
                self.moved(pointer, one, &offset.to_string())
            });
        }
        if !matches!(pointer.space, Space::Private | Space::Generic) {
            return Err(shared_pointer(name));
        }
        let (whole, size, align) = (
            self.type_name(record, name)?,
            self.size(&member.ty, name)?,
            record
                .record_body()
                .map_or(1, |body| member_alignment(&body, offset, &member.ty)),
        );
        let (number, text) = (
            self.variable(name, &member.ty, true)?,
            self.checks.program.text(name),
        );
        let rest = format!(
            "sizeof({whole}), __builtin_offsetof({whole}, {text}), {size}, {align}, {number}"
        );
        let function = library::member(&mut self.checks.support, pointer.space);
        Ok(Pointer {
            value: self.call(&function, &[Code(pointer.value), Text(&rest)], name),
            space: pointer.space,
            align,
        })
    }

    /// The driver's own kind of pointer for an access to a value of this type.
    fn typed_address(
        &mut self,
        target: Target,
        ty: &Ty,
        is_volatile: bool,
        access: Access,
    ) -> Outcome<ExprId> {
        let (Target::At(pointer) | Target::Element(pointer, ..)) = target;
        let (at, align) = (&access.at, pointer.align.min(ty.align()));
        let name = match ty {
            // A compiler sees through a cast where it knows both addresses, which a test would keep it from.
            Ty::Number(..) | Ty::Bool => self
                .checks
                .support
                .need(format!("ocl_ext_{ty}_by_{align}"), |_| {
                    format!("typedef {ty} __attribute__((may_alias, aligned({align}))) $;")
                }),
            Ty::Void => ty.to_string(),
            _ if align < ty.align() && !is_replaced(ty) => {
                return Err(uncovered(at, "the copy of a struct within a packed one"));
            }
            _ => self.type_name(ty, at)?,
        };
        let pointer = Pointer { align, ..pointer };
        let address = match target {
            Target::At(_) => self.raw_address(pointer, ty, access)?,
            Target::Element(_, index, is_signed) => {
                self.element_address(pointer, (index, is_signed), ty, access)?
            }
        };
        let volatile = if is_volatile && !is_replaced(ty) {
            "volatile "
        } else {
            ""
        };
        Ok(self.draft.cast(
            &format!("{}{volatile}{name} *", pointer.space.qualifier()),
            address,
            at,
        ))
    }

    /// The address of the bytes for an access to a value of this type.
    pub(super) fn raw_address(
        &mut self,
        mut pointer: Pointer,
        ty: &Ty,
        access: Access,
    ) -> Outcome<ExprId> {
        let (space, at) = (pointer.space, &access.at);
        if !access.is_tested {
            let function = library::address(&mut self.checks.support, space);
            return Ok(self.call(&function, &[Code(pointer.value)], at));
        }
        let (size, mut align) = (self.size(ty, at)?, pointer.align.min(128));
        if ty.contents().has_pointer {
            let function = library::at_element(&mut self.checks.support, space);
            (pointer.value, align) = (
                self.call(&function, &[Code(pointer.value), Text(&size)], at),
                1,
            );
        }
        let sink = self.sink(space, ty, align, at)?;
        let site = self.site(
            access,
            SiteKind::Memory {
                size: ty.size(),
                align,
            },
        )?;
        let rest = format!(
            "{size}, {align}, {}, {site}, {sink}",
            u8::from(access.usage == Use::Write)
        );
        let function = library::tested(&mut self.checks.support, space);
        Ok(self.call(
            &function,
            &[Text(&STATE), Code(pointer.value), Text(&rest)],
            at,
        ))
    }

    /// As [`raw_address`](Self::raw_address), for a tested element of numbers.
    fn element_address(
        &mut self,
        pointer: Pointer,
        (index, is_signed): (ExprId, bool),
        ty: &Ty,
        access: Access,
    ) -> Outcome<ExprId> {
        let (size, align) = (ty.size(), pointer.align);
        let sink = self.sink(pointer.space, ty, align, &access.at)?;
        let kind = SiteKind::Element {
            size,
            align,
            is_signed,
        };
        let (site, writes) = (
            self.site(access, kind)?,
            u8::from(access.usage == Use::Write),
        );
        let least = if is_signed { i32::MIN } else { 0 };
        let rest = format!("{least}L, {size}, {align}, {writes}, {site}, {sink}");
        let function = library::tested_element(&mut self.checks.support, pointer.space);
        let arguments = [Text(&STATE), Code(pointer.value), Code(index), Text(&rest)];
        Ok(self.call(&function, &arguments, &access.at))
    }
}

pub(super) fn shared_pointer(at: &Token) -> Problem {
    Problem::at(
        at,
        "this memory holds pointers, and is not private, so they could point anywhere",
    )
    .note("keep indices in it instead")
}
