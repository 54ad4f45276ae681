//! What each value rests on: the duties that make its polynomial true, and where it came from.

/// A node of the graph of grounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Basis(u32);

impl Basis {
    /// Of constants and arguments.
    pub const NONE: Self = Self(0);
    /// Of a value that may differ between the items of a group.
    pub const ITEM: Self = Self(1);
    /// Of a value that came from memory.
    pub const DATA: Self = Self(2);
    /// Of an integer that a launch cannot see: one made from a float, or a member of an argument.
    pub const UNSEEN: Self = Self(3);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy)]
enum Node {
    Root,
    Both(Basis, Basis),
    /// The duty of this index, and what its own proof rests on.
    Duty(usize, Basis),
    /// Grounds that are used only if they hold, so that their failure spoils nothing.
    Optional(Basis),
    /// Grounds that decide which value is taken, and vouch for none.
    Steering(Basis),
}

/// The graph. It has cycles, through loops and through memory.
pub struct Trust {
    nodes: Vec<Node>,
    /// For each node, whether it is [bare](Self::is_bare).
    bare: Vec<bool>,
}

impl Default for Trust {
    fn default() -> Self {
        Self {
            nodes: vec![
                Node::Root,
                Node::Root,
                Node::Both(Basis::ITEM, Basis::NONE),
                Node::Root,
            ],
            bare: vec![true; 4],
        }
    }
}

impl Trust {
    fn push(&mut self, node: Node) -> Basis {
        self.push_as(node, false)
    }

    fn push_as(&mut self, node: Node, is_bare: bool) -> Basis {
        self.nodes.push(node);
        self.bare.push(is_bare);
        Basis(self.nodes.len() as u32 - 1)
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn both(&mut self, a: Basis, b: Basis) -> Basis {
        match (a.0, b.0) {
            (0, _) | (1, 2) => b,
            (_, 0) | (2, 1) => a,
            (x, y) if x == y => a,
            _ => self.push_as(Node::Both(a, b), self.is_bare(a) && self.is_bare(b)),
        }
    }

    /// The same grounds, as those of the tests that choose between two values.
    pub fn choosing(&mut self, basis: Basis) -> Basis {
        match self.is_bare(basis) {
            true => basis,
            false => self.push_as(Node::Both(basis, Basis::NONE), true),
        }
    }

    /// Whether it rests on no duty, other than by the tests that chose its value.
    pub fn is_bare(&self, basis: Basis) -> bool {
        self.bare[basis.index()]
    }

    pub fn duty(&mut self, index: usize, proof: Basis) -> Basis {
        self.push(Node::Duty(index, proof))
    }

    pub fn optional(&mut self, basis: Basis) -> Basis {
        if basis.0 <= Basis::UNSEEN.0 {
            Basis::NONE
        } else {
            self.push(Node::Optional(basis))
        }
    }

    pub fn steering(&mut self, basis: Basis) -> Basis {
        self.push(Node::Steering(basis))
    }

    /// Grounds to which more can be added later.
    pub fn open(&mut self, first: Basis) -> Basis {
        self.push(Node::Both(first, Basis::NONE))
    }

    pub fn add_to(&mut self, open: Basis, more: Basis) {
        if let Node::Both(first, rest) = self.nodes[open.index()] {
            self.nodes[open.index()] = Node::Both(first, self.both(rest, more));
        }
    }

    /// For each node, a failed duty that it rests on.
    pub fn spoiled(&self, failed: &[bool]) -> Vec<Option<usize>> {
        self.spread(false, &|_, node| match node {
            Node::Duty(index, _) if failed[index] => Some(index),
            _ => None,
        })
    }

    /// For each node, whether its value may differ between the items of a group.
    pub fn divergent(&self) -> Vec<Option<usize>> {
        self.spread(true, &|basis, _| (basis == Basis::ITEM).then_some(0))
    }

    /// For each node, whether its value came from memory or is otherwise unseen.
    pub fn loaded(&self) -> Vec<Option<usize>> {
        self.spread(false, &|basis, _| {
            (basis == Basis::DATA || basis == Basis::UNSEEN).then_some(0)
        })
    }

    /// Carries the marks that `mark` gives to all that rests on the marked nodes.
    fn spread(
        &self,
        steering: bool,
        mark: &dyn Fn(Basis, Node) -> Option<usize>,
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
                Node::Steering(a) if steering => users[a.index()].push(index),
                _ => {}
            }
            marks[index] = mark(Basis(index as u32), node);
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

    /// The duties that `roots` rest on, in order, without those behind spoiled optional grounds.
    pub fn duties(&self, mut roots: Vec<Basis>, spoiled: &[Option<usize>]) -> Vec<usize> {
        let mut seen = vec![false; self.nodes.len()];
        let mut duties = Vec::new();
        while let Some(basis) = roots.pop() {
            if std::mem::replace(&mut seen[basis.index()], true) {
                continue;
            }
            match self.nodes[basis.index()] {
                Node::Both(a, b) => roots.extend([a, b]),
                Node::Duty(index, proof) => {
                    duties.push(index);
                    roots.push(proof);
                }
                Node::Optional(inner) if spoiled[inner.index()].is_none() => roots.push(inner),
                Node::Root | Node::Optional(_) | Node::Steering(_) => {}
            }
        }
        duties.sort_unstable();
        duties
    }
}
