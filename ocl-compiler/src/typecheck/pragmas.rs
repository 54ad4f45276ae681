//! The pragmas whose effect the driver's text cannot keep.

use std::collections::HashSet;

use super::checker::Checker;
use crate::tree::{Item, ItemKind, PragmaId, PragmaKind, StatementKind};

impl Checker<'_> {
    /// Reports those among the tokens of the item at hand, once that has been checked.
    pub(super) fn pragmas(&mut self, item: &Item) {
        let tree = self.tree;
        // The passes move and drop code, but never a pragma of a function's own block.
        let block = match &item.kind {
            ItemKind::Function(_, Some(body)) => Some(&tree[body.block].kind),
            _ => None,
        };
        let may_move = block.is_some() || !self.facts.spelled_out.is_empty();
        let statements = match block {
            Some(StatementKind::Block(statements, _)) => &statements[..],
            _ => &[],
        };
        let fixed: HashSet<usize> = (statements.iter())
            .filter_map(|&id| match tree[id].kind {
                StatementKind::Pragma(pragma) => Some(pragma.0),
                _ => None,
            })
            .collect();
        for index in item.pragmas.clone() {
            let pragma = &tree[PragmaId(index)];
            let what = match pragma.kind {
                PragmaKind::Potent => format!("`#pragma {}`", pragma.text),
                PragmaKind::Pack(_) if may_move && !fixed.contains(&index) => {
                    "`#pragma pack` within a statement or a declaration".into()
                }
                _ => continue,
            };
            self.unmodelled(&pragma.at, &what);
        }
    }
}
