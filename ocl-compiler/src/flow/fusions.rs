//! The integers that NVIDIA's assembler gets wrong where it fuses their instruction with the next.
//!
//! It loses a negation that a `min` or a `max` takes, which its optimiser also makes of any comparison. It misjudges the sign
//! of a negation or an `abs` of the least value, whether a `min` or a `max` of 16 bits is zero, and a borrow after `mul_hi`.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::sharing::bodies;
use crate::Scalar;
use crate::contract::{Binary, Unary};
use crate::program::Program;
use crate::tree::{
    Builtin, Code, Constant, ExprId, ExprKind, Initializer, Integral, ItemId, LoopForm, Meaning,
    StatementKind,
};

/// The expressions of these items that must not reach their use as they are, each with the operator that is to join it with a zero.
pub(crate) fn misfused(program: &Program, items: &BTreeSet<ItemId>) -> HashMap<ExprId, Binary> {
    let mut scan = Scan {
        program,
        found: HashMap::new(),
        doubtful: HashSet::new(),
        spared: HashSet::new(),
    };
    for (_, body) in bodies(program, items) {
        body.exprs
            .clone()
            .for_each(|id| scan.expression(ExprId(id)));
        for variable in &program.tree.declarators[body.declarators.clone()] {
            if let Some(Initializer::Single(value)) = variable.initializer {
                scan.stored(value);
            }
        }
        for statement in &program.tree.statements[body.statements.clone()] {
            scan.loop_head(&statement.kind);
        }
    }
    let open = scan.doubtful.difference(&scan.spared);
    for &id in open {
        scan.found.entry(id).or_insert(Binary::Add);
    }
    scan.found
}

struct Scan<'a> {
    program: &'a Program,
    found: HashMap<ExprId, Binary>,
    /// What may be a negation once a loop is unrolled or a function inlined, and the 16-bit sides of comparisons.
    doubtful: HashSet<ExprId>,
    /// What goes only into an address, into a product, into more of the same, or into the head of a loop.
    spared: HashSet<ExprId>,
}

impl Scan<'_> {
    fn varies(&self, id: ExprId) -> bool {
        self.program.typing[id].constant == Constant::No
    }

    fn integer(&self, id: ExprId) -> Option<Scalar> {
        let (scalar, _) = self.program.typing[id].ty.as_number()?;
        (!scalar.is_float()).then_some(scalar)
    }

    fn is_short(&self, id: ExprId) -> bool {
        self.varies(id) && self.integer(id).is_some_and(|scalar| scalar.size() == 2)
    }

    /// Whether an expression is a constant with its top bit set.
    fn is_negative(&self, id: ExprId) -> bool {
        let constant = self.program.typing[id].as_integer();
        constant.is_some_and(|(own, _)| own.value >> (8 * own.ty.size() - 1) & 1 == 1)
    }

    /// Hides a -1 that a variable or a choice takes, since it may become a factor.
    fn stored(&mut self, value: ExprId) {
        let constant = self.program.typing[value].as_integer();
        if constant.is_some_and(|(own, _)| own.value == -1) {
            self.doubtful.insert(value);
        }
    }

    /// That has a veil of its own, which a variant can lift to unroll the loop.
    fn loop_head(&mut self, statement: &StatementKind) {
        let tree = &self.program.tree;
        if let StatementKind::Loop(looped) = statement
            && let (LoopForm::For(first), Some(test)) = (looped.form, looped.test)
        {
            let starts = tree.children(Code::Statement(first)).into_iter();
            for own in (starts.chain([Code::Expr(test)])).flat_map(|own| tree.children(own)) {
                if let Code::Expr(id) = own {
                    self.spared.insert(tree.without_parens(id));
                }
            }
        }
    }

    /// Looks at an expression after its operands.
    fn expression(&mut self, id: ExprId) {
        let (tree, typing) = (&self.program.tree, &self.program.typing);
        if let ExprKind::Index(_, index) = tree[id].kind {
            self.spared.insert(tree.without_parens(index));
        }
        if !self.varies(id) || self.integer(id).is_none() {
            return;
        }
        let (found, op) = match (&tree[id].kind, &typing[id].meaning) {
            (ExprKind::Unary(Unary::Neg | Unary::BitNot, _), _) => {
                return self.doubtful.extend([id]);
            }
            (&ExprKind::Binary(op, a, b), _) => return self.operator(id, op, [a, b]),
            (&ExprKind::Assign(Some(Binary::Mul | Binary::Div | Binary::BitXor), _, by), _)
                if self.is_negative(by) =>
            {
                (by, Binary::Add)
            }
            (&ExprKind::Assign(None, _, value), _) => return self.stored(value),
            (&ExprKind::Select(_, yes, no), _) => {
                return yes.into_iter().chain([no]).for_each(|arm| self.stored(arm));
            }
            // An optimiser makes `0 - (by - zero)` a difference again.
            (&ExprKind::Assign(Some(Binary::Sub), _, by), _)
                if self.varies(by) && self.integer(by).is_some() =>
            {
                (by, Binary::Sub)
            }
            (ExprKind::Call(..), Meaning::Builtin(Builtin::Integer(function), _)) => match function
            {
                Integral::Abs | Integral::AbsDiff | Integral::MulHi => (id, Binary::Add),
                Integral::Min | Integral::Max | Integral::Clamp if self.is_short(id) => {
                    (id, Binary::Add)
                }
                _ => return,
            },
            _ => return,
        };
        self.found.insert(found, op);
    }

    fn operator(&mut self, id: ExprId, op: Binary, sides: [ExprId; 2]) {
        let tree = &self.program.tree;
        let inner = sides.map(|side| tree.without_parens(side));
        let is_doubtful = match op {
            Binary::Sub if self.varies(sides[1]) => true,
            Binary::Add | Binary::Sub => inner.iter().any(|side| self.doubtful.contains(side)),
            Binary::Mul | Binary::Div | Binary::BitXor => {
                sides.iter().any(|&side| self.is_negative(side))
            }
            Binary::Lt | Binary::Le | Binary::Gt | Binary::Ge => {
                let short = inner.map(|side| self.is_short(side).then_some(side));
                return self.doubtful.extend(short.into_iter().flatten());
            }
            _ => return,
        };
        self.doubtful.extend(is_doubtful.then_some(id));
        // A factor must stay known, for an unrolled filter to drop its zeros.
        if is_doubtful || op == Binary::Mul {
            self.spared.extend(inner);
        }
    }
}
