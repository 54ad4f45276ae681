//! The private variables that lie in memory, in functions that lead to a barrier and may be inlined.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::sharing::{bodies, parameters};
use super::stack::takes_memory;
use super::uses::Uses;
use crate::program::Program;
use crate::text::Token;
use crate::tree::{DeclaratorId, ItemId, ItemKind, Meaning};

#[derive(Default)]
pub(crate) struct Outlasting {
    pub(crate) variables: HashSet<DeclaratorId>,
    pub(crate) parameters: HashMap<ItemId, Vec<Token>>,
}

impl Outlasting {
    pub(crate) fn new(program: &Program, uses: &Uses, items: &BTreeSet<ItemId>) -> Self {
        let (tree, typing, mut this) = (&program.tree, &program.typing, Self::default());
        let in_memory = |id: DeclaratorId| {
            let own = typing.declared(id)?;
            tree[id]
                .name
                .filter(|_| takes_memory(own, uses.addressed.contains(&id)))
        };
        for (item, body) in bodies(program, items) {
            let ItemKind::Function(head, _) = tree[item].kind else {
                continue;
            };
            let function = typing.declared(tree.sole(head));
            if function.is_some_and(|own| uses.is_collective(&Meaning::Function(own.at.sym))) {
                let all = body.declarators.clone().map(DeclaratorId);
                this.variables
                    .extend(all.filter(|&id| in_memory(id).is_some()));
                let names = parameters(program, item).into_iter().filter_map(in_memory);
                this.parameters.insert(item, names.collect());
            }
        }
        this
    }
}
