//! The conditions under which a piece of code runs, as a tree of the tests passed on the way.

use std::cell::Cell;

use super::{Dependencies, DependencyGraph, Map, Poly};

/// A node of the tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Path(u32);

impl Path {
    /// Where every item starts.
    pub const START: Self = Self(0);
}

/// What a test showed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    NotNegative(Poly),
    NotZero(Poly),
    /// One of two paths was taken.
    Either(Path, Path),
    /// Nothing about integers.
    Other,
}

struct Link {
    parent: Path,
    depth: usize,
    test: Test,
    /// What the tested values rest on. If that is spoiled, the test shows nothing.
    deps: Dependencies,
    /// What using any test from here up rests on.
    support: Dependencies,
}

/// The tree.
pub struct Paths {
    links: Vec<Link>,
    grafts: Map<(Path, Path), Path>,
    /// How many links have been walked over, which counts as work.
    walked: Cell<usize>,
}

impl Default for Paths {
    fn default() -> Self {
        let (parent, deps) = (Path::START, Dependencies::NONE);
        let start = Link {
            parent,
            depth: 0,
            test: Test::Other,
            deps,
            support: deps,
        };
        Self {
            links: vec![start],
            grafts: Map::default(),
            walked: Cell::new(0),
        }
    }
}

impl Paths {
    fn link(&self, path: Path) -> &Link {
        &self.links[path.0 as usize]
    }

    fn push(
        &mut self,
        parent: Path,
        test: Test,
        deps: Dependencies,
        support: Dependencies,
    ) -> Path {
        let depth = self.link(parent).depth + 1;
        self.links.push(Link {
            parent,
            depth,
            test,
            deps,
            support,
        });
        Path(self.links.len() as u32 - 1)
    }

    pub fn walked(&self) -> usize {
        self.walked.get()
    }

    pub fn parent(&self, path: Path) -> Path {
        self.link(path).parent
    }

    /// The last test of a path, and what it rests on.
    pub fn test(&self, path: Path) -> (&Test, Dependencies) {
        (&self.link(path).test, self.link(path).deps)
    }

    /// What a proof under `path` rests on.
    pub fn support(&self, path: Path) -> Dependencies {
        self.link(path).support
    }

    pub fn extend(
        &mut self,
        path: Path,
        test: Test,
        deps: Dependencies,
        graph: &mut DependencyGraph,
    ) -> Path {
        let used = if test == Test::Other {
            Dependencies::NONE
        } else {
            graph.optional(deps)
        };
        let support = graph.both(self.support(path), used);
        self.push(path, test, deps, support)
    }

    /// The path of code that follows either `a` or `b`.
    pub fn either(&mut self, a: Path, b: Path, graph: &mut DependencyGraph) -> Path {
        let fork = self.fork(a, b);
        if fork == a || fork == b {
            return fork;
        }
        let (deps, support) = (
            self.choice(a, b, graph),
            graph.both(self.support(a), self.support(b)),
        );
        self.push(fork, Test::Either(a, b), deps, support)
    }

    /// What the tests that tell `a` from `b` rest on.
    pub fn choice(&self, a: Path, b: Path, graph: &mut DependencyGraph) -> Dependencies {
        let fork = self.fork(a, b);
        let links = self.since(fork, a).into_iter().chain(self.since(fork, b));
        links.fold(Dependencies::NONE, |all, link| {
            graph.both(all, self.link(link).deps)
        })
    }

    /// The longest path that both begin with.
    pub fn fork(&self, mut a: Path, mut b: Path) -> Path {
        while a != b {
            self.walked.set(self.walked.get() + 1);
            if self.link(a).depth >= self.link(b).depth {
                a = self.parent(a);
            } else {
                b = self.parent(b);
            }
        }
        a
    }

    /// The nodes of `path` that `base` lacks, in order.
    pub fn since(&self, base: Path, mut path: Path) -> Vec<Path> {
        let fork = self.fork(base, path);
        let mut nodes = Vec::new();
        while path != fork {
            nodes.push(path);
            path = self.parent(path);
        }
        nodes.reverse();
        nodes
    }

    /// `path`, with proofs under it resting on `dependencies` too.
    pub fn vouch(&mut self, path: Path, deps: Dependencies, graph: &mut DependencyGraph) -> Path {
        let used = graph.optional(deps);
        let support = graph.both(self.support(path), used);
        self.push(path, Test::Other, deps, support)
    }

    /// As `graft`, with proofs under the result resting on the support of both.
    pub fn adopt(&mut self, base: Path, other: Path, graph: &mut DependencyGraph) -> Path {
        let path = self.graft(base, other);
        if path == other {
            return path;
        }
        let support = graph.both(self.support(path), self.support(other));
        self.push(path, Test::Other, Dependencies::NONE, support)
    }

    /// The tests of both paths. Whoever uses the result answers for the support of `other`.
    pub fn graft(&mut self, base: Path, other: Path) -> Path {
        self.since(base, other)
            .into_iter()
            .fold(base, |path, node| {
                let Link {
                    parent,
                    ref test,
                    deps,
                    ..
                } = *self.link(node);
                if parent == path {
                    return node;
                }
                if let Some(&known) = self.grafts.get(&(path, node)) {
                    return known;
                }
                let grafted = self.push(path, test.clone(), deps, self.support(path));
                self.grafts.insert((path, node), grafted);
                grafted
            })
    }
}
