//! Branches that no item takes, at which an unsound analysis of a CPU's driver stops.
//!
//! Intel's turns a kernel's first tests of an id into the bounds of its loop over the items. PoCL keeps one
//! copy, across a barrier, of what it takes to be the same for all items, and from version 7 puts barriers of its
//! own into each loop that it takes all items to run alike. It takes all to vary that follows a branch on the item,
//! unless one side of that is where the ways meet.

use super::definer::Definer;
use crate::Scalar;
use crate::contract::Binary;
use crate::passes::draft::Draft;
use crate::rounding::{BARE_ID, VARY};
use crate::text::Token;
use crate::tree::{
    Builtin, Code, DeclaratorId, ExprId, ExprKind, Id, Initializer, Meaning, StatementId,
    StatementKind,
};

/// What has those branches. It is told whether PoCL needs its own.
pub(crate) const OPEN: &str = "ocl_ext_open";

impl Definer<'_, '_> {
    /// Gives them to a kernel that has not been rewritten yet. They follow its plain guards, without
    /// which Intel's driver would mask every access, and take up to twelve times as long.
    pub(super) fn open(&mut self, kernel: &Token, params: Vec<DeclaratorId>, block: StatementId) {
        let waits = self.uses.is_collective(&Meaning::Function(kernel.sym));
        self.support.need(OPEN, |support| {
            let intel = "#if defined(cl_intel_vec_len_hint)\n\
                         if (get_global_offset(0) == ~(size_t)0) { volatile int cell = 0; }\n";
            let pocl = format!("#elif defined(POCL_DEVICE_ADDRESS_BITS)\n{VARY}\n");
            // Without optimisation, a test of a parameter would itself be a branch that all items take alike.
            for (varies, more) in ["", &pocl].into_iter().enumerate() {
                support.function(format!("{OPEN}_{varies}"), |_| {
                    format!("void $(void) {{\n{intel}{more}#endif\n}}")
                });
            }
            "#define $(varies) $_##varies()".into()
        });
        let mut guards = Guards {
            draft: self.draft,
            params,
            ids: Vec::new(),
            bounded: Vec::new(),
            is_signed: None,
        };
        let place = if waits { None } else { guards.end(block) };
        let loops =
            (guards.loops_if_unbranched(place.as_ref(), block)).filter(|_| !waits && !self.is_copy);
        for (id, ty, axis) in guards.bounded {
            self.bare(id, ty, axis);
        }
        // The branch would cost a short kernel a fifth on Intel's driver. PoCL vectorises a lone loop across
        // the items, which is right unless it repeats a load.
        let varies = match loops {
            Some(0) => return,
            Some(1) => self.hazards.unsteady.contains(&block),
            _ => true,
        };
        let near = self.draft.tree[block].at;
        let call = (self.draft).line(&format!("{OPEN}({})", u8::from(varies)), &near);
        match place {
            None => self.draft.prepend(block, vec![call]),
            Some(Place::After(index)) => {
                (self.draft).edit_block(block, |_, all| all.insert(index + 1, call))
            }
            Some(Place::Within(test, body)) => {
                let both = self.draft.block(vec![call, body], &near);
                if let StatementKind::If(branches, _) = &mut self.draft.tree[test].kind {
                    branches[0].body = both;
                }
            }
        }
    }

    /// Has the name of a variable that holds the global id along an axis stand for that id as the driver knows it.
    fn bare(&mut self, id: ExprId, ty: Scalar, axis: i128) {
        let near = self.draft.tree[id].at;
        let name = self.draft.text(&near).to_owned();
        let bare = format!("{BARE_ID}({name}, {}, {axis})", ty.name());
        let bare = self.draft.name(bare, &near);
        self.draft.replace(id, bare);
    }
}

/// Where the plain guards end.
enum Place {
    /// After the statement of the kernel's block with this index.
    After(usize),
    /// At the start of the body of this `if`.
    Within(StatementId, StatementId),
}

/// The guards that Intel's driver gets right: an id is below a parameter, or above a literal. It goes
/// wrong where the id takes part in arithmetic, where an optimiser finds that one id alone passes, and
/// where it joins a signed bound with an unsigned one.
struct Guards<'a, 'p> {
    draft: &'a Draft<'p>,
    params: Vec<DeclaratorId>,
    /// The variables that hold a global id, each with its axis.
    ids: Vec<(DeclaratorId, i128)>,
    /// Their names in the guards, each with its type and its axis.
    bounded: Vec<(ExprId, Scalar, i128)>,
    /// Whether the guards so far compare with a sign.
    is_signed: Option<bool>,
}

impl Guards<'_, '_> {
    fn end(&mut self, block: StatementId) -> Option<Place> {
        let (tree, mut place) = (&self.draft.tree, None);
        let StatementKind::Block(statements, _) = &tree[block].kind else {
            return None;
        };
        for (index, &id) in statements.iter().enumerate() {
            match &tree[id].kind {
                &StatementKind::Declare(own)
                    if tree[own].declarators.iter().all(|&each| self.declare(each)) => {}
                StatementKind::If(branches, None) if branches.len() == 1 => {
                    let (test, body) = (branches[0].test, branches[0].body);
                    let only = match &tree[body].kind {
                        StatementKind::Block(all, _) if all.len() == 1 => all[0],
                        _ => body,
                    };
                    if matches!(tree[only].kind, StatementKind::Return(None)) {
                        if !self.is_plain(test, false) {
                            break;
                        }
                        place = Some(Place::After(index));
                    } else if index + 1 == statements.len() && self.is_plain(test, true) {
                        return Some(Place::Within(id, body));
                    } else {
                        break;
                    }
                }
                _ => break,
            }
        }
        place
    }

