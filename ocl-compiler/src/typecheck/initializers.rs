//! Initializers, each expression matched to the part of the variable that it sets.

use std::rc::Rc;

use super::checker::Checker;
use crate::Scalar;
use crate::text::{Token, unescaped};
use crate::tree::{
    Alias, Constant, DeclaratorId, Designator, ExprId, ExprKind, Fill, Initialization, Initializer,
    Ty, Type,
};

type Entry = (Vec<Designator>, Initializer);

/// The entries of one pair of braces that are not yet matched.
struct Entries<'t> {
    rest: &'t [Entry],
    /// Whether the designators of the first have been followed.
    is_designated: bool,
}

impl Entries<'_> {
    fn advance(&mut self) {
        (self.rest, self.is_designated) = (&self.rest[1..], false);
    }
}

impl Checker<'_> {
    /// The type with the length that its initializer gives it, and what is known of its value.
    pub(super) fn initialize(&mut self, id: DeclaratorId, ty: &Type) -> (Type, Constant) {
        let (mut plan, mut ty) = (Initialization::default(), ty.clone());
        let Some(initializer) = &self.tree[id].initializer else {
            return (ty, Constant::No);
        };
        let mut constant = self.type_all(initializer);
        let len = self.fill(&mut plan, 0, &ty.ty, initializer);
        if let Initializer::Single(value) = initializer {
            constant = self.converted(&self.decayed(self.typing[*value].clone()), &ty.ty);
        }
        if let Ty::OpenArray(element) = &ty.ty
            && !matches!(ty.alias, Alias::Unsized(_))
        {
            ty.ty = len.map_or(Ty::UNKNOWN, |len| Ty::Array(Rc::clone(element), len));
            self.facts.implied_lengths.extend(len.map(|len| (id, len)));
        }
        self.typing.initializations.insert(id, plan);
        (ty, constant)
    }

    fn type_all(&mut self, initializer: &Initializer) -> Constant {
        match initializer {
            Initializer::Single(value) => self.value(*value).constant,
            Initializer::List(_, entries) => entries.iter().fold(Constant::Other, |all, entry| {
                all.with(self.type_all(&entry.1))
            }),
            Initializer::Skipped => Constant::Other,
        }
    }

    /// Gives a part its whole initializer. Returns how many elements that has, if it is known.
    fn fill(
        &mut self,
        plan: &mut Initialization,
        offset: usize,
        ty: &Ty,
        initializer: &Initializer,
    ) -> Option<usize> {
        let (at, entries) = match initializer {
            _ if ty.is_unknown() => return None,
            Initializer::Skipped => return None,
            Initializer::Single(value) => {
                if self.is_text_for(*value, ty) {
                    plan.has_text = true;
                    return self.text_len(*value);
                }
                let from = self.decayed(self.typing[*value].clone());
                self.assign(&from, ty, &self.tree[*value].at, || "initialize".into());
                self.converts(*value, ty);
                plan.steps.push((offset, ty.clone(), Fill::Value(*value)));
                return None;
            }
            Initializer::List(at, entries) => (at, &entries[..]),
        };
        let values: Option<Vec<ExprId>> = match ty {
            Ty::Record(record) if record.body().is_none() => return None,
            Ty::Array(..) | Ty::OpenArray(_) | Ty::Record(_) => {
                return match entries {
                    // Compilers drop whatever follows the string.
                    [(_, Initializer::Single(text)), rest @ ..] if self.is_text_for(*text, ty) => {
                        plan.has_text = true;
                        plan.is_irregular |= !rest.is_empty();
                        self.text_len(*text)
                    }
                    _ => self.members(
                        plan,
                        offset,
                        ty,
                        &mut Entries {
                            rest: entries,
                            is_designated: false,
                        },
                        None,
                    ),
                };
            }
            _ => entries
                .iter()
                .map(|entry| {
                    if let Initializer::Single(value) = entry.1 {
                        Some(value)
                    } else {
                        None
                    }
                })
                .collect(),
        };
        if entries.iter().any(|entry| !entry.0.is_empty()) {
            self.invalid(at, format!("`{ty}` has no members to name"));
        }
        match (values, ty) {
            (Some(values), &Ty::Number(scalar, 2..)) if !values.is_empty() => {
                self.lanes(at, ty, &values);
                // Compilers differ on whether one scalar in braces fills every lane.
                plan.is_irregular |= matches!(values[..], [one] if !scalar.is_float() && !self.typing[one].is_null());
                plan.steps.push((offset, ty.clone(), Fill::Lanes(values)));
            }
            (_, Ty::Number(_, 2..)) => plan.is_irregular = true,
            (values, _) => match entries.first() {
                Some(first) => {
                    plan.is_irregular |= values.is_none_or(|values| values.len() > 1);
                    if let (Ty::Pointer(_), Initializer::Single(value)) = (ty, &first.1) {
                        plan.braced_pointers.insert(*value);
                    }
                    self.fill(plan, offset, ty, &first.1);
                }
                None => drop(self.invalid(at, format!("`{ty}` needs a value between the braces"))),
            },
        }
        None
    }

    fn is_text_for(&self, value: ExprId, ty: &Ty) -> bool {
        matches!(
            self.tree[self.tree.without_parens(value)].kind,
            ExprKind::Strings(_)
        ) && matches!(ty, Ty::Array(element, _) | Ty::OpenArray(element) if matches!(element.ty, Ty::Number(Scalar::Char | Scalar::Uchar, 1)))
    }

    /// How many characters a string has with its final zero, unless that depends on an encoding or a compiler.
    fn text_len(&self, value: ExprId) -> Option<usize> {
        let ExprKind::Strings(tokens) = &self.tree[self.tree.without_parens(value)].kind else {
            return None;
        };
        tokens.iter().try_fold(1, |len, token| {
            let text = Some(self.text(token)).filter(|text| text.is_ascii())?;
            Some(len + unescaped(text)?.len())
        })
    }

    /// Gives the members of an array or a struct their entries. If it has no braces of its own,
    /// `inner` holds what is left of the designators, and it takes as many entries as it needs.
    fn members<'t>(
        &mut self,
        plan: &mut Initialization,
        offset: usize,
        ty: &Ty,
        entries: &mut Entries<'t>,
        inner: Option<&'t [Designator]>,
    ) -> Option<usize> {
        let (body, is_uneven) = (
            ty.record_body(),
            ty.contents().has_uneven_union || ty.element().contents().has_uneven_union,
        );
        let (mut index, mut count, mut path) = (0, Some(0), inner.unwrap_or_default());
        while let [(designators, initializer), later @ ..] = entries.rest {
            if !designators.is_empty() && !entries.is_designated {
                if inner.is_some() {
                    break;
                }
                (path, entries.is_designated) = (designators, true);
            }
            let is_named = !path.is_empty();
            if let [first, rest @ ..] = path {
                let Some((found, is_reached)) = self.designated(first, ty) else {
                    (entries.rest, plan.is_irregular) = (&[], true);
                    return None;
                };
                plan.is_irregular |= found < index
                    || (ty.is_union() && index > 0)
                    || matches!(first, Designator::Index(..));
                (index, path) = (found, if is_reached { rest } else { path });
            }
            let member = match (ty, &body) {
                (Ty::Array(_, len), _) if index >= *len => None,
                (Ty::Array(element, _) | Ty::OpenArray(element), _) => {
                    Some((index.saturating_mul(element.ty.size()), &element.ty))
                }
                (_, Some(body)) if !ty.is_union() || index == 0 || is_named => body
                    .members
                    .get(index)
                    .map(|member| (member.offset, &member.ty.ty)),
                _ => None,
            };
            let Some((start, member)) = member else {
                if inner.is_some() {
                    break;
                }
                plan.is_irregular = true;
                entries.advance();
                continue;
            };
            let offset = offset.saturating_add(start);
            if is_uneven {
                plan.steps.push((offset, member.clone(), Fill::Choose));
            }
            let is_aggregate = matches!(member, Ty::Array(..) | Ty::Record(_));
            let lacks_braces = matches!(initializer, Initializer::Single(value)
                if is_aggregate && !self.is_text_for(*value, member) && !self.typing[*value].ty.is_unknown()
                    && (self.typing[*value].ty != *member || matches!(member, Ty::Array(..))));
            if !path.is_empty() || lacks_braces {
                plan.is_irregular |= !path.is_empty();
                self.members(
                    plan,
                    offset,
                    member,
                    entries,
                    Some(std::mem::take(&mut path)),
                );
                // An empty member takes nothing.
                if entries.rest.len() > later.len() {
                    plan.is_irregular = true;
                    entries.advance();
                }
            } else {
                if let Initializer::Single(value) = initializer {
                    let typed = &self.typing[*value];
                    plan.is_irregular |= member.is_vector()
                        && typed.ty != *member
                        && !(later.is_empty() && typed.is_null());
                    count = count.filter(|_| !(is_aggregate && typed.ty.is_unknown()));
                }
                self.fill(plan, offset, member, initializer);
                entries.advance();
            }
            index = index.saturating_add(1);
            count = count.map(|count: usize| count.max(index));
        }
        count
    }

    /// The index that a designator names, and whether that is more than a nameless member around it.
    fn designated(&mut self, designator: &Designator, ty: &Ty) -> Option<(usize, bool)> {
        let (at, message): (&Token, _) = match (designator, ty) {
            (_, Ty::Unknown(_)) => return None,
            (Designator::Member(name), _) => {
                let body = ty.record_body();
                if let Some((body, &index)) = body
                    .as_ref()
                    .and_then(|body| Some((body, body.by_name.get(&name.sym)?)))
                {
                    return Some((index, body.members[index].name.is_some()));
                }
                (name, format!("`{ty}` has no member `{}`", self.text(name)))
            }
            (&Designator::Index(first, last), _) => {
                let ends: Result<Vec<_>, _> = [first]
                    .into_iter()
                    .chain(last)
                    .map(|end| self.constant(end))
                    .collect();
                let value = ends
                    .map_err(|problem| self.report(problem))
                    .ok()?
                    .pop()?
                    .0
                    .value;
                match (usize::try_from(value), ty) {
                    (Ok(index), Ty::Array(_, len)) if index < *len => return Some((index, true)),
                    (Ok(index), Ty::OpenArray(_)) => return Some((index, true)),
                    _ => (
                        &self.tree[first].at,
                        format!("`{ty}` has no element {value}"),
                    ),
                }
            }
        };
        self.invalid(at, message);
        None
    }
}
