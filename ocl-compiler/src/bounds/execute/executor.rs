//! The executor's state, and the bookkeeping that every kind of node shares.

use std::collections::HashSet;
use std::rc::Rc;

use super::cells::Cells;
use super::state::{Exits, State};
use super::storage::{Change, Object, Touch};
use super::value::{Known, Lane, ObjectId, Value};
use crate::bounds::definitions::Definitions;
use crate::bounds::obligation::{Claim, Demand, DemandKind, Obligation, Obligations};
use crate::bounds::parts::Part;
use crate::bounds::symbols::{Dependencies, Map, Poly, Symbols, WORK_LIMIT};
use crate::contract::Contract;
use crate::text::{Problem, Token};
use crate::tree::{DeclaratorId, ExprId, StatementId, Tree, Ty, Typing};

/// How deep statements, expressions and calls may nest in all.
const MAX_DEPTH: usize = 160;

/// A problem ends the execution, and the kernel then gets a test for every access. Only one that is
/// [unmodelled](crate::text::Verdict) keeps it from being bound.
pub type Outcome<T> = Result<T, Problem>;

fn too_much_work(at: Token) -> Problem {
    Problem::at(
        &at,
        format!("the analysis stops here, at its limit of {WORK_LIMIT} steps for one kernel"),
    )
}

pub struct Executor<'a, 'p> {
    pub tree: &'p Tree,
    pub typing: &'p Typing,
    pub definitions: &'a mut Definitions<'p>,
    pub contract: &'a Contract,
    pub symbols: &'a mut Symbols,
    pub unrolls: bool,
    pub left_early: &'a HashSet<StatementId>,
    pub obligations: Obligations,
    pub state: State,
    pub exits: Exits,
    pub objects: Vec<Object>,
    /// The latest lifetime of each variable. Without recursion no earlier one is still going on.
    pub bindings: Map<DeclaratorId, ObjectId>,
    /// For each axis, the global, local and group id.
    pub ids: Vec<[Poly; 3]>,
    /// For each wrapped value, what it was before, and in how many low bytes the two agree.
    pub congruent: Map<Poly, (Poly, usize)>,
    /// What each loop was seen to change.
    pub changes: Map<StatementId, Vec<Change>>,
    pub touches: Vec<Touch>,
    /// No touch from this one on is a write.
    pub written_up_to: usize,
    pub no_cells: Rc<Cells>,
    /// Whether some load may straddle two entries of a table.
    pub has_packed_access: bool,
    pub stamps: usize,
    pub depth: usize,
    /// The names of the functions that are running, where they were called.
    pub calls: Vec<Token>,
    pub loop_depth: usize,
    /// The expression that was begun last.
    pub last_at: Token,
}

impl Executor<'_, '_> {
    pub fn work(&mut self, at: Token, steps: usize) -> Outcome<()> {
        if self.symbols.spend(steps) {
            Ok(())
        } else {
            Err(too_much_work(at))
        }
    }

    /// Starts on a node of the tree. Whoever finishes it lowers `depth` again.
    pub fn enter(&mut self, at: Token) -> Outcome<()> {
        self.last_at = at;
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(Problem::at(
                &at,
                format!(
                    "with the calls that lead here, this nests deeper than the limit of {MAX_DEPTH}"
                ),
            ));
        }
        self.work(at, 1)
    }

    pub fn both(&mut self, a: Dependencies, b: Dependencies) -> Dependencies {
        self.symbols.graph.both(a, b)
    }

    pub fn deps_of(&mut self, values: &[Value]) -> Dependencies {
        let mut all = Dependencies::NONE;
        for value in values {
            let mut previous = Dependencies::NONE;
            for lane in &value.lanes {
                if std::mem::replace(&mut previous, lane.deps) != lane.deps {
                    all = self.both(all, lane.deps);
                }
            }
        }
        all
    }

    /// Records an obligation on the path at hand. It counts once something that is demanded rests on it.
    pub fn oblige(&mut self, claim: Claim, at: Token, operands: Dependencies) -> Dependencies {
        let path = self.state.path;
        self.obligations.all.push(Obligation {
            claim,
            path,
            at,
            operands,
            is_uncertain: false,
        });
        self.symbols.graph.obligation(
            self.obligations.all.len() - 1,
            self.symbols.paths.support(path),
        )
    }

    pub fn demand(&mut self, kind: DemandKind, deps: Dependencies) {
        if self.state.is_live
            && (deps != Dependencies::NONE || matches!(kind, DemandKind::Operation(_)))
        {
            self.obligations.demands.push(Demand { kind, deps });
        }
    }

    /// Notes what the result of an operation on integers rests on.
    pub fn operated(&mut self, id: ExprId, result: &Value) {
        if result.ty.has_integer_lanes() {
            let deps = self.deps_of(std::slice::from_ref(result));
            self.demand(DemandKind::Operation(id), deps);
        }
    }

    /// Any value that a part can have.
    pub fn any(&mut self, part: Part) -> Known {
        part.range().map_or(Known::Nothing, |range| {
            Known::Integer(self.symbols.opaque(range))
        })
    }

    pub fn any_value(&mut self, ty: Ty, deps: Dependencies) -> Value {
        Value {
            lanes: ty
                .parts()
                .into_iter()
                .map(|(_, part)| Lane {
                    known: self.any(part),
                    deps,
                })
                .collect(),
            ty,
        }
    }
}
