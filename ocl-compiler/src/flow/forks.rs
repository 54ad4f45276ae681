//! The places around each fork: a branch that all items of a group take alike, and that decides which barrier is next.

use std::collections::{BTreeSet, HashSet};

use super::sharing::bodies;
use super::uses::Uses;
use super::variation::Variation;
use crate::program::Program;
use crate::tree::{Code, ItemId, ItemKind, Meaning, Prefix, StatementId, StatementKind};

/// The ways in which a statement may change which barrier is next, as bits.
type Ways = u8;
const WAITS: Ways = 1;
const RETURNS: Ways = 2;
const BREAKS: Ways = 4;
const CONTINUES: Ways = 8;

/// The statements that are a fork, follow one, or start one of its arms. Each is reached by all items or by none.
pub(crate) fn around_forks(
    program: &Program,
    uses: &Uses,
    variation: &Variation,
    items: &BTreeSet<ItemId>,
) -> HashSet<StatementId> {
    let (tree, converged) = (&program.tree, variation.converged(program, uses));
    let mut forks = Forks {
        program,
        uses,
        found: Vec::new(),
        uniform: &variation.uniform,
    };
    for (item, body) in bodies(program, items) {
        if let ItemKind::Function(head, _) = tree[item].kind
            && let Some(name) = tree[tree.sole(head)].name
            && uses.is_collective(&Meaning::Function(name.sym))
            && !converged.contains(&name.sym)
        {
            // Its call may be an arm of `&&`, `||` or `?:`.
            forks
                .found
                .extend((!uses.kernels.contains(&name.sym)).then_some(body.block));
            forks.visit(body.block);
        }
    }
    let found = forks.found.into_iter();
    found.filter(|id| variation.uniform.contains(id)).collect()
}

struct Forks<'a> {
    program: &'a Program,
    uses: &'a Uses,
    /// The statements that all items reach if one does.
    uniform: &'a HashSet<StatementId>,
    found: Vec<StatementId>,
}

impl Forks<'_> {
    fn visit(&mut self, id: StatementId) -> Ways {
        let (tree, first) = (&self.program.tree, self.found.len());
        let kind = &tree[id].kind;
        let mut ways = match kind {
            _ if !self.uniform.contains(&id) => 0,
            StatementKind::Return(_) => RETURNS,
            StatementKind::Break => BREAKS,
            StatementKind::Continue => CONTINUES,
            _ => 0,
        };
        let (mut arms, mut follows_fork) = (Vec::new(), false);
        for child in tree.children(Code::Statement(id)) {
            let Code::Statement(inner) = child else {
                let mut all = tree.exprs_within(child);
                if all.any(|id| self.uses.is_collective(&self.program.typing[id].meaning)) {
                    ways |= WAITS;
                }
                continue;
            };
            let (before, own) = (self.found.len(), self.visit(inner));
            let has_fork = self.found.len() > before;
            if follows_fork && matches!(kind, StatementKind::Block(..)) {
                self.found.push(inner);
            }
            arms.extend((own & WAITS != 0).then_some(inner));
            (ways, follows_fork) = (ways | own, has_fork && own != 0);
        }
        match kind {
            StatementKind::If(..) => self.found.extend(arms),
            StatementKind::Loop(looped) => {
                ways &= !(BREAKS | CONTINUES);
                self.found.push(looped.body);
                if ways & WAITS == 0 {
                    self.found.truncate(first);
                }
            }
            StatementKind::Switch(..) => {
                ways &= !BREAKS;
                if ways == 0 {
                    self.found.truncate(first);
                }
            }
            // Nothing may come between a loop and its attributes.
            StatementKind::Prefixed(prefixes, inner) => {
                let is_case = |own: &Prefix| matches!(own, Prefix::Case(..) | Prefix::Default(_));
                if self.found.pop_if(|last| last == inner).is_some() || prefixes.iter().any(is_case)
                {
                    self.found.push(id);
                }
                return ways;
            }
            _ => return ways,
        }
        self.found.extend((ways != 0).then_some(id));
        ways
    }
}
