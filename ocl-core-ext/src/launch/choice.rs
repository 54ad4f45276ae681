//! Gives a prepared plan its local size and its entry: as asked, by the tuner, or for buffers that need an offset.

use ocl_core_ext_compiler::contract::Specialisation;

use super::far::is_far;
use super::instance::Instance;
use super::plan::Plan;
use super::planner::{Doubt, Planner};
use super::request::{LocalChoice, Request, Sizes};
use super::variants::Variants;
use crate::arguments::{LaunchArgs, Placement};
use crate::driver::{Error, Fault, Range, Result};
use crate::program::EntryPoint;
use crate::tuning::{Circumstances, Pick, Proposal, Recipe, Subject, Tuner};

pub(super) struct Chooser<'a> {
    pub kernel: &'a Instance,
    pub request: &'a Request<'a>,
    pub planner: Planner<'a>,
    pub tuner: &'a mut Tuner,
    pub variants: &'a mut Variants,
    pub placement: Placement,
}

impl Chooser<'_> {
    /// Completes a prepared plan that has items. If the tuner has not settled, its proposal goes into `proposal`.
    #[inline(always)]
    pub fn complete(
        &mut self,
        plan: &mut Plan,
        args: LaunchArgs<'_>,
        proposal: &mut Option<Proposal>,
    ) -> Result<()> {
        let asked = plan.range;
        if let Err(refusal) = self.size(plan, proposal) {
            if self.planner.doubt != Doubt::Raised {
                return Err(refusal);
            }
            (plan.range, self.planner.doubt) = (asked, Doubt::Waived);
            self.size_in_doubt(plan, proposal, refusal)?;
        }
        if self.kernel.is_sanitised {
            plan.entry = EntryPoint::General;
        }
        let is_far = is_far(self.planner.device, &plan.range) && self.has_far_variant(plan);
        if self.placement.is_shifted || is_far {
            self.shift(plan, args, is_far)?;
        }
        Ok(())
    }

    /// Whether the plan's entry is printed text, which may take its range to be near. A program's only build never does.
    #[cold]
    fn has_far_variant(&self, plan: &Plan) -> bool {
        let is_printed = plan.entry == EntryPoint::General || self.kernel.job().is_checked;
        is_printed && self.kernel.contract.variants.can_be_rebuilt
    }

    #[inline(always)]
    fn size(&mut self, plan: &mut Plan, proposal: &mut Option<Proposal>) -> Result<()> {
        match self.request.sizes.local {
            LocalChoice::Given(_) | LocalChoice::Library => {
                self.planner.plan(&self.request.sizes, plan)
            }
            LocalChoice::Tuned => self.tune(plan).map(|made| *proposal = made),
            LocalChoice::Forced(local, recipe) => self.force(plan, local, recipe),
        }
    }

    /// As [`size`](Self::size), for a launch that no size proves to be in bounds. It is refused if it certainly is not.
    #[cold]
    fn size_in_doubt(
        &mut self,
        plan: &mut Plan,
        proposal: &mut Option<Proposal>,
        refusal: Error,
    ) -> Result<()> {
        let (contract, asked) = (&self.kernel.contract, plan.range);
        let general = self.kernel.general().map_err(|why| {
            refusal.and(format_args!(
                "This may be too strict, but it cannot be checked on the device: {why}"
            ))
        })?;
        self.planner.plan(&self.request.sizes, plan)?;
        let seen = plan.seen(contract);
        if let Some(overrun) = general
            .witnesses
            .search(contract, self.planner.evaluator, &seen)
        {
            let fault = overrun.finding.map(|finding| Fault {
                kernel: contract.name.to_string(),
                finding,
                item: None,
            });
            return Err(fault.map_or_else(|| Error::invalid(overrun.message), Error::of_fault));
        }
        plan.range = asked;
        self.size(plan, proposal)
    }

    fn circumstances<'a>(&'a self, range: &'a Range) -> Circumstances<'a> {
        Circumstances {
            contract: &self.kernel.contract,
            evaluator: self.planner.evaluator,
            range,
            is_apart: self.placement.is_apart,
        }
    }

    /// Whether the launch may take a variant of the tuner's.
    fn may_vary(&self) -> bool {
        !(self.placement.is_shifted
            || self.kernel.is_sanitised
            || self.planner.doubt == Doubt::Waived)
    }

    /// The plan with the tuner's size and variant, if that passes every rule.
    fn follow(&mut self, asked: &Range, pick: &Pick) -> Option<Plan> {
        let plan = self.planner.follow(asked, pick.local)?;
        match pick.variant.as_ref().filter(|_| self.may_vary()) {
            Some(built) => self.planner.vary(
                plan,
                &built.specialisation,
                self.variants.load(built.clone()).ok()?,
            ),
            None => Some(plan),
        }
    }

    /// Takes the first of the tuner's choices that passes the rules, or else the usual size.
    #[inline(never)]
    fn tune(&mut self, plan: &mut Plan) -> Result<Option<Proposal>> {
        let (kernel, sizes) = (self.kernel, &self.request.sizes);
        let asked = &Range {
            local: [1; 3],
            ..plan.range
        };
        if let Some(pick) = self.tuner.settled(&self.circumstances(asked)) {
            match self.follow(asked, &pick) {
                Some(followed) => *plan = followed,
                None => self.planner.plan(sizes, plan)?,
            }
            return Ok(None);
        }
        // A launch that is wrong in any size says nothing about one of them.
        self.planner.plan(sizes, plan)?;
        let builder = |wanted| kernel.poll_variant(wanted);
        loop {
            let launch = Circumstances {
                contract: &kernel.contract,
                evaluator: self.planner.evaluator,
                range: asked,
                is_apart: self.placement.is_apart,
            };
            let builder = self.may_vary().then_some(&builder as _);
            let mut proposal =
                self.tuner
                    .propose(&launch, builder, self.request.queue.is_timed(), || {
                        Subject {
                            program: kernel.built.origin.hash(),
                            options: kernel.job().options,
                            device: self.planner.device,
                            alternatives: self.planner.alternatives().collect(),
                            usual: plan.range.local,
                        }
                    });
            if let Some(followed) = self.follow(asked, &proposal.pick) {
                *plan = followed;
                return Ok(Some(proposal).filter(Proposal::is_provisional));
            }
            let was_trial = proposal.is_trial();
            proposal.refused();
            if !was_trial {
                plan.range = *asked;
                return self.planner.plan(sizes, plan).map(|()| Some(proposal));
            }
        }
    }

    /// Takes the variant of one kind for this very launch, where the kernel and the launch allow it.
    #[cold]
    fn force(&mut self, plan: &mut Plan, local: [usize; 3], recipe: Recipe) -> Result<()> {
        let (kernel, asked) = (self.kernel, plan.range);
        let sizes = Sizes {
            local: LocalChoice::Given(local),
            ..self.request.sizes
        };
        self.planner.plan(&sizes, plan)?;
        if let Some(wanted) = self
            .circumstances(&asked)
            .specialisation(recipe)
            .filter(|wanted| self.may_vary() && !kernel.would_stall(wanted))
        {
            let built = kernel.variant(wanted, false)?;
            let index = self.variants.load(built.clone())?;
            *plan = self
                .planner
                .vary(*plan, &built.specialisation, index)
                .unwrap_or(*plan);
        }
        Ok(())
    }

    /// Sends a plan to the variant whose buffers start at offsets, or to its twin for far ranges. The first such launch waits for its build.
    #[inline(never)]
    fn shift(&mut self, plan: &mut Plan, args: LaunchArgs<'_>, is_far: bool) -> Result<()> {
        let tests_all = plan.entry == EntryPoint::General;
        let wanted = Specialisation {
            is_apart: plan.entry.is_apart(),
            is_shifted: true,
            is_far,
            ..Specialisation::default()
        };
        let built = self.kernel.variant(wanted, tests_all);
        let index = built
            .and_then(|built| self.variants.load(built))
            .map_err(|why| {
                let misplaced = (0..args.given.len())
                    .filter_map(|index| args.region(index))
                    .find_map(|region| region.require_object().err());
                let name = &self.kernel.contract.name;
                match misplaced {
                    Some(error) => error.and(format_args!(
                        "`{name}` cannot be given an offset in its place: {why}"
                    )),
                    None => why,
                }
            })?;
        plan.variant = Some(index);
        if !tests_all {
            plan.entry = EntryPoint::FullGuard;
        }
        Ok(())
    }
}
