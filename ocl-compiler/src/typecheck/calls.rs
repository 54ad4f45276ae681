//! Calls, and the choice among the forms of an overloaded function.

use std::rc::Rc;

use super::builtins::{builtin_named, forms_of};
use super::checker::Checker;
use super::conversions::{Fit, Pointees};
use super::scope::Entity;
use crate::Scalar;
use crate::text::{Problem, Token};
use crate::tree::{
    Builtin, Constant, ExprId, ExprKind, Id, Meaning, Signature, Space, Ty, Type, Typed,
};

/// How well an argument fits a parameter. The best comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Exact,
    Promotion,
    Conversion,
    /// A scalar that fills a vector.
    Splat,
    FromVoid,
    /// A pointer to another type, which a compiler only warns of.
    OtherPointee,
}

/// Whether one form's arguments fit better than another's. A wrong pointee outweighs all else.
fn beats(ours: &[Rank], theirs: &[Rank]) -> bool {
    let is_worse = |a: &[Rank], b: &[Rank]| {
        a.iter()
            .zip(b)
            .any(|(a, b)| *a == Rank::OtherPointee && a != b)
    };
    let is_never_behind = || ours != theirs && ours.iter().zip(theirs).all(|(a, b)| a <= b);
    !is_worse(ours, theirs) && (is_worse(theirs, ours) || is_never_behind())
}

/// Whether a parameter of a built-in function stands for a form for each of several address spaces.
fn has_any_space(param: &Type) -> bool {
    matches!(&param.ty, Ty::Pointer(pointee) if pointee.qualifiers.space.is_none())
}

/// Why no form was chosen.
enum Miss {
    NoneFits,
    Ambiguous,
}

