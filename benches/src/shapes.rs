//! `None` and `Tuned` beside the peers' defaults, and beside the best local size of all.

use std::cell::RefCell;
use std::ffi::CString;

use anyhow::{Context, Result, ensure};
use ocl_core_ext::{Buffer, Kernel, LocalSize, Tuned, args, ocl};
use serde_json::json;

use crate::peers::{self, OpenCv, check};
use crate::race::{Race, Times, geometric_mean, repeating, seconds};
use crate::report::{LEVEL, Report, Target};
use crate::rig::Rig;
use crate::suite::{self, CASES, Case, Inputs};

/// What no kernel writes.
const UNWRITTEN: f32 = -0.5;
const BEST: &str = "C, best of all";

/// The output and the two inputs, for us and for the peers.
struct Field<'a> {
    rig: &'a Rig,
    data: [Vec<f32>; 2],
    out: RefCell<Buffer<f32>>,
    inputs: [Buffer<f32>; 2],
    theirs: [ocl::Buffer<f32>; 3],
    plain: ocl::Program,
    by_hand: ocl::Program,
    opencv: OpenCv,
}

pub fn run(rig: &Rig, report: &mut Report) -> Result<()> {
    let (len, mut rng) = (
        suite::LARGEST[rig.pick(0, 1, 2)],
        fastrand::Rng::with_seed(1),
    );
    let data = [(); 2].map(|()| Vec::from_iter((0..len).map(|_| f32::from(rng.u8(1..16)))));
    let ours = |index: usize| Buffer::from_slice(&rig.queue, &data[index]);
    let theirs = [
        rig.buffer(&data[0])?,
        rig.buffer(&data[0])?,
        rig.buffer(&data[1])?,
    ];
    let field = Field {
        rig,
        out: RefCell::new(ours(0)?),
        inputs: [ours(0)?, ours(1)?],
        plain: rig.program(suite::TEXT, "")?,
        by_hand: rig.program(suite::TEXT, "-D BY_HAND")?,
        opencv: OpenCv::new(suite::TEXT, c"-D BY_HAND", &theirs.each_ref())?,
        theirs,
        data,
    };
    let all = CASES.iter().map(|case| field.compare(report, case));
    let all = all.collect::<Result<Vec<_>>>()?;

    let times = geometric_mean(&all, &["None", "Tuned", "cv::ocl"]);
    report.compare(&times, "None", "cv::ocl", Target::on_gpu(1.0));
    report.compare(&times, "Tuned", "cv::ocl", Target::default());
    Ok(())
}

