//! What each kernel reaches by the names among its tokens: through calls, types, and the branches of other devices.

use std::collections::VecDeque;
use std::ops::Range;

use crate::Scalar;
use crate::program::Program;
use crate::text::{Kind, Symbol, SymbolMap, Token};
use crate::tree::{Builtin, Effects, ImageFunction, Ty};
use crate::typecheck::{Entity, builtin_named, is_group_instruction, looks_at_group};

/// What each of these kernels does, and each function that they call. It leaves out the axes.
pub(crate) fn scan(program: &Program, kernels: impl Iterator<Item = Symbol>) -> SymbolMap<Effects> {
    Reach::new(program, kernels).finish()
}

/// How a name is meant.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Sense {
    Called,
    /// As a type or a variable.
    Named,
    /// In any way, in text that only another device compiles.
    Elsewhere,
}

struct Node {
    name: Symbol,
    sense: Sense,
    reached: Effects,
    users: Vec<usize>,
}

/// The graph of the names that some kernels reach.
struct Reach<'a> {
    program: &'a Program,
    nodes: Vec<Node>,
    /// For each name and sense, its node's index plus one.
    indices: SymbolMap<[usize; 3]>,
    /// The names that another device would find in a function or a macro.
    elsewhere: SymbolMap<Vec<Symbol>>,
    /// The definitions that a macro has had.
    macro_bodies: SymbolMap<Vec<&'a [Token]>>,
}

impl<'a> Reach<'a> {
    fn new(program: &'a Program, kernels: impl Iterator<Item = Symbol>) -> Self {
        let (nodes, indices, elsewhere, macro_bodies) = Default::default();
        let mut this = Self {
            program,
            nodes,
            indices,
            elsewhere,
            macro_bodies,
        };
        this.gather_elsewhere();
        for kernel in kernels {
            this.node(kernel, Sense::Called);
        }
        let mut next = 0;
        while next < this.nodes.len() {
            this.explore(next);
            next += 1;
        }
        this.propagate();
        this
    }

    /// What each function that the kernels call reaches.
    fn finish(self) -> SymbolMap<Effects> {
        let mut functions = SymbolMap::default();
        for node in self.nodes.iter().filter(|node| node.sense == Sense::Called) {
            *functions.get_mut(node.name) = node.reached;
        }
        functions
    }

    fn gather_elsewhere(&mut self) {
        let Program {
            outline,
            traces,
            macros,
            ..
        } = self.program;
        let function_at = |index| {
            outline
                .function_at(index)
                .map(|found| &outline.functions[found])
        };
        for &(index, name) in &traces.mentions {
            if let Some(function) =
                function_at(index).filter(|function| function.specifiers.start < index)
            {
                self.elsewhere.get_mut(function.name.sym).push(name);
            }
        }
        for (index, text) in &traces.elsewhere {
            let around = function_at(*index);
            // Between declarations the text is functions, and may end in the head of the next one.
            let rest = match around.filter(|function| function.specifiers.start < *index) {
                Some(_) => &text[..],
                None => self.gather_functions(text),
            };
            if let Some(function) = around {
                self.elsewhere
                    .get_mut(function.name.sym)
                    .extend(names(rest));
            }
        }
        if self.program.varies {
            for (name, definition) in &macros.ever {
                self.macro_bodies.get_mut(*name).push(&definition.body);
            }
        }
    }

