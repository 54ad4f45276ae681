//! Which class of pixel a kernel reads or writes an image as.

use std::collections::HashMap;

use crate::program::Program;
use crate::tree::{
    Builtin, DeclaratorId, ExprId, ExprKind, ImageFunction, ItemId, ItemKind, Meaning,
    StatementKind,
};
use crate::typecheck::builtin_named;
use crate::{PixelClass, Scalar};

/// Calls within calls that an image is followed through.
const DEPTH: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Usage {
    Unused,
    Only(PixelClass),
    Unclear,
}

/// The usages found so far, by parameter.
#[derive(Default)]
pub(super) struct Pixels(HashMap<DeclaratorId, Usage>);

impl Pixels {
    /// The one class that a function uses its parameter as, if there is one.
    pub(super) fn class(
        &mut self,
        program: &Program,
        function: ItemId,
        position: usize,
    ) -> Option<PixelClass> {
        match self.usage(program, function, position, 0) {
            Usage::Only(class) => Some(class),
            _ => None,
        }
    }

    fn usage(
        &mut self,
        program: &Program,
        function: ItemId,
        position: usize,
        depth: usize,
    ) -> Usage {
        let (tree, typing) = (&program.tree, &program.typing);
        let ItemKind::Function(head, Some(body)) = &tree[function].kind else {
            return Usage::Unclear;
        };
        let Some(&param) = tree[tree.sole(*head)]
            .parameters()
            .and_then(|parameters| parameters.list.get(position))
        else {
            return Usage::Unclear;
        };
        let param = tree.sole(param);
        if let Some(known) = self.0.get(&param) {
            return *known;
        }
        self.0.insert(param, Usage::Unclear);
        let is_image =
            |id: ExprId| matches!(typing[id].meaning, Meaning::Variable(own) if own == param);
        // Each mention of the image must turn out to be an argument.
        let (mut usage, mut unexplained) = (Usage::Unused, 0);
        for id in body.exprs.clone().map(ExprId) {
            match &tree[id].kind {
                ExprKind::Name => unexplained += usize::from(is_image(id)),
                ExprKind::Call(callee, arguments) => {
                    for position in
                        (0..arguments.len()).filter(|&position| is_image(arguments[position]))
                    {
                        unexplained -= 1;
                        usage = match (usage, self.passed(program, *callee, position, depth)) {
                            (Usage::Unused, one) | (one, Usage::Unused) => one,
                            (old, new) if old == new => old,
                            _ => Usage::Unclear,
                        };
                    }
                }
                _ => {}
            }
        }
        let mut statements = tree.statements[body.statements.clone()].iter();
        if unexplained > 0
            || statements.any(|statement| {
                matches!(
                    statement.kind,
                    StatementKind::Unparsed(..) | StatementKind::Assembly(_)
                )
            })
        {
            usage = Usage::Unclear;
        }
        self.0.insert(param, usage);
        usage
    }

    /// What a function does with its argument at `position`.
    fn passed(
        &mut self,
        program: &Program,
        callee: ExprId,
        position: usize,
        depth: usize,
    ) -> Usage {
        let callee = &program.tree[program.tree.without_parens(callee)].at;
        let mut definitions = program.outline.definitions(callee.sym);
        match (
            definitions.next(),
            definitions.next(),
            builtin_named(program.text(callee)),
        ) {
            (Some(function), None, _) if depth < DEPTH => {
                self.usage(program, function.item, position, depth + 1)
            }
            (
                None,
                _,
                Some(Builtin::Image(ImageFunction::Read(scalar) | ImageFunction::Write(scalar))),
            ) => Usage::Only(match scalar {
                Scalar::Int => PixelClass::Int,
                Scalar::Uint => PixelClass::Uint,
                _ => PixelClass::Float,
            }),
            (None, ..) if program.text(callee).starts_with("get_image_") => Usage::Unused,
            _ => Usage::Unclear,
        }
    }
}
