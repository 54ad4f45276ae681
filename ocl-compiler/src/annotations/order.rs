//! The order in which a launch can work out computed parameters.

use crate::contract::{Computed, Contract, Expr};
use crate::text::{Problem, Token};

/// Puts each after those that it uses, and those that use work sizes last.
pub(super) fn sort(
    mut pending: Vec<(Computed, Token)>,
    contract: &Contract,
) -> Result<Vec<Computed>, Problem> {
    let mut waiting = vec![false; contract.input_count()];
    pending
        .iter()
        .for_each(|(computed, _)| waiting[computed.param] = true);
    let mut sorted: Vec<Computed> = Vec::new();
    while !pending.is_empty() {
        let Some(ready) = pending
            .iter()
            .position(|(computed, _)| !computed.value.params().any(|param| waiting[param]))
        else {
            return Err(cycle(&pending, contract));
        };
        let (mut computed, _) = pending.remove(ready);
        computed.late = is_late(&computed.value, &sorted);
        waiting[computed.param] = false;
        sorted.push(computed);
    }
    sorted.sort_by_cached_key(|computed| usize::from(computed.late));
    Ok(sorted)
}

/// Whether an expression rests on work sizes, directly or through a computed parameter.
pub(super) fn is_late(expr: &Expr, computed: &[Computed]) -> bool {
    expr.work_sizes().next().is_some()
        || expr.params().any(|param| {
            computed
                .iter()
                .any(|other| other.param == param && other.late)
        })
}

/// Every one of `pending` waits for another, so following them leads round a cycle.
fn cycle(pending: &[(Computed, Token)], contract: &Contract) -> Problem {
    let (mut path, mut at) = (Vec::new(), 0);
    while !path.contains(&at) {
        path.push(at);
        let mut awaited = pending[at]
            .0
            .value
            .params()
            .filter_map(|param| pending.iter().position(|(other, _)| other.param == param));
        at = awaited.next().unwrap_or(at);
    }
    let round = path.iter().skip_while(|&&step| step != at).chain([&at]);
    let names: Vec<&str> = round
        .map(|&step| contract.input(pending[step].0.param).0)
        .collect();
    Problem::at(
        &pending[at].1,
        format!("`{}` is computed from itself", names[0]),
    )
    .note(format!("`{}`", names.join("` needs `")))
}
