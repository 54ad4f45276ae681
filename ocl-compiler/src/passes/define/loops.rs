//! Loops that an optimiser must leave as they are.

use std::collections::HashSet;

use super::definer::Definer;
use super::opening::OPEN;
use crate::contract::Binary;
use crate::flow::root_variable;
use crate::passes::support::Support;
use crate::preprocess::escape;
use crate::rounding::{IS_CPU, IS_INTEL_CPU};
use crate::text::Token;
use crate::tree::{
    Code, Constant, ExprId, ExprKind, Loop, Meaning, Node, PragmaId, PragmaKind, Prefix,
    StatementId, StatementKind, is_entry,
};

impl Definer<'_, '_> {
    /// Protects a statement from a driver's optimiser if it is a loop. Returns the statement that is still to be rewritten.
    pub(super) fn advise_on_loop(
        &mut self,
        id: StatementId,
        earlier: &mut Vec<StatementId>,
    ) -> StatementId {
        let (prefixes, looped) = match &self.draft.tree[id].kind {
            StatementKind::Prefixed(prefixes, inner) => (prefixes.clone(), *inner),
            _ => (Vec::new(), id),
        };
        let StatementKind::Loop(Loop { body, .. }) = self.draft.tree[looped].kind else {
            return id;
        };
        if (self.draft).has_collective(self.uses, Code::Statement(looped)) {
            let looped = self.keep_rolled(id, (prefixes, looped), earlier);
            self.join_rounds(id, looped);
            looped
        } else if self.hazards.uneven_loops.contains(&body) {
            self.keep_apart(id, (prefixes, looped), earlier)
        } else {
            id
        }
    }

    /// PoCL keeps one copy of such a loop's variables for a whole group, unless a test of the item leads to it.
    fn keep_apart(
        &mut self,
        id: StatementId,
        (prefixes, looped): (Vec<Prefix>, StatementId),
        earlier: &mut Vec<StatementId>,
    ) -> StatementId {
        let near = self.draft.tree[looped].at;
        let looped = self.draft.tree[looped].clone().add_to(&mut self.draft.tree);
        // A jump must not pass the test, nor may it give a loop of `goto` a second way in.
        let (entries, prefixes): (Vec<_>, Vec<_>) = prefixes.into_iter().partition(is_entry);
        let mut statements = vec![match prefixes.is_empty() {
            true => looped,
            false => self
                .draft
                .statement("", &near, StatementKind::Prefixed(prefixes, looped)),
        }];
        while let Some(last) = earlier.pop_if(|last| self.draft.is_pragma(*last, true)) {
            statements.insert(0, last);
        }
        let always = self.support.need("OCL_EXT_EACH_ITEM", |_| {
            "#ifdef POCL_DEVICE_ADDRESS_BITS\n#define $ !(get_local_id(0) >> 31)\n#else\n#define $ 1\n#endif".into()
        });
        let (test, body) = (
            self.draft.name(always, &near),
            self.draft.block(statements, &near),
        );
        let guarded = self.draft.when(test, body, &near);
        let whole = self.draft.block(vec![guarded], &near);
        match entries.is_empty() {
            true => self.draft.tree[id] = self.draft.tree[whole].clone(),
            false => self.draft.tree[id].kind = StatementKind::Prefixed(entries, whole),
        }
        looped
    }

    /// Keeps a CPU's driver from unrolling a loop with a barrier, for it would keep the values of every round, for all
    /// items, on one stack. Returns the loop's new place.
    fn keep_rolled(
        &mut self,
        id: StatementId,
        (mut prefixes, looped): (Vec<Prefix>, StatementId),
        earlier: &mut Vec<StatementId>,
    ) -> StatementId {
        let mut advice: Vec<PragmaId> = Vec::new();
        while let Some(last) = earlier.pop_if(|last| self.draft.is_pragma(*last, true)) {
            if let StatementKind::Pragma(pragma) = self.draft.tree[last].kind {
                advice.insert(0, pragma);
            }
        }
        prefixes.retain(|prefix| match prefix {
            Prefix::Pragma(pragma) if self.draft.tree[*pragma].kind == PragmaKind::Loop => {
                advice.push(*pragma);
                false
            }
            _ => !matches!(prefix, Prefix::Attributes(_)),
        });
        let rolled = self.support.need("OCL_EXT_ROLLED_ON_CPU", |_| {
            format!("#if {IS_CPU}\n#define $(advice) _Pragma(\"nounroll\")\n#else\n#define $(advice) advice\n#endif")
        });
        let advice = advice
            .iter()
            .map(|&pragma| format!("_Pragma(\"{}\")", escape(&self.draft.tree[pragma].text)));
        let (text, near) = (
            format!("{rolled}({})", advice.collect::<String>()),
            self.draft.tree[looped].at,
        );
        prefixes.push(Prefix::Macro(self.draft.token(&text, &near)));
        let looped = self.draft.tree[looped].clone().add_to(&mut self.draft.tree);
        self.draft.tree[id].kind = StatementKind::Prefixed(prefixes, looped);
        looped
    }

