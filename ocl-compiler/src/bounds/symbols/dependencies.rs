//! What each symbolic value depends on: proof obligations, and where it came from.
//!
//! `a + b` is held as a polynomial only on the obligation that the sum does not overflow. If that
//! cannot be proved, every value that depends on it is invalidated, and so is every test on one.

/// A set of dependencies, as a node of the graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dependencies(u32);

impl Dependencies {
    /// Those of a constant or an argument.
    pub const NONE: Self = Self(0);
    /// Those of a value that may differ between the items of a group.
    pub const ITEM: Self = Self(1);
    /// Those of a value that came from memory.
    pub const DATA: Self = Self(2);
    /// Those of an integer that the host cannot know: one made from a float, or a member of an argument.
    pub const UNSEEN: Self = Self(3);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy)]
enum Node {
    Root,
    Both(Dependencies, Dependencies),
    /// The obligation of this index, and what its own proof depends on.
    Obligation(usize, Dependencies),
    /// Those of a test that a proof may use. If one fails the test is ignored, and nothing is invalidated.
    Optional(Dependencies),
    /// A control dependency. It makes the value divergent if the test is, but brings no obligation.
    Control(Dependencies),
}

/// The graph. It has cycles, through loops and through memory.
pub struct DependencyGraph {
    nodes: Vec<Node>,
    /// For each node, whether it is [bare](Self::is_bare).
    bare: Vec<bool>,
}

impl Default for DependencyGraph {
    fn default() -> Self {
        Self {
            nodes: vec![
                Node::Root,
                Node::Root,
                Node::Both(Dependencies::ITEM, Dependencies::NONE),
                Node::Root,
            ],
            bare: vec![true; 4],
        }
    }
}

impl DependencyGraph {
    fn push(&mut self, node: Node) -> Dependencies {
        self.push_as(node, false)
    }

    fn push_as(&mut self, node: Node, is_bare: bool) -> Dependencies {
        self.nodes.push(node);
        self.bare.push(is_bare);
        Dependencies(self.nodes.len() as u32 - 1)
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    /// The union of two sets.
    pub fn both(&mut self, a: Dependencies, b: Dependencies) -> Dependencies {
        match (a.0, b.0) {
            (0, _) | (1, 2) => b,
            (_, 0) | (2, 1) => a,
            (x, y) if x == y => a,
            _ => self.push_as(Node::Both(a, b), self.is_bare(a) && self.is_bare(b)),
        }
    }

    /// The same dependencies, for a branch condition that selects a value. That value stays [bare](Self::is_bare).
    pub fn choosing(&mut self, deps: Dependencies) -> Dependencies {
        match self.is_bare(deps) {
            true => deps,
            false => self.push_as(Node::Both(deps, Dependencies::NONE), true),
        }
    }

    /// Whether it depends on no obligation, except through the branch conditions that selected its value.
    pub fn is_bare(&self, deps: Dependencies) -> bool {
        self.bare[deps.index()]
    }

    /// The dependency on the obligation of this index, whose proof depends on `proof`.
    pub fn obligation(&mut self, index: usize, proof: Dependencies) -> Dependencies {
        self.push(Node::Obligation(index, proof))
    }

    /// `deps`, for a test that a proof ignores if they fail.
    pub fn optional(&mut self, deps: Dependencies) -> Dependencies {
        if deps.0 <= Dependencies::UNSEEN.0 {
            Dependencies::NONE
        } else {
            self.push(Node::Optional(deps))
        }
    }

    /// `deps` as a control dependency.
    pub fn steering(&mut self, deps: Dependencies) -> Dependencies {
        self.push(Node::Control(deps))
    }

    /// Dependencies to which more can be added later.
    pub fn open(&mut self, first: Dependencies) -> Dependencies {
        self.push(Node::Both(first, Dependencies::NONE))
    }

    pub fn add_to(&mut self, open: Dependencies, more: Dependencies) {
        if let Node::Both(first, rest) = self.nodes[open.index()] {
            self.nodes[open.index()] = Node::Both(first, self.both(rest, more));
        }
    }

    /// For each node, a failed obligation that it depends on.
    pub fn invalidated(&self, failed: &[bool]) -> Vec<Option<usize>> {
        self.spread(false, &|_, node| match node {
            Node::Obligation(index, _) if failed[index] => Some(index),
            _ => None,
        })
    }

    /// For each node, whether its value may differ between the items of a group.
    pub fn divergent(&self) -> Vec<Option<usize>> {
        self.spread(true, &|deps, _| (deps == Dependencies::ITEM).then_some(0))
    }

    /// For each node, whether its value came from memory or is otherwise unseen.
    pub fn loaded(&self) -> Vec<Option<usize>> {
        self.spread(false, &|deps, _| {
            (deps == Dependencies::DATA || deps == Dependencies::UNSEEN).then_some(0)
        })
    }

    /// Carries the marks that `mark` gives to all that depends on the marked nodes, and with `control`
    /// across control dependencies too.
    fn spread(
        &self,
        control: bool,
        mark: &dyn Fn(Dependencies, Node) -> Option<usize>,
    ) -> Vec<Option<usize>> {
        let mut marks = vec![None; self.nodes.len()];
        let mut users = vec![Vec::new(); self.nodes.len()];
        let mut pending = Vec::new();
        for (index, &node) in self.nodes.iter().enumerate() {
            match node {
                Node::Both(a, b) => {
                    users[a.index()].push(index);
                    users[b.index()].push(index);
                }
                Node::Control(a) if control => users[a.index()].push(index),
                _ => {}
            }
            marks[index] = mark(Dependencies(index as u32), node);
            if marks[index].is_some() {
                pending.push(index);
            }
        }
        while let Some(index) = pending.pop() {
            for &user in &users[index] {
                if marks[user].is_none() {
                    marks[user] = marks[index];
                    pending.push(user);
                }
            }
        }
        marks
    }

    /// The obligations that `roots` depend on, in order, without those behind invalidated optional dependencies.
    pub fn obligations(
        &self,
        mut roots: Vec<Dependencies>,
        invalidated: &[Option<usize>],
    ) -> Vec<usize> {
        let mut seen = vec![false; self.nodes.len()];
        let mut obligations = Vec::new();
        while let Some(deps) = roots.pop() {
            if std::mem::replace(&mut seen[deps.index()], true) {
                continue;
            }
            match self.nodes[deps.index()] {
                Node::Both(a, b) => roots.extend([a, b]),
                Node::Obligation(index, proof) => {
                    obligations.push(index);
                    roots.push(proof);
                }
                Node::Optional(inner) if invalidated[inner.index()].is_none() => roots.push(inner),
                Node::Root | Node::Optional(_) | Node::Control(_) => {}
            }
        }
        obligations.sort_unstable();
        obligations
    }
}
