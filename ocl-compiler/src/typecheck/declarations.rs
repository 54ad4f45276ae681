//! Declarations of types, functions and variables, and where each may stand.

use std::rc::Rc;

use super::builtins::builtin_named;
use super::checker::Checker;
use super::scope::{Entity, Overload};
use crate::parse::builtin_type;
use crate::text::{Problem, Token};
use crate::tree::{
    Alias, Assertion, Attributed, Constant, Declaration, DeclarationId, DeclaratorId, Declared,
    Signature, Space, Specifier, Storage, Ty, Type, Word,
};
use crate::{Scalar, limits};

impl Checker<'_> {
    pub(super) fn declaration(&mut self, id: DeclarationId, has_body: bool) {
        let declaration = &self.tree[id];
        self.declared_at = (self.scope.depth() == 0).then_some(declaration.start);
        let specified = self.specifiers(declaration);
        self.declared_at = None;
        let classes = [Word::Static, Word::Extern, Word::Typedef];
        if classes
            .into_iter()
            .filter(|&class| declaration.says(class))
            .count()
            > 1
        {
            self.invalid(
                &declaration.at,
                "a declaration can be only one of `static`, `extern` and `typedef`",
            );
        }
        for &own in &declaration.declarators {
            let (ty, attributes) = self.declarator(&specified, declaration, own);
            let Some(name) = self.tree[own].name else {
                continue;
            };
            let declared = Declared {
                at: name,
                ty,
                storage: Storage::None,
                attributes,
            };
            let declared = match &declared.ty.ty {
                _ if declaration.says(Word::Typedef) => self.typedef(declared, own),
                Ty::Function(signature) => {
                    self.function(
                        declaration,
                        &name,
                        signature,
                        &declared.attributes,
                        has_body,
                    );
                    Rc::new(declared)
                }
                _ => self.variable(declaration, own, declared),
            };
            self.typing.declarators[own.0] = Some(declared);
        }
    }

    /// What the innermost block has already made of a name.
    fn earlier(&self, name: &Token) -> Option<Entity> {
        let bound = self
            .scope
            .name(name.sym)
            .filter(|bound| bound.1 == self.scope.depth())?;
        Some(bound.0.clone()).filter(|entity| !matches!(entity, Entity::Unknown))
    }

    pub(super) fn refuse_redefinition(&mut self, name: &Token) {
        let is_builtin = self.scope.depth() == 0 && Scalar::with_lanes(self.text(name)).is_some();
        if self.earlier(name).is_some() || is_builtin {
            self.invalid(name, format!("`{}` is declared twice", self.text(name)));
        }
    }

    fn typedef(&mut self, declared: Declared, id: DeclaratorId) -> Rc<Declared> {
        let (name, text) = (&declared.at, self.text(&declared.at));
        let ty = Type {
            align: declared.attributes.aligned.or(declared.ty.align),
            ..declared.ty.clone()
        };
        let changes_atomic = text.starts_with("atomic_")
            && builtin_type(text).is_some_and(|builtin| builtin.ty != ty.ty);
        match (self.earlier(name), Scalar::with_lanes(text)) {
            (Some(Entity::Typedef(old)), _) if agree(&old, &ty) => {
                // Compilers carry an attribute over from the first, but not one of a typedef that it names.
                if old.align.is_some() && old.align != ty.align {
                    let problem =
                        Problem::at(name, "this repeats a typedef with another alignment");
                    self.report(problem.unmodelled());
                }
            }
            // Drivers' macros, such as `as_uint`, name these types, and so do the passes.
            (None, number) if self.scope.depth() > 0 && (number.is_some() || changes_atomic) => {
                self.report(Problem::at(name, "this hides a built-in type").unmodelled());
            }
            (None, Some((scalar, lanes))) if ty.ty == Ty::Number(scalar, lanes) => {}
            _ => self.refuse_redefinition(name),
        }
        if self.tree[id].initializer.is_some() {
            self.invalid(name, "a typedef cannot have an initializer");
        }
        match (&ty.ty, &ty.alias) {
            _ if self.scope.depth() > 0 => {}
            (Ty::Record(record), _) => record.typedefs.borrow_mut().push(text.into()),
            (_, Alias::Enum(item)) => item.typedefs.borrow_mut().push(text.into()),
            _ => {}
        }
        self.declare(name, Entity::Typedef(ty));
        Rc::new(declared)
    }

    fn function(
        &mut self,
        declaration: &Declaration,
        name: &Token,
        signature: &Rc<Signature>,
        attributes: &Attributed,
        has_body: bool,
    ) {
        let text = self.text(name);
        if builtin_named(text).is_some() || text.starts_with("_Z") || text.starts_with("__builtin")
        {
            let problem = Problem::at(name, format!("`{text}` is the name of a built-in function"));
            let note = "the compiler may take either for the other, so give this one another name";
            self.report(problem.note(note).unmodelled());
        }
        if signature.is_variadic && text != "printf" && !text.starts_with("__") {
            self.invalid(
                name,
                "a function cannot take a variable number of arguments",
            );
        }
        if declaration.says(Word::Kernel) {
            self.kernels.insert(name.sym);
            if declaration.says(Word::Static) {
                self.unportable(name, "a kernel cannot be `static`");
            }
        } else if attributes.work_group.is_some() && !self.kernels.contains(&name.sym) {
            self.unportable(name, "only a kernel can have `reqd_work_group_size`");
        }
        if self.scope.depth() > 0 {
            self.uses(name.sym, false);
        }
        let mut forms = match self.scope.lookup(name.sym) {
            Some(Entity::Functions(forms)) => forms.clone(),
            _ => {
                self.refuse_redefinition(name);
                Vec::new()
            }
        };
        let is_overloadable = attributes.overloadable;
        let same_params = |old: &Overload| {
            let (ours, theirs) = (&signature.params, &old.signature.params);
            ours.len() == theirs.len()
                && ours
                    .iter()
                    .zip(theirs)
                    .all(|(a, b)| agree_in_value(&a.ty, &b.ty))
        };
        let plain = || {
            forms
                .iter()
                .position(|old| !old.is_overloadable && !is_overloadable)
        };
        match forms.iter().position(same_params).or_else(plain) {
            Some(index) => {
                let old = &mut forms[index];
                if !same_params(old)
                    || !agree_in_value(&old.signature.result.ty, &signature.result.ty)
                {
                    self.invalid(
                        name,
                        format!("`{text}` was declared earlier with other types"),
                    );
                } else if old.is_defined && has_body {
                    let what = if self.kernels.contains(&name.sym) {
                        "the kernel "
                    } else {
                        ""
                    };
                    self.invalid(name, format!("{what}`{text}` is defined twice"));
                }
                old.is_defined |= has_body;
            }
            None if forms.len() == limits::OVERLOADS => {
                self.unmodelled(
                    name,
                    &format!(
                        "more forms of a function than the limit of {}",
                        limits::OVERLOADS
                    ),
                );
            }
            None => forms.push(Overload {
                signature: signature.clone(),
                is_overloadable,
                is_defined: has_body,
            }),
        }
        self.declare(name, Entity::Functions(forms));
    }

    fn variable(
        &mut self,
        declaration: &Declaration,
        id: DeclaratorId,
        mut declared: Declared,
    ) -> Rc<Declared> {
        let (name, initializer) = (declared.at, &self.tree[id].initializer);
        let is_extern = declaration.says(Word::Extern);
        declared.storage = match self.scope.depth() {
            0 => Storage::File,
            _ if is_extern || declaration.says(Word::Static) => Storage::Lasting,
            _ => Storage::Block,
        };
        for specifier in &declaration.specifiers {
            if let Specifier::Word(Word::Inline | Word::Kernel, word) = specifier {
                self.invalid(
                    word,
                    format!("only a function can be `{}`", self.text(word)),
                );
            }
        }
        match self.earlier(&name) {
            Some(Entity::Variable(_, old, _)) if declared.storage == Storage::File || is_extern => {
                let is_defined =
                    initializer.is_some() && self.typing.definitions.contains_key(&name.sym);
                if is_defined || !agree(&old.ty, &declared.ty) {
                    self.refuse_redefinition(&name);
                } else if matches!(
                    (&old.ty.ty, &declared.ty.ty),
                    (Ty::Array(..), Ty::OpenArray(_))
                ) {
                    let problem = Problem::at(
                        &name,
                        "this array takes its length from another declaration",
                    );
                    self.report(problem.note("state the length here too").unmodelled());
                    declared.ty = old.ty.clone();
                }
            }
            _ => self.refuse_redefinition(&name),
        }
        if is_extern {
            self.uses(name.sym, false);
        }
        self.placement(&declared, initializer.is_some(), is_extern);
        let mut declared = Rc::new(declared);
        self.declare(&name, Entity::Variable(id, declared.clone(), Constant::No));
        if initializer.is_some() {
            let (ty, mut constant) = self.initialize(id, &declared.ty);
            let is_static =
                declared.storage != Storage::Block || declared.space() == Space::Constant;
            if is_static && constant == Constant::No {
                let message = format!(
                    "the initializer of `{}` must be a constant",
                    self.text(&name)
                );
                self.unportable(&name, message);
            }
            if !ty.qualifiers.is_read_only() || ty.qualifiers.is_volatile {
                constant = Constant::No;
            }
            if declared.storage == Storage::File {
                self.typing.definitions.insert(name.sym, id);
            }
            let (storage, attributes) = (declared.storage, declared.attributes.clone());
            declared = Rc::new(Declared {
                at: name,
                ty,
                storage,
                attributes,
            });
            self.declare(&name, Entity::Variable(id, declared.clone(), constant));
        }
        let is_tentative = is_extern || declared.storage == Storage::File && initializer.is_none();
        if !matches!(declared.ty.ty, Ty::Sampler | Ty::Unknown(_))
            && !matches!(declared.ty.ty.element(), Ty::Opaque(_))
            && !is_tentative
            && let Err(problem) = declared.ty.layout(&name)
        {
            self.report(problem);
        }
        declared
    }

    /// Judges the address space of a variable.
    fn placement(&mut self, declared: &Declared, has_value: bool, is_extern: bool) {
        let (name, text, space) = (&declared.at, self.text(&declared.at), declared.space());
        let is_outermost = self.function.is_kernel && self.scope.depth() == 1;
        self.refuse_half(&declared.ty.ty, name);
        match (declared.storage, space) {
            _ if declared.ty.ty.is_unknown() => {}
            (Storage::Block, Space::Private) => {}
            (Storage::Block, Space::Local) if has_value => {
                drop(self.invalid(name, "a `local` variable cannot have an initializer"))
            }
            (_, Space::Constant) if !has_value && !is_extern => {
                self.invalid(
                    name,
                    format!("`{text}` is `constant`, and so needs an initializer"),
                );
            }
            (Storage::Block, Space::Local | Space::Constant) if !is_outermost => {
                self.unportable(
                    name,
                    format!("a `{space}` variable must stand in the outermost block of a kernel"),
                );
            }
            (Storage::Block, Space::Local | Space::Constant) | (Storage::File, Space::Constant) => {
            }
            (Storage::File, _)
                if declared.ty.ty == Ty::Sampler
                    && declared.ty.qualifiers.is_const
                    && declared.ty.qualifiers.space.is_none() => {}
            (Storage::Lasting, Space::Constant) if is_extern => {}
            (Storage::File | Storage::Lasting, Space::Global | Space::Constant)
                if self.dialect.has_generic => {}
            (Storage::File, Space::Global) => {
                self.unportable(
                    name,
                    format!(
                        "`{text}` is at file scope, and so must be `constant` before OpenCL C 2.0"
                    ),
                );
            }
            (Storage::Lasting, Space::Global | Space::Constant) => {
                self.unportable(
                    name,
                    format!("`{text}` cannot outlast its block before OpenCL C 2.0"),
                );
            }
            _ => drop(self.invalid(
                name,
                format!("a variable that stands here cannot be `{space}`"),
            )),
        }
    }

    pub(super) fn assertion(&mut self, assertion: &Assertion) {
        if let Some(&condition) = assertion.arguments.first()
            && self.expression(condition).constant == Constant::Integer(0, Default::default())
        {
            self.invalid(&assertion.at, "this assertion fails");
        }
    }
}

/// Whether two declarations can be of one thing.
fn agree(a: &Type, b: &Type) -> bool {
    (a.qualifiers == b.qualifiers || a.ty.is_unknown() || b.ty.is_unknown())
        && agree_in_value(&a.ty, &b.ty)
}

fn agree_in_value(a: &Ty, b: &Ty) -> bool {
    match (a, b) {
        (Ty::Unknown(_), _) | (_, Ty::Unknown(_)) => true,
        (Ty::Array(_, ours), Ty::Array(_, theirs)) if ours != theirs => false,
        (Ty::Pointer(a), Ty::Pointer(b))
        | (Ty::Array(a, _) | Ty::OpenArray(a), Ty::Array(b, _) | Ty::OpenArray(b)) => agree(a, b),
        _ => a == b,
    }
}