    /// How many loops follow the plain guards, if nothing else there could become a branch.
    fn loops_if_unbranched(&self, place: Option<&Place>, block: StatementId) -> Option<usize> {
        let tree = &self.draft.tree;
        let rest = match place {
            Some(&Place::Within(_, body)) => vec![Code::Statement(body)],
            Some(&Place::After(index)) => {
                tree.children(Code::Statement(block)).split_off(index + 1)
            }
            None => vec![Code::Statement(block)],
        };
        let mut loops = 0;
        let mut all = rest.into_iter().flat_map(|code| tree.within(code));
        let is_unbranched = all.all(|code| match code {
            Code::Variable(_) => true,
            Code::Statement(id) => match tree[id].kind {
                StatementKind::Loop(_) => {
                    loops += 1;
                    true
                }
                StatementKind::Block(..)
                | StatementKind::Declare(_)
                | StatementKind::Evaluate(_) => true,
                _ => false,
            },
            Code::Expr(id) => match tree[id].kind {
                ExprKind::Binary(op, ..) => !matches!(op, Binary::And | Binary::Or),
                ExprKind::Select(_, yes, no) => {
                    yes.is_some_and(|yes| self.is_literal(yes)) && self.is_literal(no)
                }
                ExprKind::Call(..) => matches!(
                    self.meaning(id),
                    Some(Meaning::Builtin(
                        Builtin::Id(_) | Builtin::Load(_) | Builtin::Store(_),
                        _
                    ))
                ),
                _ => true,
            },
        });
        is_unbranched.then_some(loops)
    }

    /// Whether a variable starts as an id, or by sums and products of variables and literals.
    fn declare(&mut self, variable: DeclaratorId) -> bool {
        let tree = &self.draft.tree;
        let Some(Initializer::Single(value)) = tree[variable].initializer else {
            return tree[variable].initializer.is_none();
        };
        if let ExprKind::Call(_, axis) = &tree[value].kind {
            let is_id = matches!(
                self.meaning(value),
                Some(Meaning::Builtin(Builtin::Id(Id::Global), _))
            );
            let axis = axis.first().filter(|_| is_id);
            let axis = axis.and_then(|&axis| self.literal(axis));
            // A guard on any further one does not count as plain.
            let kept = axis.filter(|_| self.ids.len() < 8);
            self.ids.extend(kept.map(|axis| (variable, axis)));
            return axis.is_some();
        }
        tree.exprs_within(Code::Expr(value)).all(|id| {
            self.draft.typed(id).is_some()
                && matches!(
                    tree[id].kind,
                    ExprKind::Name
                        | ExprKind::Literal
                        | ExprKind::Paren(_)
                        | ExprKind::Binary(Binary::Add | Binary::Sub | Binary::Mul, ..)
                )
        })
    }

    /// Whether a test is made of such bounds. `passes` is its value for the items that go on.
    fn is_plain(&mut self, test: ExprId, passes: bool) -> bool {
        let tree = &self.draft.tree;
        let (mut pending, join) = (vec![test], if passes { Binary::And } else { Binary::Or });
        while let Some(part) = pending.pop() {
            let ExprKind::Binary(op, id, bound) = tree[tree.without_parens(part)].kind else {
                return false;
            };
            if op == join {
                pending.extend([id, bound]);
                continue;
            }
            let is_strict = op == if passes { Binary::Lt } else { Binary::Ge };
            let is_upper = match op {
                Binary::Lt | Binary::Le => passes,
                Binary::Gt | Binary::Ge => !passes,
                _ => return false,
            };
            let param = match tree[bound].kind {
                ExprKind::Binary(Binary::Add | Binary::Sub, param, by) if self.is_literal(by) => {
                    param
                }
                _ => bound,
            };
            let Some((own, axis)) = self.id(id) else {
                return false;
            };
            let param = self
                .variable(param)
                .filter(|own| self.params.contains(&own.0));
            let is_signed = own == Scalar::Int;
            let is_right = match (own, param.map(|own| own.1)) {
                (Scalar::Int, _) if !is_upper => self.is_literal(bound),
                (Scalar::Int, Some(Scalar::Int)) => true,
                (Scalar::Uint | Scalar::Ulong, Some(Scalar::Int | Scalar::Uint)) => is_strict,
                _ => false,
            };
            if !is_right || *self.is_signed.get_or_insert(is_signed) != is_signed {
                return false;
            }
            self.bounded.push((id, own, axis));
        }
        true
    }

    fn meaning(&self, id: ExprId) -> Option<&Meaning> {
        Some(&self.draft.typed(id)?.meaning)
    }

    /// The scalar variable that an expression is the name of, with its type.
    fn variable(&self, id: ExprId) -> Option<(DeclaratorId, Scalar)> {
        let typed = self.draft.typed(id)?;
        match (
            &self.draft.tree[id].kind,
            &typed.meaning,
            typed.ty.as_number()?,
        ) {
            (ExprKind::Name, &Meaning::Variable(own), (scalar, 1)) => Some((own, scalar)),
            _ => None,
        }
    }

    /// The type and the axis of an expression that is the name of a global id.
    fn id(&self, id: ExprId) -> Option<(Scalar, i128)> {
        let (variable, ty) = self.variable(id)?;
        let (_, axis) = self.ids.iter().find(|own| own.0 == variable)?;
        Some((ty, *axis))
    }

    /// The value of an expression that is a small literal `int`.
    fn literal(&self, id: ExprId) -> Option<i128> {
        let (own, _) = self.draft.typed(id)?.as_integer()?;
        let is_literal = matches!(self.draft.tree[id].kind, ExprKind::Literal);
        (is_literal && own.ty == Scalar::Int && own.value <= 1 << 16).then_some(own.value)
    }

    fn is_literal(&self, id: ExprId) -> bool {
        self.literal(id).is_some()
    }
}
