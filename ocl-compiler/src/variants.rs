//! Which variants a checked kernel allows, and why not the others.

use std::collections::{BTreeSet, HashMap};

use crate::VariantVerdict;
use crate::contract::{Contract, Role, Specialisation, Variants, WorkSize};
use crate::flow::{
    Folding, Trips, bodies, may_choose_private_address, may_write_through, parameters,
    straight_body, talk,
};
use crate::parse::Function;
use crate::passes::Constants;
use crate::program::Program;
use crate::text::Token;
use crate::tree::{
    Builtin, Code, ExprId, ExprKind, ItemId, Meaning, PragmaKind, Space, StatementId, StatementKind,
};

/// What the code of one kernel lets a variant do.
pub(crate) struct Latitude<'p> {
    program: &'p Program,
    kernel: ItemId,
    reached: BTreeSet<ItemId>,
    folding: Folding,
    /// The pointers that may have `restrict` where the buffers lie apart.
    pub(crate) restricted: Vec<usize>,
    /// Why it has none.
    no_restrict: Option<String>,
    /// Why only the pointers that it never writes through have it, and a thread has one item.
    talk: Option<String>,
    /// Why a compiler may be told no more than that.
    fixed: Option<String>,
}

impl<'p> Latitude<'p> {
    /// `lasting` is a variable of the program that outlasts a launch.
    pub(crate) fn new(
        program: &'p Program,
        (function, contract): (&Function, &Contract),
        options: &str,
        lasting: Option<Token>,
    ) -> Self {
        let place = |at: Token| {
            format!(
                "`{}` at {}",
                program.text(&at),
                program.sources.location(at.origin)
            )
        };
        let reached = program.typing.reach([function.name.sym], |_| Vec::new());
        let folding = Folding::new(program, function.item, &reached);
        let talk =
            talk(program, &reached).map(|at| format!("its items may talk, by {}", place(at)));
        let lasting = lasting.map(|at| format!("a variant would have its own {}", place(at)));

        let own = bodies(program, &reached).find(|(item, _)| *item == function.item);
        let may_write = own
            .filter(|_| talk.is_some())
            .map(|(_, body)| may_write_through(program, body));
        let pointers = parameters(program, function.item)
            .into_iter()
            .zip(&*contract.params);
        let restricted = pointers.enumerate().filter(|(_, (own, param))| {
            let pointee = program
                .typing
                .declared(*own)
                .and_then(|own| own.ty.ty.pointee());
            matches!(param.role, Role::Buffer { written, .. }
                if !written || may_write.as_ref().is_none_or(|all| !all.contains(own)))
                && pointee.is_some_and(|pointee| !pointee.qualifiers.is_volatile)
        });
        let mut restricted: Vec<usize> = restricted.map(|(index, _)| index).collect();
        let memory: Vec<bool> = contract
            .params
            .iter()
            .filter_map(|param| param.writes())
            .collect();
        let no_restrict = if memory.len() < 2 || !memory.contains(&true) {
            Some("no written argument can overlap another".into())
        } else if may_choose_private_address(program, function.item, &reached) {
            Some("it chooses between addresses in private memory".into())
        } else if restricted.is_empty() {
            talk.clone().or(Some("it has no buffer".into()))
        } else {
            lasting.clone()
        };
        restricted.retain(|_| no_restrict.is_none());

        let is_relaxed = options.contains("-cl-fast-relaxed-math")
            || options.contains("-cl-unsafe-math-optimizations")
            || program.tree.pragmas.iter().any(|pragma| {
                pragma.kind == PragmaKind::FloatingPoint
                    && ["reassociate", "float_control"]
                        .iter()
                        .any(|word| pragma.text.contains(word))
            });
        let relaxed = (is_relaxed && folding.has_floats).then(|| {
            "a compiler may reorder its floats, and would do so otherwise in a variant".into()
        });
        Self {
            program,
            kernel: function.item,
            reached,
            folding,
            restricted,
            no_restrict,
            talk,
            fixed: lasting.or(relaxed),
        }
    }

    /// Each use of a scalar integer parameter that may become a constant, with the parameter's index.
    fn uses(&self, contract: &Contract) -> Vec<(ExprId, usize)> {
        let (tree, typing) = (&self.program.tree, &self.program.typing);
        let is_late = |index| {
            contract
                .computed
                .iter()
                .any(|own| own.param == index && own.late)
        };
        let own = parameters(self.program, self.kernel)
            .into_iter()
            .zip(&*contract.params);
        let integers = own.enumerate().filter(|(index, (own, param))| {
            matches!(param.role, Role::Integer(_, 1))
                && !is_late(*index)
                && !self.folding.changed.contains(own)
        });
        let integers: HashMap<_, _> = integers.map(|(index, (own, _))| (own, index)).collect();
        let uses = self
            .foldable()
            .filter_map(|id| match (&tree[id].kind, &typing[id].meaning) {
                (ExprKind::Name, Meaning::Variable(own)) => Some((id, *integers.get(own)?)),
                _ => None,
            });
        uses.collect()
    }

    /// Each call of `get_global_size` that may become a constant, with its axis. A kernel that looks
    /// at its work-group sees a size that depends on the local one.
    fn sizes(&self, contract: &Contract) -> Vec<(ExprId, usize)> {
        let (tree, typing) = (&self.program.tree, &self.program.typing);
        let calls = self
            .foldable()
            .filter_map(|id| match (&tree[id].kind, &typing[id].meaning) {
                (ExprKind::Call(_, axis), Meaning::Builtin(Builtin::Size(WorkSize::Global), _)) => {
                    let axis = typing[*axis.first()?].as_integer()?.0.value;
                    (0..3).contains(&axis).then_some((id, axis as usize))
                }
                _ => None,
            });
        calls.filter(|_| !contract.rounding.is_grouped()).collect()
    }

