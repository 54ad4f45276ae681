//! The chosen items of a program, with the pragmas that hold for them.

use std::collections::BTreeSet;

use super::writer::Writer;
use crate::text::{Sources, Symbols, Token};
use crate::tree::{Item, ItemId, ItemKind, PragmaId, PragmaKind, Tree};

/// The warnings that clang spares what a macro made, which it can no longer tell.
const SPARED: &str = "constant-logical-operand empty-body misleading-indentation parentheses self-assign \
    tautological-compare unused-value";

/// The items to print.
#[derive(Default)]
pub(crate) struct Selected<'a> {
    pub(crate) from_nodes: BTreeSet<ItemId>,
    /// Those that `unsafe` kernels reach. Unless they are among the others, they are printed from `tokens`, whatever syntax they hold.
    pub(crate) as_written: BTreeSet<ItemId>,
    pub(crate) tokens: &'a [Token],
}

/// What goes before the printed text.
pub(crate) fn prelude() -> String {
    let ignore = |warning| format!("#pragma clang diagnostic ignored \"-W{warning}\"\n");
    let spared: String = SPARED.split(' ').map(ignore).collect();
    format!(
        "#ifdef __clang__\n{}{spared}#endif\n",
        ignore("unknown-warning-option")
    )
}

pub(crate) fn print(
    tree: &Tree,
    symbols: &Symbols,
    sources: &Sources,
    selected: &Selected<'_>,
) -> String {
    let mut writer = Writer::new(tree, symbols, sources);
    for (index, item) in tree.items.iter().enumerate() {
        writer.next_pragma = item.pragmas.start;
        match item.kind {
            ItemKind::Pragma(pragma) if !selected.as_written.is_empty() => {
                writer.pragma_as_written(pragma)
            }
            ItemKind::Pragma(pragma) if tree[pragma].kind != PragmaKind::Loop => {
                writer.pragma(pragma)
            }
            _ if selected.from_nodes.contains(&ItemId(index)) => writer.item(item),
            _ if selected.as_written.contains(&ItemId(index)) => {
                writer.as_written(item, selected.tokens)
            }
            _ => {}
        }
        // These hold past the end of their item, whether that is printed or not.
        for pragma in (writer.next_pragma..item.pragmas.end).map(PragmaId) {
            if matches!(tree[pragma].kind, PragmaKind::Pack(_) | PragmaKind::Switch) {
                writer.pragma(pragma);
            }
        }
    }
    writer.end_line();
    writer.text
}

impl Writer<'_> {
    fn item(&mut self, item: &Item) {
        match &item.kind {
            ItemKind::Function(head, Some(body)) => {
                self.declaration(*head);
                self.statement(body.block);
            }
            ItemKind::Declaration(declaration) | ItemKind::Function(declaration, None) => {
                self.declaration(*declaration);
                self.word(";");
            }
            ItemKind::Assertion(assertion) => self.assertion(assertion),
            ItemKind::Pragma(_) | ItemKind::Unparsed { .. } => {}
        }
    }

    fn as_written(&mut self, item: &Item, tokens: &[Token]) {
        for index in item.tokens.clone() {
            while self.next_pragma < item.pragmas.end
                && self.tree.pragmas[self.next_pragma].index <= index
            {
                self.pragma_as_written(PragmaId(self.next_pragma));
            }
            self.token(&tokens[index]);
        }
    }
}
