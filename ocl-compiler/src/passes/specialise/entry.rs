//! The head of the kernel that launches go to: its name, `restrict`, and buffers that start at an offset.

use crate::contract::Contract;
use crate::passes::define::OPEN;
use crate::passes::draft::Draft;
use crate::passes::support::Support;
use crate::rounding::{ALIGNED, RESERVE, shift_parameters, shifted_pointer, whole_buffer};
use crate::text::Token;
use crate::tree::{Body, DeclarationId, DeclaratorId, ItemId, ItemKind, Specifier, Suffix, Word};

/// The attribute of a kernel whose items Intel's driver must not vectorise.
const SCALAR: &str = "OCL_EXT_SCALAR";

/// Defines what [`Entry::keep_scalar`] uses.
pub(crate) fn define_scalar(support: &mut Support) {
    support.need(SCALAR, |_| {
        "#ifdef cl_intel_vec_len_hint\n#define $ __attribute__((__intel_vec_len_hint__(1)))\n#else\n#define $\n#endif".into()
    });
}

/// A kernel's definition in a draft, once the other passes are done with it.
pub(crate) struct Entry<'a, 'p> {
    pub(super) draft: &'a mut Draft<'p>,
    pub(super) contract: &'a Contract,
    pub(super) item: ItemId,
    pub(super) head: DeclarationId,
    pub(super) body: Body,
}

impl<'a, 'p> Entry<'a, 'p> {
    /// `None` if the item is no definition.
    pub(crate) fn new(
        draft: &'a mut Draft<'p>,
        item: ItemId,
        contract: &'a Contract,
    ) -> Option<Self> {
        let ItemKind::Function(head, Some(body)) = draft.tree[item].kind.clone() else {
            return None;
        };
        Some(Self {
            draft,
            contract,
            item,
            head,
            body,
        })
    }

    pub(super) fn near(&self) -> Token {
        self.draft.tree[self.head].at
    }

    pub(super) fn parameters(&self) -> Vec<DeclarationId> {
        let tree = &self.draft.tree;
        let parameters = tree[tree.sole(self.head)].parameters();
        parameters.map(|own| own.list.clone()).unwrap_or_default()
    }

    pub(super) fn declarator(&self, param: DeclarationId) -> DeclaratorId {
        self.draft.tree.sole(param)
    }

    /// Gives it the name of its kernel after `prefix`.
    pub(crate) fn rename(&mut self, prefix: &str) {
        let (own, near) = (self.declarator(self.head), self.near());
        let name = [prefix, &self.contract.name].concat();
        self.draft.tree[own].name = Some(self.draft.token(&name, &near));
        // The word may stand on a prototype alone.
        if !self.draft.tree[self.head].says(Word::Kernel) {
            let word = Specifier::Word(Word::Kernel, self.draft.token("__kernel", &near));
            self.draft.tree[self.head].specifiers.insert(0, word);
        }
    }

    /// Puts `restrict` on the pointers with these indices.
    pub(crate) fn restrict(&mut self, indices: &[usize]) {
        let parameters = self.parameters();
        for &param in indices.iter().filter_map(|&index| parameters.get(index)) {
            let (own, near) = (self.declarator(param), self.draft.tree[param].at);
            let word = Specifier::Word(Word::Restrict, self.draft.token("restrict", &near));
            let mut layers = self.draft.tree[own].layers.iter_mut().rev();
            let qualifiers = layers.find_map(|layer| match layer.suffixes.first_mut() {
                Some(Suffix::Array { qualifiers, .. }) => Some(qualifiers),
                _ => layer.pointers.last_mut().map(|(_, qualifiers)| qualifiers),
            });
            match qualifiers {
                Some(qualifiers) => qualifiers.push(word),
                // Its type is a typedef.
                None => self.draft.tree[param].specifiers.push(word),
            }
        }
    }

    /// Says that the buffers with these indices are memory objects of their own.
    pub(crate) fn align(&mut self, indices: &[usize]) {
        let parameters = self.parameters();
        for &param in indices.iter().filter_map(|&index| parameters.get(index)) {
            if let Some(name) = self.draft.tree[self.declarator(param)].name {
                self.begin_with(&format!("{ALIGNED}({})", self.draft.text(&name)));
            }
        }
    }

    /// Leaves room for more loads in flight, in so many registers.
    pub(crate) fn reserve(&mut self, registers: usize) {
        self.begin_with(&format!("{RESERVE}({registers})"));
    }

    /// Has Intel's driver run one item at a time.
    pub(crate) fn keep_scalar(&mut self) {
        let word = Specifier::Word(Word::Kernel, self.draft.token(SCALAR, &self.near()));
        self.draft.tree[self.head].specifiers.insert(0, word);
    }

    /// Starts it with the branches that else follow its plain guards, which constants make other guards.
    /// One that `is_tiled` has a loop and branches of its own.
    pub(crate) fn open(&mut self, is_tiled: bool) {
        self.begin_with(&format!("{OPEN}({})", u8::from(is_tiled)));
    }

    fn begin_with(&mut self, statement: &str) {
        let near = self.draft.tree[self.body.block].at;
        let line = self.draft.line(statement, &near);
        self.draft.prepend(self.body.block, vec![line]);
    }

    /// Has each buffer start as many bytes in as a further parameter says.
    pub(crate) fn shift(&mut self) {
        let (parameters, near) = (self.parameters(), self.draft.tree[self.body.block].at);
        let (mut lines, mut added) = (Vec::new(), Vec::new());
        for (index, shift) in shift_parameters(self.contract) {
            added.push(self.draft.declaration("unsigned long", &shift, None, &near));
            let own = self.declarator(parameters[index]);
            if let Some(name) = self.draft.tree[own].name {
                let line = shifted_pointer(self.contract, index, self.draft.text(&name));
                lines.push(self.draft.line(&line, &near));
                self.draft.tree[own].name = Some(self.draft.token(&whole_buffer(index), &name));
            }
        }
        self.draft.prepend(self.body.block, lines);
        let own = self.declarator(self.head);
        if let Some(parameters) = self.draft.tree[own].parameters_mut() {
            parameters.list.extend(added);
        }
    }
}