    /// Files each whole declaration under the names that it may declare, and returns what is left.
    fn gather_functions<'t>(&mut self, text: &'t [Token]) -> &'t [Token] {
        let (mut start, mut nesting, mut declared) = (0, 0, None);
        for (index, token) in text.iter().enumerate() {
            match token.sym {
                Symbol::OPEN_PAREN | Symbol::OPEN_BRACE => {
                    let before = text[start..index]
                        .last()
                        .filter(|before| before.is_name() && nesting == 0);
                    let before = before
                        .filter(|before| !self.program.text(before).starts_with("__attribute"));
                    declared = before.map(|before| before.sym).or(declared);
                    nesting += 1;
                }
                Symbol::CLOSE_PAREN | Symbol::CLOSE_BRACE => nesting -= i32::from(nesting > 0),
                _ => {}
            }
            if nesting == 0 && matches!(token.sym, Symbol::SEMICOLON | Symbol::CLOSE_BRACE) {
                let last_name = || {
                    text[start..index]
                        .last()
                        .filter(|last| last.is_name())
                        .map(|last| last.sym)
                };
                if let Some(name) = declared.take().or_else(last_name) {
                    self.elsewhere
                        .get_mut(name)
                        .extend(names(&text[start..index]));
                }
                start = index + 1;
            }
        }
        &text[start..]
    }

    fn node(&mut self, name: Symbol, sense: Sense) -> usize {
        let index = &mut self.indices.get_mut(name)[sense as usize];
        if *index == 0 {
            self.nodes.push(Node {
                name,
                sense,
                reached: Effects::default(),
                users: Vec::new(),
            });
            *index = self.nodes.len();
        }
        *index - 1
    }

    fn link(&mut self, user: usize, name: Symbol, sense: Sense) {
        let used = self.node(name, sense);
        match self.nodes[used].users.as_slice() {
            [.., last] if *last == user => {}
            _ => self.nodes[used].users.push(user),
        }
    }

    fn explore(&mut self, node: usize) {
        let (program, name, sense) = (self.program, self.nodes[node].name, self.nodes[node].sense);
        let (outline, text) = (&program.outline, program.symbols.text(name));
        let mut reached = Effects::default();
        match sense {
            Sense::Called => {
                if outline.definitions(name).next().is_none() {
                    reached = builtin_function(text, name);
                }
                for function in outline.definitions(name) {
                    self.scan(node, function.tokens());
                }
            }
            Sense::Named => {
                reached.group =
                    matches!(name, Symbol::LOCAL | Symbol::LOCAL_RESERVED).then_some(Symbol::LOCAL);
                reached.double = matches!(Scalar::with_lanes(text), Some((Scalar::Double, _)));
                outline
                    .types_named
                    .get(name)
                    .iter()
                    .for_each(|tokens| self.scan(node, tokens.clone()));
                // A typedef of `half` is judged where it is used.
                if self.is_half(name) {
                    self.nodes[node].reached.half = false;
                }
            }
            Sense::Elsewhere => {
                self.link(node, name, Sense::Called);
                self.link(node, name, Sense::Named);
                for body in std::mem::take(self.macro_bodies.get_mut(name)) {
                    names(body).for_each(|used| self.link(node, used, Sense::Elsewhere));
                }
            }
        }
        if sense != Sense::Elsewhere && program.macros.slots.get(name).varies {
            self.link(node, name, Sense::Elsewhere);
        }
        if sense == Sense::Called || (sense == Sense::Named && self.is_type(name)) {
            for used in self.elsewhere.get(name).clone() {
                self.link(node, used, Sense::Elsewhere);
            }
        }
        self.nodes[node].reached.absorb(reached);
    }

    fn is_type(&self, name: Symbol) -> bool {
        matches!(self.program.scope.lookup(name), Some(Entity::Typedef(_)))
    }

    fn is_half(&self, name: Symbol) -> bool {
        match self.program.scope.lookup(name) {
            Some(Entity::Typedef(ty)) => matches!(ty.ty, Ty::Number(Scalar::Half, _)),
            Some(_) => false,
            None => {
                let text = self.program.symbols.text(name);
                matches!(text.as_bytes(), [b'h', b'a', ..])
                    && matches!(Scalar::with_lanes(text), Some((Scalar::Half, _)))
            }
        }
    }

    /// The parentheses after the name at `index`, if it starts an attribute or inline assembly.
    fn enclosed_by(&self, index: usize) -> Option<Range<usize>> {
        let program = self.program;
        if !matches!(
            program.text(&program.tokens[index]).as_bytes(),
            [b'_', b'_', b'a', b's' | b't', ..] | b"asm"
        ) {
            return None;
        }
        let word = program.text(&program.tokens[index]).trim_matches('_');
        let open = (index + 1..program.tokens.len())
            .take(4)
            .find(|&next| !program.tokens[next].is_name())?;
        Some(open..program.outline.closer(open)?).filter(|_| {
            matches!(word, "asm" | "attribute")
                && program
                    .outline
                    .definitions(program.tokens[index].sym)
                    .next()
                    .is_none()
        })
    }

    fn scan(&mut self, node: usize, range: Range<usize>) {
        let program = self.program;
        let (tokens, mut next) = (program.tokens.as_slice(), range.start);
        while next < range.end {
            let (index, token) = (next, &tokens[next]);
            next += 1;
            if !token.is_name() || program.is_member(index) {
                continue;
            }
            if let Some(inner) = self.enclosed_by(index) {
                let mut strings = tokens[inner.clone()]
                    .iter()
                    .filter(|token| token.kind == Kind::Str);
                match program.text(token).starts_with("__attribute") {
                    // Its names are those of attributes, and its arguments are constants.
                    true => next = inner.end,
                    false if strings.any(|text| is_group_instruction(program.text(text))) => {
                        self.nodes[node].reached.group.get_or_insert(token.sym);
                    }
                    false => {}
                }
                continue;
            }
            let is_called = program.call_at(index).is_some();
            if is_called {
                self.link(node, token.sym, Sense::Called);
            }
            self.link(node, token.sym, Sense::Named);
            if self.is_half(token.sym) {
                let is_qualifier = |after: &&Token| {
                    matches!(
                        program.text(after).trim_matches('_'),
                        "const" | "volatile" | "global" | "constant" | "local" | "private"
                    )
                };
                let after = tokens[next..].iter().find(|after| !is_qualifier(after));
                let is_measured = index >= 2 && tokens[index - 2].sym == Symbol::SIZEOF;
                self.nodes[node].reached.half |=
                    !is_measured && after.is_none_or(|after| after.sym != Symbol::STAR);
            }
        }
    }

    /// Hands what each node reaches on to its users. A node changes at most four times.
    fn propagate(&mut self) {
        let mut changed: VecDeque<usize> = (0..self.nodes.len()).collect();
        while let Some(node) = changed.pop_front() {
            let mut reached = self.nodes[node].reached;
            if self.nodes[node].sense == Sense::Elsewhere {
                reached = Effects {
                    group: reached.group,
                    ..Effects::default()
                };
            }
            if reached == Effects::default() {
                continue;
            }
            for index in 0..self.nodes[node].users.len() {
                let user = self.nodes[node].users[index];
                if self.nodes[user].reached.absorb(reached) {
                    changed.push_back(user);
                }
            }
        }
    }
}

fn names(tokens: &[Token]) -> impl Iterator<Item = Symbol> {
    tokens
        .iter()
        .filter(|token| token.is_name())
        .map(|token| token.sym)
}

fn builtin_function(text: &str, name: Symbol) -> Effects {
    let builtin = builtin_named(text);
    let target = text.strip_prefix("convert_").or(text.strip_prefix("as_"));
    let scalar = match builtin {
        Some(Builtin::Image(ImageFunction::Read(scalar) | ImageFunction::Write(scalar))) => {
            Some(scalar)
        }
        _ => target.and_then(|target| Some(Scalar::with_lanes(target.split('_').next()?)?.0)),
    };
    Effects {
        group: looks_at_group(text).then_some(name),
        global_size: builtin.is_some_and(Builtin::tells_global_size),
        axes: 0,
        double: scalar == Some(Scalar::Double),
        half: scalar == Some(Scalar::Half),
    }
}