    /// Gives each round of a loop, and each `goto`, an effect that a CPU's driver cannot see through.
    ///
    /// If no round changes a loop's test, the optimiser makes a copy with no way out, and PoCL then misplaces its
    /// loops over the items of a kernel with a barrier. Intel's driver would unroll or vectorise the rounds of a loop,
    /// and then leave wrong values, hang or crash.
    pub(super) fn hide_way_out(&mut self, id: StatementId) {
        let (near, waiting) = (self.draft.tree[id].at, &self.hazards.waiting);
        // The check pass leaves a block in the place of a `goto`.
        if waiting.jumps.contains(&id) || matches!(self.draft.tree[id].kind, StatementKind::Goto(_))
        {
            let jump = self.draft.tree[id].clone().add_to(&mut self.draft.tree);
            let one = self.hidden_one(waiting.jumps.contains(&id), &near);
            let jump = self.draft.when(one, jump, &near);
            let block = self.draft.block(vec![jump], &near);
            self.draft.tree[id] = self.draft.tree[block].clone();
        } else if let StatementKind::Loop(mut looped) = self.draft.tree[id].kind
            && looped.test.is_none_or(|test| self.integer(test) != Some(0))
            && !self.draft.has_collective(self.uses, Code::Statement(id))
        {
            let one = self.hidden_one(waiting.uncounted_loops.contains(&looped.body), &near);
            looped.test = Some(looped.test.map_or(one, |test| self.resting_on(one, test)));
            self.draft.tree[id].kind = StatementKind::Loop(looped);
        }
    }

    /// It is hidden from PoCL only if the kernel `waits`. On Intel's driver its effect never takes place.
    fn hidden_one(&mut self, waits: bool, near: &Token) -> ExprId {
        let one = self.support.need("OCL_EXT_HIDDEN_ONE", |support| {
            let tick = tick(support);
            format!(
                "#if defined(POCL_DEVICE_ADDRESS_BITS)\n#define $(waits) (waits ? {tick}() : 1)\n\
                 #elif {IS_INTEL_CPU}\n#define $(waits) ({OPEN}(0), 1)\n\
                 #else\n#define $(waits) 1\n#endif"
            )
        });
        self.draft.name(format!("{one}({})", u8::from(waits)), near)
    }

    /// The same test, which cannot be worked out without `one`.
    fn resting_on(&mut self, one: ExprId, test: ExprId) -> ExprId {
        let near = self.draft.tree[test].at;
        let zero = self.draft.name(0, &near);
        let truth = self.draft.binary(Binary::Ne, test, zero, &near);
        self.draft.binary(Binary::Eq, one, truth, &near)
    }

    /// Gives an effect to a loop that changes no variable of its test. Without one, a compiler may
    /// take it to end, and run what follows with the test still true.
    pub(super) fn keep_if_endless(&mut self, looped: &mut Loop) {
        let (draft, tree) = (&*self.draft, &self.draft.tree);
        let Some(test) = looped.test.filter(|&test| {
            draft
                .typed(test)
                .is_none_or(|typed| typed.constant == Constant::No)
        }) else {
            return;
        };
        let tested: HashSet<_> = tree
            .exprs_within(Code::Expr(test))
            .filter_map(|id| match draft.typed(id)?.meaning {
                Meaning::Variable(variable) => Some(variable),
                _ => None,
            })
            .collect();
        let parts = looped
            .step
            .map(Code::Expr)
            .into_iter()
            .chain([Code::Expr(test), Code::Statement(looped.body)]);
        let changes = |id: ExprId| match tree[id].kind {
            ExprKind::Assign(_, target, _)
            | ExprKind::Step { target, .. }
            | ExprKind::AddressOf(target) => root_variable(tree, draft.typing, target)
                .is_some_and(|variable| tested.contains(&variable)),
            _ => false,
        };
        if !tested.is_empty() && !parts.flat_map(|part| tree.exprs_within(part)).any(changes) {
            let (tick, near) = (tick(self.support), tree[test].at);
            let tick = self.draft.call(&tick, Vec::new(), &near);
            looped.test = Some(self.resting_on(tick, test));
        }
    }
}

/// A function that gives 1, and has an effect.
fn tick(support: &mut Support) -> String {
    support.function("ocl_ext_tick", |_| {
        "int $(void) { volatile int tick = 1; return tick; }".into()
    })
}