impl Field<'_> {
    fn compare(&self, report: &mut Report, case: &Case) -> Result<Times> {
        let (rig, rank) = (self.rig, case.rank);
        let (kernel, sizes) = ((case.build)(&rig.queue)?, case.sizes[rig.pick(0, 1, 2)]);
        let name = kernel.name();
        rig.progress.set_message(format!("{name}: searching"));
        let none = || self.launch(&kernel, rank, sizes, (None, None, None));
        let tuned = || self.launch(&kernel, rank, sizes, (Tuned, Tuned, Tuned));
        let finish = || Ok(rig.queue.finish()?);
        let their_finish = || Ok(rig.theirs.finish()?);

        let mut launches = 0;
        let settled = loop {
            tuned().and_then(|()| finish())?;
            launches += 1;
            let (results, start) = (Tuned::export(), format!("{name}\t"));
            let line = results.lines().find(|line| line.starts_with(&start));
            if let Some(line) = line.and_then(|line| Some(line.split_once("\tsettled")?.0)) {
                break line.rsplit('\t').next().unwrap_or(line).to_owned();
            }
            ensure!(launches < 100, "the tuner does not settle on `{name}`");
        };

        let by_hand = self.their_kernel(&self.by_hand, name, rank, sizes)?;
        let in_groups = |local: [usize; 3]| {
            let (queue, kernel) = (rig.theirs.as_ptr(), by_hand.as_ptr());
            // SAFETY: the kernel has its arguments, and guards itself.
            check(unsafe { peers::plain_rounded(queue, kernel, rank as u32, &sizes, &local) })
        };
        let shapes = every_shape(rig, rank);
        let (best, _) = fastest_shape(rig, &shapes, in_groups, their_finish)?;

        let plain = self.their_kernel(&self.plain, name, rank, sizes)?;
        let c_name = CString::new(name)?;
        // SAFETY: the buffers are as large as any case needs.
        let opencv = || unsafe { self.opencv.suite(&c_name, rank, sizes) };
        // SAFETY: likewise.
        let through_ocl = || Ok(unsafe { plain.enq() }?);
        self.verify(case, sizes, true, none)?;
        self.verify(case, sizes, true, tuned)?;
        self.verify(case, sizes, false, || in_groups(best))?;
        self.verify(case, sizes, false, through_ocl)?;
        self.verify(case, sizes, false, || opencv().and(OpenCv::finish()))?;

        let mut race = Race::new(format!("{name} {:?}", &sizes[..rank]));
        race.enter("None", repeating(none, finish));
        race.enter("Tuned", repeating(tuned, finish));
        race.enter(BEST, repeating(|| in_groups(best), their_finish));
        race.enter("ocl", repeating(through_ocl, their_finish));
        race.enter("cv::ocl", repeating(opencv, OpenCv::finish));
        let times = race.run(rig, rig.pick(11, 11, 1))?;

        let level = Target {
            gpu: None,
            cpu: Some(LEVEL),
        };
        report.compare(&times, "None", "cv::ocl", Target::on_gpu(1.0 / 1.05));
        report.compare(&times, "None", "ocl", level);
        report.compare(&times, "Tuned", BEST, Target::on_gpu(1.0 / 1.05));
        report.compare(&times, "Tuned", "ocl", level);
        if name == "transpose" {
            report.compare(&times, "Tuned", "cv::ocl", Target::on_gpu(3.0));
        }
        let (best, count) = (&best[..rank], shapes.len());
        let text = format!(
            "Tuned settled on {settled} in {launches} launches; the best of {count} sizes was {best:?}"
        );
        report.note(&text, json!({ "launches": launches }));
        Ok(times)
    }

    /// `local` has the same choice for each number of dimensions.
    fn launch(
        &self,
        kernel: &Kernel,
        rank: usize,
        [w, h, d]: [usize; 3],
        local: (impl LocalSize<1>, impl LocalSize<2>, impl LocalSize<3>),
    ) -> Result<()> {
        let (out, [a, b]) = (&mut *self.out.borrow_mut(), &self.inputs);
        let call = args!(kernel, out, a, b, w as i32, h as i32, d as i32);
        Ok(match rank {
            1 => call.run(1, [w], local.0, false),
            2 => call.run(2, [w, h], local.1, false),
            _ => call.run(3, [w, h, d], local.2, false),
        }?)
    }

    fn their_kernel(
        &self,
        program: &ocl::Program,
        name: &str,
        rank: usize,
        sizes: [usize; 3],
    ) -> Result<ocl::Kernel> {
        let [w, h, d] = sizes;
        let global: [ocl::SpatialDims; 3] = [w.into(), [w, h].into(), [w, h, d].into()];
        let mut builder = ocl::Kernel::builder();
        builder.program(program).name(name);
        builder.queue(self.rig.theirs.clone());
        builder.global_work_size(global[rank - 1]);
        self.theirs
            .iter()
            .for_each(|buffer| _ = builder.arg(buffer));
        sizes.iter().for_each(|&size| _ = builder.arg(size as i32));
        Ok(builder.build()?)
    }

    /// Checks that a launch writes an element per item and no other, and checks a sample of their values.
    fn verify(
        &self,
        case: &Case,
        sizes: [usize; 3],
        is_ours: bool,
        launch: impl Fn() -> Result<()>,
    ) -> Result<()> {
        let range = [0, 1, 2].map(|axis| if axis < case.rank { sizes[axis] } else { 1 });
        let items = range.iter().product::<usize>();
        let mut out = vec![UNWRITTEN; (items + 4096).min(self.theirs[0].len())];
        if is_ours {
            self.out.borrow_mut().write(0, &out)?;
            launch()?;
            self.out.borrow().read(0, &mut out)?;
        } else {
            self.theirs[0].write(&out).enq()?;
            self.rig.theirs.finish()?;
            launch()?;
            self.theirs[0].read(&mut out).enq()?;
        }
        let (inside, beyond) = out.split_at(items);
        let is_exact = !inside.contains(&UNWRITTEN) && beyond.iter().all(|&x| x == UNWRITTEN);
        ensure!(is_exact, "a launch on {sizes:?} ran other items");

        let ([a, b], mut rng) = (&self.data, fastrand::Rng::with_seed(3));
        let sample = (0..2000).map(|_| range.map(|size| rng.usize(..size)));
        for item in sample.chain([[0; 3], range.map(|size| size - 1)]) {
            let (index, value) = (case.expected)(Inputs { a, b, sizes }, item);
            ensure!(out[index] == value, "item {item:?} of {sizes:?} is wrong");
        }
        Ok(())
    }
}

