//! The copies of functions, and the calls of them.

use super::images::confinement_of;
use super::instrumenter::{Instrumenter, Original, Outcome};
use super::library::{self, SKIP, STATE};
use super::type_names::{is_replaced, space_of};
use crate::flow::{escapes, uncovered};
use crate::text::{Problem, Symbol, Token};
use crate::tree::{
    Code, DeclaratorId, ExprId, ExprKind, ItemKind, Operand, Space, StatementKind, Storage, Ty,
};

/// What the name of a copy starts with.
const PREFIX: &str = "ocl_ext_checked_";

impl<'p> Instrumenter<'_, 'p> {
    pub(super) fn original(&self) -> Outcome<Original<'p>> {
        let (tree, typing) = (&self.checks.program.tree, self.draft.typing);
        let find = || {
            let ItemKind::Function(head, Some(body)) = &tree[self.item].kind else {
                return None;
            };
            let declared = typing.declared(tree.sole(*head))?;
            let Ty::Function(signature) = &declared.ty.ty else {
                return None;
            };
            let params = tree[tree.sole(*head)]
                .parameters()?
                .list
                .iter()
                .take(signature.params.len());
            let params =
                params.map(|&param| Some((tree.sole(param), typing.declared(tree.sole(param))?)));
            Some(Original {
                name: &declared.at,
                head: *head,
                result: &signature.result.ty,
                params: params.collect::<Option<_>>()?,
                body,
            })
        };
        find().ok_or_else(|| Problem::new("the analysis does not model the head of a function"))
    }

    /// Gives a body its tests.
    pub(super) fn body(&mut self, original: &Original<'_>) -> Outcome<()> {
        escapes(self.checks.program, original.body)?;
        for id in original.body.exprs.clone().map(ExprId) {
            if let ExprKind::Measure(operand) = self.draft.tree[id].kind {
                self.measure(id, operand)?;
            }
        }
        self.statement(original.body.block)
    }

    /// Keeps what `sizeof` and its kin give, although the copy's pointers are structs.
    fn measure(&mut self, id: ExprId, operand: Operand) -> Outcome<()> {
        let (tree, typing) = (&self.checks.program.tree, self.draft.typing);
        if let Some((size, _)) = typing[id].as_integer() {
            let suffix = if size.ty.is_signed() { "" } else { "UL" };
            self.spell(id, &format!("{}{suffix}", size.value));
        } else if let Operand::Value(value) = operand {
            for part in tree.exprs_within(Code::Expr(value)) {
                if let (ExprKind::Name, Ty::Pointer(pointee)) = (&tree[part].kind, &typing[part].ty)
                    && !is_replaced(&pointee.ty)
                {
                    let (base, lengths) = self.type_parts(&pointee.ty, &tree[part].at)?;
                    let space = space_of(pointee).qualifier();
                    self.spell(part, &format!("(({space}{base} (*){lengths})0)"));
                }
            }
        }
        Ok(())
    }

    /// Puts a text in the place of an expression.
    fn spell(&mut self, id: ExprId, text: &str) {
        let near = self.draft.tree[id].at;
        let new = self.draft.name(text, &near);
        self.draft.tree[id] = self.draft.tree[new].clone();
    }

    /// Turns the function into its copy, for other copies to call.
    pub(crate) fn function(&mut self) -> Outcome<()> {
        let (original, typing) = (self.original()?, self.draft.typing);
        let (name, block) = (original.name, original.body.block);
        let variables = original
            .body
            .declarators
            .clone()
            .filter_map(|id| typing.declared(DeclaratorId(id)));
        if let Some(own) = variables
            .into_iter()
            .find(|own| own.storage == Storage::Block && own.space() != Space::Private)
        {
            return Err(uncovered(
                &own.at,
                &format!("a `{}` variable of a kernel that is called", own.space()),
            ));
        }
        self.body(&original)?;
        let mut params = Vec::new();
        let mut confinements = Vec::new();
        for (index, (id, declared)) in original.params.iter().enumerate() {
            let own = self.param_name(*id, index);
            params.push(format!(
                "{} {own}",
                self.type_name(&declared.ty.ty, &declared.at)?
            ));
            confinements.extend(
                (declared.ty.ty == Ty::Sampler).then(|| format!("uint {}", confinement_of(&own))),
            );
        }
        params.extend(confinements);
        params.push(library::state_parameter(&mut self.checks.support));
        if self.checks.converged.contains(&name.sym) {
            params.push(format!("uint {SKIP}"));
            self.converge(&original)?;
        } else if is_replaced(original.result) {
            let zero = self.zero(original.result, name)?;
            let last = self
                .draft
                .statement("return", name, StatementKind::Return(Some(zero)));
            self.draft
                .edit_block(block, |_, statements| statements.push(last));
        }
        self.declare_sinks(block);
        let (result, copy) = (
            self.type_name(original.result, name)?,
            [PREFIX, self.checks.program.text(name)].concat(),
        );
        let params = params.join(", ");
        self.checks
            .support
            .need(&copy, |_| format!("static {result} $({params});"));
        let head = self.draft.declaration(&result, "", None, name);
        self.draft.tree[original.head].specifiers = self.draft.tree[head].specifiers.clone();
        let (own, title) = (
            self.draft.tree.sole(original.head),
            self.draft.token(&format!("{copy}({params})"), name),
        );
        (self.draft.tree[own].name, self.draft.tree[own].layers) =
            (Some(title), vec![Default::default()]);
        Ok(())
    }

    pub(super) fn param_name(&self, id: DeclaratorId, index: usize) -> String {
        let program = self.checks.program;
        program.tree[id].name.map_or_else(
            || format!("ocl_ext_unnamed{index}"),
            |name| program.text(&name).into(),
        )
    }

    pub(super) fn zero_initializer(&self, ty: &Ty) -> &'static str {
        if matches!(ty, Ty::Pointer(_) | Ty::Record(_) | Ty::Array(..)) {
            "{}"
        } else {
            "0"
        }
    }

    pub(super) fn zero(&mut self, ty: &Ty, at: &Token) -> Outcome<ExprId> {
        let text = format!(
            "(({}){})",
            self.type_name(ty, at)?,
            self.zero_initializer(ty)
        );
        Ok(self.draft.name(text, at))
    }

    pub(super) fn call_copy(&mut self, id: ExprId, name: Symbol) -> Outcome<()> {
        let (program, at) = (self.checks.program, self.draft.tree[id].at);
        let ExprKind::Call(_, written) = &program.tree[id].kind else {
            return Ok(());
        };
        let mut arguments = written
            .iter()
            .map(|&argument| self.value(argument))
            .collect::<Outcome<Vec<_>>>()?;
        let heads = program
            .outline
            .definitions(name)
            .filter_map(|function| program.typing.declared(function.nodes?.1));
        for head in heads {
            let Ty::Function(signature) = &head.ty.ty else {
                continue;
            };
            for (&sampler, _) in written
                .iter()
                .zip(&signature.params)
                .filter(|(_, param)| param.ty == Ty::Sampler)
            {
                arguments.push(self.draft.name(self.confinement(sampler), &at));
            }
        }
        arguments.push(self.draft.name(STATE, &at));
        if self.checks.converged.contains(&name) {
            arguments.push(self.draft.name(0, &at));
        }
        let callee = self
            .draft
            .name([PREFIX, program.symbols.text(name)].concat(), &at);
        self.draft.tree[id].kind = ExprKind::Call(callee, arguments);
        Ok(())
    }
}
