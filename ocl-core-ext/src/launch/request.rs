//! What a caller asks of a launch, apart from its arguments.

use std::mem::discriminant;

use crate::device::{Event, Queue};
use crate::driver::{Result, cold_path};
use crate::tuning::{Recipe, Tuned};

pub(super) struct Request<'a> {
    pub queue: &'a Queue,
    pub sizes: Sizes,
    /// None if it would be empty.
    pub after: Option<&'a WaitList<'a>>,
    pub wants_event: bool,
}

/// The events that a launch waits for. The usual few take no allocation.
#[derive(Default)]
pub(super) struct WaitList<'a> {
    few: [Option<&'a Event>; 4],
    more: Vec<&'a Event>,
}

impl<'a> WaitList<'a> {
    pub fn push(&mut self, event: &'a Event) {
        match self.few.iter_mut().find(|place| place.is_none()) {
            Some(place) => *place = Some(event),
            None => self.more.push(event),
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.few[0].is_none()
    }

    /// Has the later commands of a queue wait for them.
    #[inline(never)]
    pub fn hold_back(&self, queue: &Queue) -> Result<()> {
        self.iter().try_for_each(|event| event.hold_back(queue))
    }

    pub fn iter(&self) -> impl Iterator<Item = &'a Event> {
        self.few
            .iter()
            .map_while(|event| *event)
            .chain(self.more.iter().copied())
    }
}

/// The global size of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Global {
    /// This size.
    Given(Axes),
    /// That of `//@ global`.
    Annotated,
    /// One work item.
    Task,
}

/// The local size of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LocalChoice {
    /// This size.
    Given([usize; 3]),
    /// What the kernel names, or else what the library chooses.
    Library,
    /// What has proved fastest.
    Tuned,
    /// This size, and the variant of this kind.
    Forced([usize; 3], Recipe),
}

/// Values along one to three axes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Axes {
    pub(super) rank: usize,
    pub(super) values: [usize; 3],
}

impl Axes {
    /// An offset that is not given.
    pub(super) const NONE: Self = Self {
        rank: 0,
        values: [0; 3],
    };

    #[inline]
    pub(super) fn new<const N: usize>(given: [usize; N], unused: usize) -> Self {
        Self {
            rank: N,
            values: [0, 1, 2].map(|axis| given.get(axis).copied().unwrap_or(unused)),
        }
    }
}

/// All that a caller says of a launch's range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Sizes {
    pub global: Global,
    pub local: LocalChoice,
    pub offset: Axes,
}

impl Sizes {
    /// Whether they are equal but for the values of a given global size. It compares by words: these
    /// were just stored so, and a wider load would wait for that.
    #[inline(always)]
    pub fn have_form_of(&self, other: &Self) -> bool {
        let axes =
            |a: &[usize; 3], b: &[usize; 3]| (a[0] ^ b[0]) | (a[1] ^ b[1]) | (a[2] ^ b[2]) == 0;
        (match (&self.global, &other.global) {
            (Global::Given(a), Global::Given(b)) => a.rank == b.rank,
            (a, b) => {
                cold_path();
                discriminant(a) == discriminant(b)
            }
        }) && (match (&self.local, &other.local) {
            (LocalChoice::Given(a), LocalChoice::Given(b)) => axes(a, b),
            (LocalChoice::Library, LocalChoice::Library)
            | (LocalChoice::Tuned, LocalChoice::Tuned) => true,
            (a, b) => {
                cold_path();
                a == b
            }
        }) && self.offset.rank == other.offset.rank
            && (self.offset.rank == 0 || {
                cold_path();
                axes(&self.offset.values, &other.offset.values)
            })
    }
}

/// A size that suits a kernel of `RANK` dimensions, or of any if `RANK` is 0.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is no work size for this kernel",
    note = "a size has 1 to 3 dimensions, and as many as the kernel's annotations say"
)]
pub trait HasRank<const RANK: usize> {}

macro_rules! ranks {
    ($($rank:literal)*) => {$(
        impl HasRank<0> for [usize; $rank] {}
        impl HasRank<$rank> for [usize; $rank] {}
    )*};
}

ranks!(1 2 3);

/// Seals [`LocalSize`].
pub trait IntoChoice {
    /// What is asked for.
    fn choice(self) -> LocalChoice;
}

/// The local size of a launch in `N` dimensions: `[usize; N]`, `None` for the library's choice, or
/// [`Tuned`](crate::Tuned).
///
/// See [`Launch`](crate::Launch) for an example.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is no local size for a launch in {N} dimension(s)",
    label = "expected `[usize; {N}]`, `None` or `Tuned`"
)]
pub trait LocalSize<const N: usize>: IntoChoice {}

impl<const N: usize> LocalSize<N> for [usize; N] {}
impl<const N: usize> LocalSize<N> for Option<[usize; N]> {}

impl<const N: usize> IntoChoice for [usize; N] {
    #[inline]
    fn choice(self) -> LocalChoice {
        LocalChoice::Given(Axes::new(self, 1).values)
    }
}

impl<const N: usize> IntoChoice for Option<[usize; N]> {
    #[inline]
    fn choice(self) -> LocalChoice {
        self.map_or(LocalChoice::Library, IntoChoice::choice)
    }
}

impl<const N: usize> LocalSize<N> for Tuned {}

impl IntoChoice for Tuned {
    #[inline]
    fn choice(self) -> LocalChoice {
        LocalChoice::Tuned
    }
}

/// What [`Launch::local`](crate::Launch::local) takes, for a kernel of `RANK` dimensions, or of any if `RANK` is 0.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is no local size for this kernel",
    label = "expected `Tuned`, or an array with as many dimensions as the kernel's annotations say"
)]
pub trait LocalOption<const RANK: usize>: IntoChoice {
    /// Its dimensions, if it has any.
    const RANK: Option<usize>;
}

#[diagnostic::do_not_recommend]
impl<const N: usize, const RANK: usize> LocalOption<RANK> for [usize; N]
where
    [usize; N]: HasRank<RANK>,
{
    const RANK: Option<usize> = Some(N);
}

#[diagnostic::do_not_recommend]
impl<const N: usize, const RANK: usize> LocalOption<RANK> for Option<[usize; N]>
where
    [usize; N]: HasRank<RANK>,
{
    const RANK: Option<usize> = Some(N);
}

impl<const RANK: usize> LocalOption<RANK> for Tuned {
    const RANK: Option<usize> = None;
}

/// A size and a kind of variant that the tuner might choose, for tests and benchmarks. The launch waits for the build.
#[derive(Clone, Copy, Debug)]
pub struct Forced<const N: usize>([usize; N], Recipe);

impl Tuned {
    /// `variant` has the words of the tuning file.
    #[doc(hidden)]
    pub fn __forced<const N: usize>(local: [usize; N], variant: &str) -> Option<Forced<N>> {
        Some(Forced(local, Recipe::parse(variant.split(' '))?))
    }

    /// Waits until no variant is being built.
    #[doc(hidden)]
    pub fn __wait_for_builds() {
        crate::program::background::wait();
    }
}

impl<const N: usize> LocalSize<N> for Forced<N> {}

impl<const N: usize> IntoChoice for Forced<N> {
    fn choice(self) -> LocalChoice {
        LocalChoice::Forced(Axes::new(self.0, 1).values, self.1)
    }
}
