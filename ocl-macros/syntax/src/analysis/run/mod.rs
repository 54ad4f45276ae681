//! Runs a kernel's body on symbols, for all items and launches at once, and lists its duties.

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
mod padding;
mod places;
mod stack;
mod state;
mod statements;
mod transfers;
mod value;

use std::rc::Rc;

use self::state::State;
use self::statements::Exits;
use self::value::{Known, Lane, ObjectId, Value};
use super::body::{Bodies, Part, Ty};
use super::duty::{Claim, Demand, DemandKind, Duties, Duty};
use super::symbols::{Basis, Map, Poly, Symbols, WORK_LIMIT};
use crate::contract::Contract;
use crate::text::{Problem, Token};

/// How deep statements, expressions and calls may nest in all.
const MAX_DEPTH: usize = 160;

type Outcome<T> = Result<T, Problem>;

/// The duties of a kernel whose name is at `at`. With `unrolls`, short loops are run round by round.
pub fn run(
    bodies: &mut dyn Bodies,
    contract: &Contract,
    at: Token,
    symbols: &mut Symbols,
    unrolls: bool,
) -> Outcome<Duties> {
    let kernel = bodies.function(at.sym, at)?;
    let mut machine = Machine {
        bodies,
        contract,
        symbols,
        unrolls,
        duties: Duties::default(),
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
    machine.prepare();
    for (index, param) in kernel.params.iter().enumerate() {
        machine.last_at = param.at;
        let value = machine.argument(index, param);
        machine.bind(param, value);
    }
    machine.block(&kernel.body)?;
    machine.limit_private_memory(at)?;
    machine.work(at, 0)?;
    Ok(machine.duties)
}

/// The refusal of a kernel that takes too long.
pub fn too_much_work(at: Token) -> Problem {
    Problem::at(
        &at,
        format!("the analysis stops here, at its limit of {WORK_LIMIT} steps for one kernel"),
    )
}

struct Machine<'a> {
    bodies: &'a mut dyn Bodies,
    contract: &'a Contract,
    symbols: &'a mut Symbols,
    unrolls: bool,
    duties: Duties,
    state: State,
    exits: Exits,
    objects: Vec<objects::Object>,

    /// The latest lifetime of each variable. Without recursion no earlier one is still going on.
    bindings: Map<usize, ObjectId>,
    /// For each axis, the global, local and group id.
    ids: Vec<[Poly; 3]>,
    /// For each wrapped value, what it was before, and in how many low bytes the two agree.
    congruent: Map<Poly, (Poly, usize)>,
    /// What each loop was seen to change, by its address.
    changes: Map<usize, Vec<loops::Change>>,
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

impl Machine<'_> {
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

    fn both(&mut self, a: Basis, b: Basis) -> Basis {
        self.symbols.trust.both(a, b)
    }

    fn basis_of(&mut self, values: &[Value]) -> Basis {
        let mut all = Basis::NONE;
        for value in values {
            let mut previous = Basis::NONE;
            for lane in &value.lanes {
                if std::mem::replace(&mut previous, lane.basis) != lane.basis {
                    all = self.both(all, lane.basis);
                }
            }
        }
        all
    }

    /// Records a duty on the path at hand. It counts once something that is demanded rests on it.
    fn owe(&mut self, claim: Claim, at: Token, operands: Basis) -> Basis {
        let path = self.state.path;
        self.duties.all.push(Duty {
            claim,
            path,
            at,
            operands,
        });
        self.symbols
            .trust
            .duty(self.duties.all.len() - 1, self.symbols.paths.support(path))
    }

    fn demand(&mut self, kind: DemandKind, at: Token, basis: Basis) {
        if self.state.is_live && basis != Basis::NONE {
            self.duties.demands.push(Demand { kind, at, basis });
        }
    }

    /// Any value that a part can have.
    fn any(&mut self, part: Part) -> Known {
        part.range().map_or(Known::Nothing, |range| {
            Known::Integer(self.symbols.opaque(range))
        })
    }

    fn any_value(&mut self, ty: Ty, basis: Basis) -> Value {
        Value {
            lanes: ty
                .parts()
                .into_iter()
                .map(|(_, part)| Lane {
                    known: self.any(part),
                    basis,
                })
                .collect(),
            ty,
        }
    }
}
