//! The types that declarators derive: pointers, arrays and functions.

use std::rc::Rc;

use super::checker::Checker;
use super::scope::Entity;
use super::specifiers::Specified;
use crate::text::{Problem, Token, Verdict};
use crate::tree::{
    Alias, Attributed, Constant, Declaration, DeclarationId, DeclaratorId, Declared, ExprId,
    Parameters, Qualifiers, Signature, Space, Specifier, Storage, Suffix, Ty, Type, Word, too_deep,
};
use crate::{Scalar, limits};

impl Checker<'_> {
    /// The type of one declared thing, and its attributes with those of the specifiers.
    pub(super) fn declarator(
        &mut self,
        base: &Specified,
        declaration: &Declaration,
        id: DeclaratorId,
    ) -> (Type, Attributed) {
        let (declarator, mut attributes) = (&self.tree[id], base.attributes.clone());
        let (at, mut pointers) = (declarator.name.unwrap_or(declaration.at), Vec::new());
        if let Some(name) = &declarator.name {
            self.coin(name);
        }
        for (index, layer) in declarator.layers.iter().enumerate() {
            let (aligned, had_lanes) = (attributes.aligned, attributes.lanes.is_some());
            self.attributes(&layer.before, &mut attributes);
            let starts_parentheses = index > 0 && aligned != attributes.aligned;
            if starts_parentheses
                || (self.is_in_parentheses
                    && declarator.name.is_none()
                    && attributes.aligned.is_some())
            {
                self.unmodelled(&at, "`aligned` at the start of parentheses");
            }
            // NVIDIA's compiler crashes on it.
            if index > 0 && !had_lanes && attributes.lanes.is_some() {
                self.unmodelled(&at, "`ext_vector_type` at the start of parentheses");
            }
            pointers.extend(
                layer
                    .pointers
                    .iter()
                    .map(|(_, words)| self.qualifiers(words, &mut attributes)),
            );
            self.attributes(&layer.after, &mut attributes);
        }
        let is_half = matches!(base.ty.ty, Ty::Number(Scalar::Half, _))
            && declarator.layers[0].pointers.is_empty();
        let is_alias = declaration.says(Word::Typedef) && declarator.is_plain();
        self.facts.effects.half |= is_half && !is_alias && !self.is_measured;
        // A fault in an attribute of a function is the function's, and not its result's.
        let mut ty = match declarator.parameters() {
            Some(_) => base.ty.clone(),
            None => self.attributed(base.ty.clone(), &attributes),
        };
        if let Some((_, lanes)) = attributes.lanes
            && (declarator.parameters().is_some() || matches!(ty.ty, Ty::Function(_)))
        {
            self.unmodelled(
                &lanes,
                "`ext_vector_type` on a function, which needs a typedef",
            );
        }
        let mut pointers = pointers.into_iter();
        for layer in &declarator.layers {
            for ((star, _), qualifiers) in layer.pointers.iter().zip(pointers.by_ref()) {
                ty = match qualifiers {
                    Ok(qualifiers) => self.pointer(ty, star).qualified(qualifiers),
                    Err(problem) => self.spoilt(problem),
                };
                ty = self.within_limit(ty, &at);
            }
            for suffix in layer.suffixes.iter().rev() {
                ty = match suffix {
                    Suffix::Array {
                        at,
                        qualifiers,
                        len,
                    } => self.array(ty, at, qualifiers, *len),
                    Suffix::Function(parameters) => self.function_type(ty, parameters),
                };
                ty = self.within_limit(ty, &at);
            }
        }
        self.rests_on(&ty, &at);
        (ty, attributes)
    }

    fn within_limit(&mut self, ty: Type, at: &Token) -> Type {
        if ty.depth > limits::NESTING {
            self.spoilt(too_deep(at))
        } else {
            ty
        }
    }

    /// Notes what the layout of a type, and of all that it points to, takes the device to be.
    fn rests_on(&mut self, ty: &Type, at: &Token) {
        match &ty.ty {
            Ty::Function(signature) => return self.rests_on(&signature.result, at),
            Ty::Pointer(inner) | Ty::Array(inner, _) | Ty::OpenArray(inner) => {
                self.rests_on(inner, at)
            }
            Ty::Void | Ty::Image(..) | Ty::Sampler | Ty::Opaque(_) | Ty::Unknown(_) => return,
            Ty::Bool | Ty::Number(..) | Ty::Record(_) => {}
        }
        if let Alias::Enum(item) = &ty.alias
            && item
                .body()
                .is_none_or(|body| ty.ty != Ty::Number(body.repr, 1))
        {
            self.unmodelled(at, "an enum that is named before it is defined");
        }
        match &ty.ty {
            Ty::Array(..) | Ty::OpenArray(_) => self.facts.assumptions |= ty.assumptions,
            _ => {
                self.facts.assumptions |= ty
                    .layout(at)
                    .map(|layout| layout.assumptions)
                    .unwrap_or_default()
            }
        }
    }

    pub(super) fn pointer(&mut self, pointee: Type, at: &Token) -> Type {
        match pointee.ty {
            Ty::Function(_) => {
                return self.spoilt(Problem::at(at, "OpenCL C has no pointers to functions"));
            }
            Ty::Image(..) | Ty::Sampler => {
                drop(self.invalid(at, format!("nothing can point to `{}`", pointee.ty)))
            }
            _ => {}
        }
        let space = pointee
            .qualifiers
            .space
            .unwrap_or(self.dialect.default_space());
        Type::new(Ty::Pointer(Rc::new(
            pointee.qualified(Qualifiers::of(space)),
        )))
    }

    fn array(
        &mut self,
        element: Type,
        at: &Token,
        qualifiers: &[Specifier],
        len: Option<ExprId>,
    ) -> Type {
        for specifier in qualifiers {
            // These promise a compiler that a parameter is not null, or shares nothing.
            if let Specifier::Word(word, token) = specifier
                && !matches!(word, Word::Const | Word::Volatile)
            {
                self.unmodelled(token, "this word within an array's brackets");
            }
        }
        if !matches!(element.ty, Ty::Opaque(_) | Ty::Unknown(_) | Ty::Array(..))
            && let Err(problem) = element.layout(at)
        {
            self.report(problem);
        }
        let (element, Some(len)) = (Rc::new(element.clone()), len) else {
            return Type::new(Ty::OpenArray(Rc::new(element)));
        };
        let length = self.constant(len).and_then(|(integer, assumptions)| {
            let refusal = |_| {
                Problem::at(
                    &self.tree[len].at,
                    format!("an array cannot have {} elements", integer.value),
                )
            };
            Ok((
                usize::try_from(integer.value).map_err(refusal)?,
                assumptions,
            ))
        });
        match length {
            Ok((len, assumptions)) => Type {
                assumptions,
                ..Type::new(Ty::Array(element, len))
            },
            // As a parameter it is a pointer all the same.
            Err(problem) => {
                let note = "the length of an array must be known when the kernel is built";
                let varies = problem.verdict == Verdict::Invalid
                    && self.typing[len].constant == Constant::No;
                let problem = if varies { problem.note(note) } else { problem };
                self.report(problem.clone());
                Type {
                    alias: Alias::Unsized(Rc::new(problem)),
                    ..Type::new(Ty::OpenArray(element))
                }
            }
        }
    }

    fn function_type(&mut self, result: Type, parameters: &Parameters) -> Type {
        let at = &parameters.at;
        match &result.ty {
            Ty::Array(..) | Ty::OpenArray(_) | Ty::Function(_) | Ty::Image(..) | Ty::Sampler => {
                self.invalid(at, format!("a function cannot return `{}`", result.ty));
            }
            _ if result.qualifiers.space.is_some() => {
                self.unportable(at, "a result cannot have an address space")
            }
            _ => self.refuse_half(&result.ty, at),
        }
        self.scope.enter();
        let outer = std::mem::replace(&mut self.is_in_parentheses, true);
        let mut params: Vec<Type> = parameters
            .list
            .iter()
            .map(|&param| self.parameter(param))
            .collect();
        self.is_in_parentheses = outer;
        self.scope.leave();
        if let ([only], [id]) = (&params[..], &parameters.list[..])
            && only.ty == Ty::Void
            && self.tree[self.tree.sole(*id)].name.is_none()
        {
            params.clear();
        } else if params.iter().any(|param| param.ty == Ty::Void) {
            self.invalid(at, "a parameter cannot have the type `void`");
        }
        let is_variadic = parameters.ellipsis.is_some();
        Type::new(Ty::Function(Rc::new(Signature {
            result,
            params,
            is_variadic,
        })))
    }

    fn parameter(&mut self, id: DeclarationId) -> Type {
        let (declaration, own) = (&self.tree[id], self.tree.sole(id));
        let specified = self.specifiers(declaration);
        self.refuse_storage(declaration, "a parameter");
        let (mut ty, attributes) = self.declarator(&specified, declaration, own);
        let name = self.tree[own].name;
        let at = name.unwrap_or(declaration.at);
        match &ty.ty {
            Ty::Array(element, _) | Ty::OpenArray(element) => {
                ty = self.pointer(Type::clone(element), &at)
            }
            Ty::Function(_) => ty = self.pointer(ty, &at),
            Ty::Image(..) | Ty::Unknown(_) => {}
            _ if matches!(ty.qualifiers.space, None | Some(Space::Private)) => {
                self.refuse_half(&ty.ty, &at)
            }
            _ => {
                let message = format!(
                    "the parameter `{}` has an address space, but is no pointer",
                    self.text(&at)
                );
                self.report(Problem::at(&declaration.at, message).note("is a `*` missing?"));
            }
        }
        let declared = Rc::new(Declared {
            at,
            ty: ty.clone(),
            storage: Storage::Block,
            attributes,
        });
        self.typing.declarators[own.0] = Some(declared.clone());
        if let Some(name) = name {
            if self
                .scope
                .name(name.sym)
                .is_some_and(|bound| bound.1 == self.scope.depth())
            {
                self.invalid(
                    &name,
                    format!("there are two parameters named `{}`", self.text(&name)),
                );
            }
            self.declare(&name, Entity::Variable(own, declared, Constant::No));
        }
        ty
    }

    /// A type as a cast has it.
    pub(super) fn type_name(&mut self, id: DeclarationId) -> Type {
        let (declaration, own) = (&self.tree[id], self.tree.sole(id));
        let outer = std::mem::replace(&mut self.is_in_parentheses, true);
        let specified = self.specifiers(declaration);
        self.refuse_storage(declaration, "a type's name");
        let (ty, attributes) = self.declarator(&specified, declaration, own);
        self.is_in_parentheses = outer;
        let declared = Declared {
            at: declaration.at,
            ty: ty.clone(),
            storage: Storage::None,
            attributes,
        };
        self.typing.declarators[own.0] = Some(Rc::new(declared));
        ty
    }

    /// A type of which no value is made.
    pub(super) fn measured_type(&mut self, id: DeclarationId) -> Type {
        let outer = std::mem::replace(&mut self.is_measured, true);
        let ty = self.type_name(id);
        self.is_measured = outer;
        ty
    }

    pub(super) fn refuse_storage(&mut self, declaration: &Declaration, what: &str) {
        for specifier in &declaration.specifiers {
            if let Specifier::Word(
                Word::Static | Word::Extern | Word::Typedef | Word::Inline,
                word,
            ) = specifier
            {
                self.invalid(word, format!("{what} cannot be `{}`", self.text(word)));
            }
        }
    }

    pub(super) fn refuse_half(&mut self, ty: &Ty, at: &Token) {
        if *ty.element() == Ty::Number(Scalar::Half, 1) && !self.enables_half {
            self.unportable(
                at,
                "a value of type `half` needs `#pragma OPENCL EXTENSION cl_khr_fp16 : enable`",
            );
        }
    }
}