impl Checker<'_> {
    pub(super) fn call(&mut self, callee: ExprId, arguments: &[ExprId]) -> Typed {
        let (enclosed, callee) = (callee, self.tree.without_parens(callee));
        let (at, text) = (&self.tree[callee].at, self.text(&self.tree[callee].at));
        let args: Vec<Typed> = arguments
            .iter()
            .map(|&argument| self.value(argument))
            .collect();
        let bound = self
            .scope
            .name(at.sym)
            .filter(|_| matches!(self.tree[callee].kind, ExprKind::Name));
        let own = match bound.as_ref().map(|bound| &bound.0) {
            Some(Entity::Functions(own)) => &own[..],
            None if matches!(self.tree[callee].kind, ExprKind::Name) => &[],
            _ => {
                return match self.expression(callee).ty {
                    Ty::Unknown(_) => Typed::UNKNOWN,
                    ty => self.invalid(
                        at,
                        format!("this has the type `{ty}`, and cannot be called"),
                    ),
                };
            }
        };
        self.uses(at.sym, false);
        if enclosed != callee && !own.is_empty() {
            self.unportable(at, "the name of a function cannot stand in parentheses");
        }
        let builtin = builtin_named(text).filter(|_| own.iter().all(|form| form.is_overloadable));
        if let (Some(builtin), []) = (builtin, own) {
            self.note_effects(builtin, at, args.first());
        }
        let (signature, meaning) = match (own, builtin) {
            ([], None) => return self.unknown(at, true),
            ([], Some(Builtin::Reinterpret)) => return self.reinterpret(callee, arguments, &args),
            ([only], None) => {
                self.pass(&only.signature, at, arguments, &args);
                (only.signature.clone(), Meaning::Function(at.sym))
            }
            ([], Some(builtin)) => {
                let forms = forms_of(text);
                let chosen = match &forms[..] {
                    [only] if !only.params.iter().any(has_any_space) => {
                        self.pass(only, at, arguments, &args);
                        Some(only.clone())
                    }
                    _ => self.choose(&forms, at, &args),
                };
                let Some(chosen) = chosen else {
                    return Typed::UNKNOWN;
                };
                (chosen.clone(), Meaning::Builtin(builtin, chosen))
            }
            _ => {
                let mut all: Vec<_> = own.iter().map(|form| form.signature.clone()).collect();
                let builtins = builtin.map(|_| forms_of(text)).unwrap_or_default();
                all.extend(
                    builtins
                        .iter()
                        .filter(|form| own.iter().all(|own| own.signature.params != form.params))
                        .cloned(),
                );
                let Some(chosen) = self.choose(&all, at, &args) else {
                    return Typed::UNKNOWN;
                };
                (chosen, Meaning::Function(at.sym))
            }
        };
        for (&argument, param) in arguments.iter().zip(&signature.params) {
            self.converts(argument, &param.ty);
        }
        if matches!(
            meaning,
            Meaning::Builtin(Builtin::Convert { .. } | Builtin::Image(_), _)
        ) {
            self.note_precision(&signature.result.ty);
        }
        Typed {
            meaning,
            ..Typed::value(signature.result.ty.clone(), Constant::No)
        }
    }

    fn note_effects(&mut self, builtin: Builtin, at: &Token, first: Option<&Typed>) {
        let effects = &mut self.facts.effects;
        effects.group = effects.group.or(builtin.looks_at_group().then_some(at.sym));
        effects.global_size |= builtin.tells_global_size();
        effects.half |= builtin == Builtin::Image(crate::tree::ImageFunction::Write(Scalar::Half));
        if builtin == Builtin::Id(Id::Global) {
            effects.axes = effects.axes.max(match first.map(|axis| axis.constant) {
                Some(Constant::Integer(axis @ 0..3, _)) => axis as usize + 1,
                _ => 3,
            });
        }
    }

    /// Notes the extension that a type needs, which a function's name asks for.
    fn note_precision(&mut self, ty: &Ty) {
        self.facts.effects.double |= matches!(ty, Ty::Number(Scalar::Double, _));
        self.facts.effects.half |= matches!(ty, Ty::Number(Scalar::Half, _));
    }

    /// Passes arguments to a function that has one form, as if by assignment.
    fn pass(&mut self, signature: &Signature, at: &Token, arguments: &[ExprId], args: &[Typed]) {
        let (name, wanted) = (self.text(at), signature.params.len());
        if args.len() < wanted || (args.len() > wanted && !signature.is_variadic) {
            let noun = if wanted == 1 { "argument" } else { "arguments" };
            self.invalid(
                at,
                format!(
                    "`{name}` takes {wanted} {noun}, but is given {}",
                    args.len()
                ),
            );
            return;
        }
        for ((param, arg), &argument) in signature.params.iter().zip(args).zip(arguments) {
            self.assign(arg, &param.ty, &self.tree[argument].at, || {
                format!("be passed to `{name}` as")
            });
        }
    }

    /// `as_…`, which drivers define as macros.
    fn reinterpret(&mut self, callee: ExprId, arguments: &[ExprId], args: &[Typed]) -> Typed {
        let at = &self.tree[callee].at;
        let name = self.text(at);
        let Some(form) = forms_of(name).first().cloned() else {
            return Typed::UNKNOWN;
        };
        let to = &form.result.ty;
        self.note_precision(to);
        let [from] = args else {
            return self.invalid(
                at,
                format!("`{name}` takes 1 argument, but is given {}", args.len()),
            );
        };
        if matches!(from.ty, Ty::Pointer(_)) {
            self.converts(arguments[0], &Ty::SIZE);
        }
        if from.ty.size() != to.size() && !from.ty.is_unknown() {
            let message = format!(
                "`{name}` takes {} bytes, but `{}` has {}",
                to.size(),
                from.ty,
                from.ty.size()
            );
            // NVIDIA's are functions, which convert a scalar.
            match from.ty.is_arithmetic() {
                true => self.unportable(at, message),
                false => return self.invalid(at, message),
            }
        }
        // NVIDIA takes `as_size_t` for `as_uint`.
        if name.ends_with("_t") {
            self.facts.spelled_out.push((callee, format!("as_{to}")));
        }
        Typed {
            meaning: Meaning::Builtin(Builtin::Reinterpret, form.clone()),
            ..Typed::value(to.clone(), from.constant.with(Constant::Other))
        }
    }

    /// A value as a device without `double` has it, if the program could be built for one.
    pub(super) fn as_single(&self, typed: &Typed) -> Typed {
        match typed.ty {
            Ty::Number(Scalar::Double, 1) if !self.names_double => Typed {
                ty: Ty::Number(Scalar::Float, 1),
                ..typed.clone()
            },
            _ => typed.clone(),
        }
    }

    /// The form that the arguments fit best. If there is none, that has been reported.
    fn choose(
        &mut self,
        forms: &[Rc<Signature>],
        at: &Token,
        args: &[Typed],
    ) -> Option<Rc<Signature>> {
        if args.iter().any(|arg| arg.ty.is_unknown()) {
            return None;
        }
        if args
            .iter()
            .any(|arg| matches!(arg.ty, Ty::Opaque(name) if name.starts_with("image")))
        {
            self.unmodelled(at, "this kind of image");
            return None;
        }
        let miss = match self.best(forms.iter(), args) {
            Ok(form) => return Some(form),
            Err(miss) => miss,
        };
        let types: Vec<String> = args.iter().map(|arg| arg.ty.to_string()).collect();
        let (name, types) = (self.text(at), types.join(", "));
        let problem = match miss {
            Miss::Ambiguous => Problem::at(
                at,
                format!("`{name}({types})` is ambiguous: several forms fit it equally well"),
            )
            .note("cast the arguments to the types of the form that is meant"),
            Miss::NoneFits => {
                Problem::at(at, format!("`{name}` has no form that takes `({types})`"))
            }
        };
        // A device that has only `float` has fewer forms, and no constant of type `double`.
        let has = |form: &Signature, scalar| {
            form.params
                .iter()
                .any(|param| matches!(param.ty, Ty::Number(own, _) if own == scalar))
        };
        let fewer = forms.iter().filter(|form| {
            (self.names_double || !has(form, Scalar::Double))
                && (self.enables_half || !has(form, Scalar::Half))
        });
        let singles: Vec<Typed> = args.iter().map(|arg| self.as_single(arg)).collect();
        let mut chosen = self.best(fewer, &singles).ok();
        if chosen.is_none() && name == "atom_xchg" {
            // NVIDIA's has a form for `float`.
            chosen = self.best(forms_of("atomic_xchg").iter(), args).ok();
        }
        self.report(if chosen.is_some() {
            problem.unportable()
        } else {
            problem
        });
        chosen
    }

    /// The form that no argument fits worse than it fits another.
    fn best<'f>(
        &self,
        forms: impl Iterator<Item = &'f Rc<Signature>>,
        args: &[Typed],
    ) -> Result<Rc<Signature>, Miss> {
        let mut viable: Vec<(&Rc<Signature>, Vec<Rank>)> = Vec::new();
        let mut ranks = Vec::new();
        'forms: for form in forms {
            if form.params.len() != args.len() {
                continue;
            }
            ranks.clear();
            let mut is_exact = true;
            for (arg, param) in args.iter().zip(&form.params) {
                let Some(rank) = self.rank(arg, &param.ty) else {
                    continue 'forms;
                };
                is_exact &= matches!(rank, Rank::Exact);
                ranks.push(rank);
            }
            if is_exact {
                return Ok(form.clone());
            }
            viable.push((form, ranks.clone()));
        }
        let best = viable
            .iter()
            .reduce(|best, next| if beats(&next.1, &best.1) { next } else { best });
        let best = best.ok_or(Miss::NoneFits)?;
        match viable
            .iter()
            .all(|other| std::ptr::eq(other, best) || beats(&best.1, &other.1))
        {
            true => Ok(best.0.clone()),
            false => Err(Miss::Ambiguous),
        }
    }

    fn rank(&self, arg: &Typed, param: &Ty) -> Option<Rank> {
        Some(match (&arg.ty, param) {
            (&Ty::Number(from, count), &Ty::Number(to, lanes)) => match (count, lanes) {
                _ if from as u8 == to as u8 && count == lanes => Rank::Exact,
                (2.., _) => return None,
                (_, 2..) => Rank::Splat,
                _ if matches!((from, to), (Scalar::Float, Scalar::Double)) => Rank::Promotion,
                _ if matches!(to, Scalar::Int) && from.size() < 4 && !from.is_float() => {
                    Rank::Promotion
                }
                _ => Rank::Conversion,
            },
            (Ty::Bool, &Ty::INT) => Rank::Promotion,
            (Ty::Bool, Ty::Number(_, 2..)) => Rank::Splat,
            (Ty::Bool, Ty::Number(..)) | (Ty::Number(_, 1) | Ty::Pointer(_), Ty::Bool) => {
                Rank::Conversion
            }
            // It would fit the forms for all address spaces alike.
            (_, Ty::Pointer(to)) if arg.is_null() => {
                to.qualifiers.space.map(|_| Rank::Conversion)?
            }
            (Ty::Pointer(from), Ty::Pointer(to)) => {
                let (space, wanted) = (from.qualifiers.space?, to.qualifiers);
                let is_reachable = match wanted.space {
                    Some(wanted) => self.encloses(wanted, space),
                    None if wanted.is_const => true,
                    None if wanted.is_volatile => {
                        space != Space::Constant
                            && (space != Space::Private || self.dialect.has_generic)
                    }
                    None => space != Space::Constant,
                };
                let drops = (from.qualifiers.is_const && !wanted.is_const)
                    || (from.qualifiers.is_volatile && !wanted.is_volatile);
                match Pointees::of(from, to).filter(|_| is_reachable)? {
                    _ if drops => Rank::OtherPointee,
                    Pointees::Same if wanted.space.is_some_and(|wanted| wanted != space) => {
                        Rank::Promotion
                    }
                    Pointees::Same => Rank::Exact,
                    Pointees::Different if to.ty == Ty::Void => Rank::Conversion,
                    Pointees::Different if from.ty == Ty::Void => Rank::FromVoid,
                    Pointees::Different => Rank::OtherPointee,
                }
            }
            (from, to) if from == to || to.is_unknown() => Rank::Exact,
            (_, Ty::Sampler | Ty::Opaque(_)) if self.fit(arg, param) == Fit::Fits => {
                Rank::Conversion
            }
            _ => return None,
        })
    }
}
