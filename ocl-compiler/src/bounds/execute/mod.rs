//! Runs a kernel's body on symbols, for all items and launches at once, and lists its obligations.

mod builtins;
mod cells;
mod conditions;
mod declarations;
mod expressions;
mod images;
mod integers;
mod launch;
mod loops;
mod objects;
mod operators;
mod order;
mod places;
mod state;
mod statements;
mod transfers;
mod value;

use std::collections::HashSet;
use std::rc::Rc;

use self::state::State;
use self::statements::Exits;
use self::value::{Known, Lane, ObjectId, Value};
use super::definitions::Definitions;
use super::obligation::{Claim, Demand, DemandKind, Obligation, Obligations};
use super::symbols::{Dependencies, Map, Poly, Symbols, WORK_LIMIT};
use crate::bounds::parts::Part;
use crate::contract::Contract;
use crate::text::{Problem, Token};
use crate::tree::{DeclaratorId, ExprId, StatementId, Tree, Ty, Typing};

/// How deep statements, expressions and calls may nest in all.
const MAX_DEPTH: usize = 160;

/// A problem ends the execution, and the kernel then gets a test for every access. Only one that is
/// [unmodelled](crate::text::Verdict) keeps it from being bound.
type Outcome<T> = Result<T, Problem>;

/// The obligations of a kernel whose name is at `at`. With `unrolls`, short loops are run round by round.
/// An item may leave the loops with the bodies in `left_early` at any test.
pub fn execute(
    definitions: &mut Definitions<'_>,
    contract: &Contract,
    at: Token,
    symbols: &mut Symbols,
    unrolls: bool,
    left_early: &HashSet<StatementId>,
) -> Outcome<Obligations> {
    let kernel = definitions.function(at.sym, at)?;
    let mut executor = Executor {
        tree: &definitions.program.tree,
        typing: &definitions.program.typing,
        definitions,
        contract,
        symbols,
        unrolls,
        left_early,
        obligations: Obligations::default(),
        state: State {
            is_live: true,
            ..State::DEAD
        },
        exits: Exits::new(Ty::Void),
        objects: Vec::new(),
        bindings: Map::default(),
        ids: Vec::new(),
        congruent: Map::default(),
        changes: Map::default(),
        touches: Vec::new(),
        written_up_to: 0,
        no_cells: Rc::new(cells::Cells(Vec::new())),
        has_packed_access: false,
        stamps: 0,
        depth: 0,
        calls: Vec::new(),
        loop_depth: 0,
        last_at: at,
    };
    executor.prepare();
    for (index, param) in kernel.params.iter().enumerate() {
        executor.last_at = param.at;
        let value = executor.argument(index, param);
        executor.bind(param, value);
    }
    executor.execute(kernel.body.block)?;
    executor.work(at, 0)?;
    Ok(executor.obligations)
}

fn too_much_work(at: Token) -> Problem {
    Problem::at(
        &at,
        format!("the analysis stops here, at its limit of {WORK_LIMIT} steps for one kernel"),
    )
}

struct Executor<'a, 'p> {
    tree: &'p Tree,
    typing: &'p Typing,
    definitions: &'a mut Definitions<'p>,
    contract: &'a Contract,
    symbols: &'a mut Symbols,
    unrolls: bool,
    left_early: &'a HashSet<StatementId>,
    obligations: Obligations,
    state: State,
    exits: Exits,
    objects: Vec<objects::Object>,
    /// The latest lifetime of each variable. Without recursion no earlier one is still going on.
    bindings: Map<DeclaratorId, ObjectId>,
    /// For each axis, the global, local and group id.
    ids: Vec<[Poly; 3]>,
    /// For each wrapped value, what it was before, and in how many low bytes the two agree.
    congruent: Map<Poly, (Poly, usize)>,
    /// What each loop was seen to change.
    changes: Map<StatementId, Vec<loops::Change>>,
    touches: Vec<order::Touch>,
    /// No touch from this one on is a write.
    written_up_to: usize,
    no_cells: Rc<cells::Cells>,
    /// Whether some load may straddle two entries of a table.
    has_packed_access: bool,
    stamps: usize,
    depth: usize,
    /// The names of the functions that are running, where they were called.
    calls: Vec<Token>,
    loop_depth: usize,
    /// The expression that was begun last.
    last_at: Token,
}

impl Executor<'_, '_> {
    fn work(&mut self, at: Token, steps: usize) -> Outcome<()> {
        if self.symbols.spend(steps) {
            Ok(())
        } else {
            Err(too_much_work(at))
        }
    }

    /// Starts on a node of the tree. Whoever finishes it lowers `depth` again.
    fn enter(&mut self, at: Token) -> Outcome<()> {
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

    fn both(&mut self, a: Dependencies, b: Dependencies) -> Dependencies {
        self.symbols.graph.both(a, b)
    }

    fn deps_of(&mut self, values: &[Value]) -> Dependencies {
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
    fn oblige(&mut self, claim: Claim, at: Token, operands: Dependencies) -> Dependencies {
        let path = self.state.path;
        self.obligations.all.push(Obligation {
            claim,
            path,
            at,
            operands,
            is_alternative: false,
        });
        self.symbols.graph.obligation(
            self.obligations.all.len() - 1,
            self.symbols.paths.support(path),
        )
    }

    fn demand(&mut self, kind: DemandKind, deps: Dependencies) {
        if self.state.is_live
            && (deps != Dependencies::NONE || matches!(kind, DemandKind::Operation(_)))
        {
            self.obligations.demands.push(Demand { kind, deps });
        }
    }

    /// Notes what the result of an operation on integers rests on.
    fn operated(&mut self, id: ExprId, result: &Value) {
        if result.ty.has_integer_lanes() {
            let deps = self.deps_of(std::slice::from_ref(result));
            self.demand(DemandKind::Operation(id), deps);
        }
    }

    /// Any value that a part can have.
    fn any(&mut self, part: Part) -> Known {
        part.range().map_or(Known::Nothing, |range| {
            Known::Integer(self.symbols.opaque(range))
        })
    }

    fn any_value(&mut self, ty: Ty, deps: Dependencies) -> Value {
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
