//! Searches on made-up times.

use super::*;
use crate::device::{Device, DeviceKind};
use crate::driver::Range;
use crate::tuning::heuristic::Freedom;

const USUAL: Shape = [32, 8, 1];

fn on(kind: DeviceKind, rank: usize, has_recipes: bool, earlier: Option<Finding>) -> Search {
    let mut device = Device::best().unwrap().info().clone();
    (device.kind, device.max_work_group_size) = (kind, 1024);
    let asked = Range {
        rank,
        offset: [0; 3],
        global: [0, 1, 2].map(|axis| if axis < rank { 2001 } else { 1 }),
        local: [1; 3],
    };
    let space = Space::new(&device, vec![Freedom::any(false)], &asked, has_recipes);
    Search::new(space, USUAL, earlier)
}

fn recipe(items: u8, interior: bool) -> Recipe {
    Recipe {
        items,
        constants: true,
        interior,
        batches: false,
    }
}

/// A cost that grows with the distance from `best`.
fn bowl(best: Shape, local: Shape) -> f64 {
    let steps = (0..3).map(|axis| best[axis].ilog2().abs_diff(local[axis].ilog2()).pow(2));
    f64::from(1 + steps.sum::<u32>())
}

/// Launches all that is due before any time comes in, and returns how many that was.
fn round(search: &mut Search, cost: &mut impl FnMut(Choice) -> f64) -> usize {
    if let Some(all) = search.wants_recipes() {
        search.offer(&all);
    }
    let launched = Vec::from_iter(std::iter::from_fn(|| search.begin_trial()));
    for &choice in &launched {
        search.timed(choice, Some(cost(choice)));
    }
    launched.len()
}

fn finish(search: &mut Search, mut cost: impl FnMut(Choice) -> f64) -> usize {
    let mut launches = 0;
    while !search.is_settled() {
        launches += round(search, &mut cost);
    }
    launches
}

fn shapes() -> impl Iterator<Item = (usize, Shape)> {
    let flat = (0..=10).flat_map(|x| (0..=10).map(move |y| (2, [1 << x, 1 << y, 1])));
    let deep = [(3, [16, 2, 8]), (3, [128, 2, 2]), (3, [4, 2, 64])];
    flat.chain(deep)
        .filter(|(_, best)| (64..=1024).contains(&best.iter().product::<usize>()))
}

#[test]
fn the_best_of_any_bowl_is_found_within_four_dozen_launches() {
    for (rank, best) in shapes() {
        let mut search = on(DeviceKind::Gpu, rank, false, None);
        let launches = finish(&mut search, |choice| bowl(best, choice.local));
        assert_eq!(search.best(), Choice::plain(best));
        assert!(
            launches <= 48 && !search.is_in_doubt(),
            "{launches} for {best:?}"
        );
    }
}

#[test]
fn the_best_variant_is_found_in_its_own_size_within_150_launches() {
    for (rank, local) in shapes() {
        let best = Choice {
            local,
            recipe: recipe(4, false),
        };
        let mut search = on(DeviceKind::Gpu, rank, true, None);
        let launches = finish(&mut search, |choice| match choice.recipe {
            Recipe::PLAIN => 3.0 * bowl([32, 4, 1], choice.local),
            own => bowl(local, choice.local).powf(0.1) * if own == best.recipe { 1.0 } else { 1.9 },
        });
        assert_eq!(search.best(), best);
        assert!(launches <= 150, "{launches} for {best:?}");
    }
}

#[test]
fn a_variant_that_is_barely_faster_is_not_kept() {
    let mut search = on(DeviceKind::Gpu, 2, true, None);
    let gain = |choice: Choice| {
        if choice.recipe == Recipe::PLAIN {
            1.0
        } else {
            0.98
        }
    };
    finish(&mut search, |choice| {
        bowl(USUAL, choice.local) * gain(choice)
    });
    assert_eq!(search.best(), Choice::plain(USUAL));
}

#[test]
fn a_choice_that_noise_led_to_is_in_doubt_and_a_review_mends_it() {
    let (best, mut runs) = ([16, 16, 1], 0);
    let cost = |choice: Choice| if choice.local == best { 0.63 } else { 1.0 };
    let mut search = on(DeviceKind::Cpu, 2, false, None);
    finish(&mut search, |choice| {
        runs += 1;
        cost(choice)
            * if choice.local == best || runs % 3 == 0 {
                2.0
            } else {
                1.0
            }
    });
    assert!(search.best().local != best && search.is_in_doubt());

    let mut later = on(DeviceKind::Cpu, 2, false, search.finding());
    later.confirm();
    for search in [&mut search, &mut later] {
        assert!(search.is_in_doubt());
        search.review();
        finish(search, cost);
        assert!(search.best().local == best && !search.is_in_doubt());
    }
}

#[test]
fn a_size_that_was_settled_without_variants_stays_while_they_are_tried() {
    let earlier = Finding {
        local: [8, 4, 1],
        recipe: None,
        settled: true,
        is_noisy: false,
    };
    let mut search = on(DeviceKind::Gpu, 2, true, Some(earlier));
    assert_eq!(search.finding(), Some(earlier));
    finish(&mut search, |choice| {
        assert_eq!(choice.local, earlier.local);
        if choice.recipe == recipe(2, true) {
            1.0
        } else {
            2.0
        }
    });
    assert_eq!(search.finding().unwrap().recipe, Some(recipe(2, true)));
}

#[test]
fn processes_that_each_see_one_round_of_times_settle_between_them() {
    let (best, mut finding) = ([2, 256, 1], None);
    for _ in 0..8 {
        let mut search = on(DeviceKind::Gpu, 2, false, finding);
        round(&mut search, &mut |choice| bowl(best, choice.local));
        search.conclude();
        finding = search.finding();
    }
    assert_eq!(
        finding.map(|own| (own.local, own.settled)),
        Some((best, true))
    );
}