/// The shape in which `launch` is fastest, and its seconds.
pub fn fastest_shape(
    rig: &Rig,
    shapes: &[[usize; 3]],
    launch: impl Fn([usize; 3]) -> Result<()>,
    finish: impl Fn() -> Result<()>,
) -> Result<([usize; 3], f64)> {
    let (mut survey, mut least) = (Vec::new(), f64::INFINITY);
    for &local in shapes {
        // The driver may refuse a size.
        let Ok(first) = seconds(|| launch(local).and_then(|()| finish())) else {
            continue;
        };
        // One launch that takes as long as three of the best is enough, unless it had to be compiled.
        if first < least || !rig.is_gpu() {
            let time = seconds(|| (0..3).try_for_each(|_| launch(local)).and(finish()))?;
            survey.push((local, time));
            least = least.min(time);
        }
    }
    survey.sort_by(|a, b| a.1.total_cmp(&b.1));
    let mut finalists = Vec::new();
    for &(local, _) in survey.iter().take(rig.pick(8, 3, 1)) {
        let mut turn = repeating(|| launch(local), &finish);
        finalists.push((local, turn()?.min(turn()?).min(turn()?)));
    }
    let fastest = finalists.into_iter().min_by(|a, b| a.1.total_cmp(&b.1));
    fastest.context("the driver refused every size")
}

/// On a GPU, every shape of 32 items or more whose sides are powers of two, or whose width is three
/// times one. PoCL compiles for each, so a CPU gets a coarse grid.
pub fn every_shape(rig: &Rig, rank: usize) -> Vec<[usize; 3]> {
    let powers = Vec::from_iter((0..=10).map(|exponent| 1 << exponent));
    let widths = [&powers[..], &[12, 24, 48, 96, 192, 384, 768]].concat();
    let (widths, others, least) = rig.pick(
        (widths, powers, 32),
        (vec![16, 256, 4096], vec![1, 16], 256),
        (vec![32], vec![1], 32),
    );
    let mut shapes = Vec::from_iter(widths.iter().map(|&width| [width, 1, 1]));
    for axis in 1..rank {
        let grown = shapes.iter().flat_map(|&shape| {
            let with = move |&size| {
                std::array::from_fn(|each| if each == axis { size } else { shape[each] })
            };
            others.iter().map(with)
        });
        shapes = grown.collect();
    }
    let most = rig.queue.device().info().max_work_group_size;
    shapes.retain(|shape| (least..=most).contains(&shape.iter().product()));
    shapes
}
