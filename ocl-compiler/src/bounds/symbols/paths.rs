//! Path conditions, which say when a piece of code runs, as a tree of the tests passed on the way.

use std::cell::Cell;

use super::{Dependencies, DependencyGraph, Map, Poly};

/// A path condition: the tests from the root of the tree down to one node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Path(u32);

impl Path {
    /// Where every item starts.
    pub const START: Self = Self(0);
}

/// What a branch condition says of integers, on the side that was taken.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    NotNegative(Poly),
    NotZero(Poly),
    /// One of two paths was taken.
    Either(Path, Path),
    /// Nothing about integers.
    Other,
    /// Nothing at all: every item passes it.
    Passed,
}

struct Node {
    parent: Path,
    depth: usize,
    test: Test,
    /// What the tested values depend on. If that is invalidated, the test is ignored.
    deps: Dependencies,
    /// What a proof depends on if it uses any test from the root down to here.
    support: Dependencies,
}

/// All the path conditions of one kernel.
pub struct Paths {
    nodes: Vec<Node>,
    grafts: Map<(Path, Path), Path>,
    /// How many nodes have been walked over, which counts as work.
    walked: Cell<usize>,
}

impl Default for Paths {
    fn default() -> Self {
        let (parent, deps) = (Path::START, Dependencies::NONE);
        let start = Node {
            parent,
            depth: 0,
            test: Test::Other,
            deps,
            support: deps,
        };
        Self {
            nodes: vec![start],
            grafts: Map::default(),
            walked: Cell::new(0),
        }
    }
}

impl Paths {
    fn node(&self, path: Path) -> &Node {
        &self.nodes[path.0 as usize]
    }

    fn push(
        &mut self,
        parent: Path,
        test: Test,
        deps: Dependencies,
        support: Dependencies,
    ) -> Path {
        let depth = self.node(parent).depth + 1;
        self.nodes.push(Node {
            parent,
            depth,
            test,
            deps,
            support,
        });
        Path(self.nodes.len() as u32 - 1)
    }

    pub fn walked(&self) -> usize {
        self.walked.get()
    }

    pub fn parent(&self, path: Path) -> Path {
        self.node(path).parent
    }

    /// The last test of a path, and what it depends on.
    pub fn test(&self, path: Path) -> (&Test, Dependencies) {
        (&self.node(path).test, self.node(path).deps)
    }

    /// What a proof under `path` depends on.
    pub fn support(&self, path: Path) -> Dependencies {
        self.node(path).support
    }

    /// The conjunction of `path` and a test on values that depend on `deps`.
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

    /// The disjunction of two path conditions, for the code after their branches join.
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

    /// What the tests that tell `a` from `b` depend on.
    pub fn choice(&self, a: Path, b: Path, graph: &mut DependencyGraph) -> Dependencies {
        let fork = self.fork(a, b);
        let nodes = self.since(fork, a).into_iter().chain(self.since(fork, b));
        nodes.fold(Dependencies::NONE, |all, node| {
            graph.both(all, self.node(node).deps)
        })
    }

    /// The longest path that both begin with.
    pub fn fork(&self, mut a: Path, mut b: Path) -> Path {
        while a != b {
            self.walked.set(self.walked.get() + 1);
            if self.node(a).depth >= self.node(b).depth {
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

    /// The same condition as `path`, under which a proof depends on `deps` too.
    pub fn vouch(&mut self, path: Path, deps: Dependencies, graph: &mut DependencyGraph) -> Path {
        let used = graph.optional(deps);
        let support = graph.both(self.support(path), used);
        self.push(path, Test::Passed, deps, support)
    }

    /// As [`graft`](Self::graft), where a proof under the result depends on the support of both.
    pub fn adopt(&mut self, base: Path, other: Path, graph: &mut DependencyGraph) -> Path {
        let path = self.graft(base, other);
        if path == other {
            return path;
        }
        let support = graph.both(self.support(path), self.support(other));
        self.push(path, Test::Passed, Dependencies::NONE, support)
    }

    /// The conjunction of two path conditions. The caller's proof must depend on the support of `other`.
    pub fn graft(&mut self, base: Path, other: Path) -> Path {
        self.since(base, other)
            .into_iter()
            .fold(base, |path, node| {
                let Node {
                    parent,
                    ref test,
                    deps,
                    ..
                } = *self.node(node);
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
