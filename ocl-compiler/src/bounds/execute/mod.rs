//! Runs a kernel's body on symbols, for all items and launches at once, and lists its obligations.

mod addresses;
mod builtins;
mod cells;
mod conditions;
mod declarations;
mod executor;
mod expressions;
mod images;
mod integers;
mod launch;
mod loops;
mod merge;
mod objects;
mod operators;
mod order;
mod places;
mod state;
mod statements;
mod storage;
mod transfers;
mod value;

use std::collections::HashSet;
use std::rc::Rc;

use self::executor::{Executor, Outcome};
use self::state::{Exits, State};
use super::definitions::Definitions;
use super::obligation::Obligations;
use super::symbols::{Map, Symbols};
use crate::contract::Contract;
use crate::text::Token;
use crate::tree::{StatementId, Ty};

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
