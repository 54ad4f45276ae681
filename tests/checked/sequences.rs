//! A launch checks only what differs from the last, and its verdict is that of a check from the start.

use fastrand::Rng;
use ocl_core_ext::{Buffer, Result, kernels};
use ocl_core_ext_compiler::contract::{Evaluator, Facts, NdRange, Role};

use crate::generator;
use crate::rig::{analyse, check, contract_of, memory, queue, verdict};

kernels!(mod k, source = "
    //@ requires shift >= -4 && (mode == 7 || len(out) <= len(in)) && scale != 9
    //@ requires get_global_size(0) + pair.y < 11
    kernel void gather(global long *out, global const int *in, char shift, ushort n, long mode,
                       int2 pair, ulong scale, float unused) {
        int i = get_global_id(0);
        if (i < n) out[i] += in[i + shift] + mode + pair.y + scale;
    }");

#[test]
fn a_kernel_judges_each_launch_by_its_own_arguments() -> Result<()> {
    let (queue, mut rng) = (queue(), Rng::with_seed(3));
    let gather = k::Gather::new(&queue)?;
    let lengths = [8, 8, 12, 20];
    let input =
        |(number, len): (i32, usize)| Vec::from_iter((0..len as i32).map(|i| 100 * number + i));
    let inputs = Vec::from_iter((0..).zip(lengths).map(input));
    let ins = inputs.iter().map(|data| Buffer::from_slice(&queue, data));
    let ins = ins.collect::<Result<Vec<_>>>()?;
    let mut expected = lengths.map(|len| vec![0i64; len]);
    let outs = lengths.iter().map(|&len| Buffer::<i64>::zeros(&queue, len));
    let mut outs = outs.collect::<Result<Vec<_>>>()?;

    let (mut choice, mut accepted) = ([0; 9], 0);
    for _ in 0..4000 {
        for _ in 0..rng.usize(..3) {
            choice[rng.usize(..9)] = rng.usize(..4);
        }
        let [to, from, shift, n, mode, pair, scale, offset, items] = choice;
        let (shift, n) = ([0i8, 1, -1, -5][shift], [6u16, 8, 12, 40_000][n]);
        let (mode, scale) = ([7i64, 7, -7, 7 << 32][mode], [0u64, 1, 9, 9 << 32][scale]);
        let (offset, items) = ([0, 0, 1, 5][offset], [3, 4, 7, 8][items]);

        let ids = offset..(offset + items).min(n.into());
        let source = |i: usize| {
            i.checked_add_signed(shift.into())
                .and_then(|at| inputs[from].get(at))
        };
        let is_right = shift >= -4
            && (mode == 7 || lengths[to] <= lengths[from])
            && scale != 9
            && items + pair < 11
            && ids.clone().all(|i| i < lengths[to] && source(i).is_some());
        let vector = ocl_core_ext::Int2::from([0, pair as i32]);
        let launch = gather.args(
            &mut outs[to],
            &ins[from],
            shift,
            n,
            mode,
            vector,
            scale,
            rng.f32(),
        );
        let outcome = launch.offset([offset]).run(1, [items], [4], false);
        assert_eq!(outcome.is_ok(), is_right, "{choice:?}: {outcome:?}");
        for i in ids.filter(|_| is_right) {
            expected[to][i] += i64::from(*source(i).unwrap()) + mode + pair as i64 + scale as i64;
        }
        accepted += usize::from(is_right);
    }
    assert!((500..3500).contains(&accepted), "{accepted}");
    for (out, expected) in outs.iter().zip(expected) {
        assert_eq!(out.to_vec()?, expected);
    }
    Ok(())
}

#[test]
fn an_evaluator_that_skips_what_is_unchanged_agrees_with_a_new_one() {
    let mut rng = Rng::with_seed(5);
    let kernels = (0..100).map(|index| generator::kernel(&format!("k{index}"), &mut rng).0);
    let unit = analyse(&kernels.fold(generator::PRELUDE.to_owned(), |all, each| all + &each));
    let mut verdicts = [0; 2];
    for contract in unit.kernels.iter().map(|kernel| &kernel.contract) {
        let facts = |index: usize, value, alignment| match contract.params[index].role {
            Role::Integer(..) => Facts::integer(value),
            _ => memory(value, 4, alignment),
        };
        let mut evaluator = Evaluator::new(contract);
        let mut args =
            Vec::from_iter((0..contract.params.len()).map(|index| facts(index, 1 << 12, 128)));
        (0..)
            .zip(&args)
            .for_each(|(index, facts)| evaluator.set(index, facts));
        let mut range = NdRange {
            rank: 2,
            offset: [0; 3],
            global: [4, 2, 1],
            local: [4, 2, 1],
        };
        let mut is_planned = false;
        for _ in 0..300 {
            let index = rng.usize(..args.len());
            args[index] = facts(index, 1 << rng.u32(..17), 1 << rng.u32(2..8));
            evaluator.set(index, &args[index]);
            if rng.u8(..4) == 0 {
                is_planned &= rng.bool();
                range.global[0] = 4 << rng.u32(..8);
                evaluator.set_global(0, range.global[0] as u32);
            }
            let fits = verdict(contract, &args, &range).is_ok();
            is_planned = match is_planned && !evaluator.may_reshape() {
                true => !evaluator.is_due() || evaluator.passes_again(),
                false => evaluator
                    .prepare()
                    .and_then(|()| evaluator.check(&range))
                    .is_ok(),
            };
            assert_eq!(is_planned, fits, "{}", contract.name);
            verdicts[usize::from(fits)] += 1;
        }
    }
    assert!(verdicts.iter().all(|&count| count > 1000), "{verdicts:?}");
}

#[test]
fn a_change_to_any_of_a_hundred_parameters_is_seen() {
    let each = |write: fn(usize) -> String, glue| Vec::from_iter((0..100).map(write)).join(glue);
    let (params, rule) = (
        each(|i| format!("int p{i}"), ", "),
        each(|i| format!("p{i} < 1"), " && "),
    );
    let unit = analyse(&format!(
        "//@ requires {rule}\nkernel void k({params}) {{}}"
    ));
    let contract = &unit.kernels[0].contract;
    let mut evaluator = Evaluator::new(contract);
    let range = NdRange {
        rank: 1,
        offset: [0; 3],
        global: [1; 3],
        local: [1; 3],
    };
    for (index, value) in (0..100).flat_map(|index| [(index, 1), (index, 0)]) {
        evaluator.set(index, &Facts::integer(value));
        assert!(evaluator.is_due());
        let verdict = evaluator.prepare().and_then(|()| evaluator.check(&range));
        assert_eq!(verdict.is_ok(), value == 0, "{index}");
    }
}

#[test]
fn each_operand_of_a_condition_is_held_to_its_own_comparison() {
    type Truth = fn(i128, i128) -> bool;
    let rules: [(&str, Truth); 6] = [
        ("a <= b", |a, b| a <= b),
        ("a >= b && b", |a, b| a >= b && b != 0),
        ("a == b && a < 1", |a, b| a == b && a < 1),
        ("1 / a <= 1 / b", |a, b| a != 0 && b != 0 && 1 / a <= 1 / b),
        ("1 / a == 1 / b", |a, b| a != 0 && b != 0 && 1 / a == 1 / b),
        ("(a <= b) == (b <= a) && (a ? b : 0)", |a, b| {
            a == b && a != 0
        }),
    ];
    for (rule, holds) in rules {
        let contract = contract_of(&format!(
            "//@ requires {rule}\nkernel void k(int a, int b) {{}}"
        ));
        for (a, b) in (-2..3).flat_map(|a| (-2..3).map(move |b| (a, b))) {
            let verdict = check(&contract, &[a, b].map(Facts::integer));
            assert_eq!(verdict.is_ok(), holds(a, b), "{rule} of {a} and {b}");
        }
    }
}