    fn foldable(&self) -> impl Iterator<Item = ExprId> {
        let all = bodies(self.program, &self.reached).flat_map(|(_, body)| body.exprs.clone());
        all.map(ExprId)
            .filter(|&id| self.fixed.is_none() && self.folding.may_fold(id))
    }

    /// A CPU's driver keeps every value that lives across a barrier, for all items, on one stack.
    fn may_unroll(&self, contract: &Contract) -> bool {
        let statements = bodies(self.program, &self.reached)
            .flat_map(|(_, body)| &self.program.tree.statements[body.statements.clone()]);
        let mut tests = statements.filter_map(|own| match own.kind {
            StatementKind::Loop(looped) => looped.test,
            _ => None,
        });
        self.fixed.is_none()
            && !contract.rounding.is_grouped()
            && tests.any(|test| self.folding.may_unroll(test))
    }

    /// Whether a loop with no branch adds into global memory, or else into anything if it `is_tested`.
    pub(crate) fn has_sum(&self, is_tested: bool) -> bool {
        let (tree, typing) = (&self.program.tree, &self.program.typing);
        let adds = |id: ExprId| {
            matches!(tree[id].kind, ExprKind::Assign(Some(_), target, _)
                if is_tested || typing[target].place.is_some_and(|own| own.space == Some(Space::Global)))
        };
        self.talk.is_none()
            && bodies(self.program, &self.reached).any(|(_, body)| {
                let mut loops = body.statements.clone().map(StatementId);
                loops.any(|id| {
                    straight_body(tree, id)
                        .is_some_and(|body| tree.exprs_within(Code::Statement(body)).any(adds))
                })
            })
    }

    /// What a launch needs to know, and the same in words.
    pub(crate) fn describe(&self, contract: &Contract) -> (Variants, Vec<VariantVerdict>) {
        let mut constants: Vec<usize> = self.uses(contract).into_iter().map(|own| own.1).collect();
        constants.sort_unstable();
        constants.dedup();
        let (folds_sizes, unrolls) = (!self.sizes(contract).is_empty(), self.may_unroll(contract));
        let grouped = contract
            .rounding
            .is_grouped()
            .then(|| "it looks at its work-group".to_owned());
        let no_tiles = self.fixed.clone().or(grouped);
        let no_items = no_tiles.clone().or(self.talk.clone());
        let no_batches = (!unrolls).then(|| {
            let why = "it has no loop that may be unrolled";
            no_tiles.clone().unwrap_or(why.into())
        });
        let no_interior = no_tiles.or_else(|| match self.folding.decides_by_ids {
            false => Some("it decides nothing by its ids".into()),
            true => (!self.folding.frees_ids).then(|| "what its ids decide reaches a float".into()),
        });

        let names = |indices: &mut dyn Iterator<Item = &usize>| {
            Vec::from_iter(indices.map(|&index| &*contract.params[index].name))
        };
        let mut folded = names(&mut constants.iter());
        folded.extend(folds_sizes.then_some("the global size"));
        folded.extend(unrolls.then_some("the counters of short loops"));
        let no_constants = folded.is_empty().then(|| {
            let why = "no integer argument stays unchanged and away from floats";
            self.fixed.clone().unwrap_or(why.into())
        });
        let verdict = |name, why_not: &Option<String>, detail: String| VariantVerdict {
            name,
            is_allowed: why_not.is_none(),
            detail: why_not.clone().unwrap_or(detail),
        };
        let verdicts = vec![
            verdict(
                "restrict",
                &self.no_restrict,
                names(&mut self.restricted.iter()).join(", "),
            ),
            verdict("constants", &no_constants, folded.join(", ")),
            verdict("batches", &no_batches, String::new()),
            verdict("items", &no_items, String::new()),
            verdict("interior", &no_interior, String::new()),
        ];
        let variants = Variants {
            has_apart_entry: self.no_restrict.is_none(),
            constants: constants.into(),
            folds_sizes,
            unrolls,
            has_free_items: no_items.is_none(),
            has_interior: no_interior.is_none(),
            ..contract.variants
        };
        (variants, verdicts)
    }

    /// The constants of one variant.
    pub(crate) fn constants(&self, contract: &Contract, variant: &Specialisation) -> Constants {
        let (mut constants, given) = (
            Constants::default(),
            HashMap::<_, _>::from_iter(variant.constants.clone()),
        );
        for (id, index) in self.uses(contract) {
            if let (Some(&value), Role::Integer(scalar, _)) =
                (given.get(&index), contract.params[index].role)
            {
                let text = format!("(({}){}UL)", scalar.name(), value as u64);
                constants.values.insert(id, text);
            }
        }
        if let Some(range) = variant.range {
            // A block may give the name `size_t` to another type.
            let size = |(id, axis): (_, usize)| (id, format!("{}UL", range.global[axis]));
            constants
                .values
                .extend(self.sizes(contract).into_iter().map(size));
        }
        if variant.unrolls && self.may_unroll(contract) {
            let own = parameters(self.program, self.kernel)
                .into_iter()
                .enumerate();
            let trips = Trips {
                program: self.program,
                folding: &self.folding,
                known: own
                    .filter_map(|(index, own)| Some((own, *given.get(&index)?)))
                    .collect(),
            };
            for (item, body) in bodies(self.program, &self.reached) {
                trips.unroll(item, body, variant.batches, &mut constants.unrolled);
            }
        }
        constants
    }
}
