//! Random accesses, and the statements around them.

use super::expressions::{TYPES, Writer};

pub const BARRIER: &str = "BARRIER;\n";

impl Writer<'_> {
    fn access(&mut self) -> String {
        let depth = self.rng.u8(..3);
        // The latest variable has the most history, and so the most for the analysis to get wrong.
        let latest = self
            .variables
            .last()
            .cloned()
            .filter(|_| self.rng.u8(..3) == 0);
        let mut index = latest.unwrap_or_else(|| self.expression(depth));
        let mut guard = String::new();
        match self.rng.u8(..8) {
            0 => guard = format!("if ({index} >= 0 && {index} < {}) ", self.small()),
            1 => guard = format!("if ((uint){index} <= {}) ", self.small()),
            2 => guard = format!("if ({index} > {}) ", self.rng.i32(-2..2)),
            3 => index = format!("{index} + {}", self.rng.i32(1..40)),
            _ => {}
        }
        let other = self.leaf();
        let access = match self.rng.u8(..if self.is_grouped { 22 } else { 16 }) {
            0..4 => format!("AT(out, out[{index}]) = sum"),
            4..7 => format!("sum ^= AT(in, in[{index}])"),
            7 => format!("sum ^= FETCH(in + {other}, {index})"),
            8 => format!("sum ^= VLOAD({}, {index}).y", self.pick(&[2, 3, 4])),
            9 => format!("VSTORE3((int3)(sum), {index}, out + {other})"),
            10 => format!(
                "sum ^= AT(bytes, *(global const {} *)(bytes + ({index}) * {}))",
                self.pick(&["int", "short"]),
                self.pick(&["4", "2", "n", "m"])
            ),
            11 => format!("sum ^= AT(in, ((global const cell *)in)[{other}].at[SUB({index}, 3)])"),
            12 => format!("atomic_inc(&AT(out, out[{index}]))"),
            13 => format!("own[SUB({index}, 12)] = sum + 1; sum ^= own[{other} & 7]"),
            14 if self.rng.bool() => format!(
                "global const int *p = {} ? 0 : in + {other}; {} sum ^= AT(in, p[{index}])",
                self.condition(0),
                self.pick(&["if (p)", "if (p)", "if (!p) p = in;", ""])
            ),
            14 => format!("noise ^= EITHER({}, {index})", self.condition(0)),
            15 if self.rng.bool() => {
                format!("int *mine = own + {other}; sum ^= IN_OWN(mine[{index}])")
            }
            15 if self.loops < 2 => {
                let step = self.pick(&[
                    "p++",
                    "p += m",
                    "p = in + 2",
                    "p = m > 4 ? 0 : p",
                    "{ global const int *t = p; p = q; q = t; }",
                ]);
                let walk = self.looped(|_| format!("sum ^= AT(in, p[{index}]); {step};\n"));
                format!("global const int *p = in, *q = in + {other}; {walk} sum ^= AT(in, *p)")
            }
            15 => format!("int3 v = (int3)({other}, 2, 5); sum ^= AT(in, in[v[SUB({index}, 3)]])"),
            16..19 => format!("IN_SCRATCH(scratch[{index}]) = sum"),
            19 => format!("noise ^= IN_SCRATCH(scratch[{index}])"),
            _ => format!("tile[SUB({index}, 8)][{other} & 3] = sum; noise ^= tile[1][1]"),
        };
        format!("{guard}{{ {access}; }}\n")
    }

    /// A few statements, of which the last is or holds an access.
    pub fn statements(&mut self, depth: u8) -> String {
        let scope = self.variables.len();
        let mut text: String = (0..self.rng.u8(..4))
            .map(|_| self.statement(depth))
            .collect();
        text += &match self.rng.u8(..5) {
            0 if depth > 0 => format!(
                "if ({}) {{\n{}}}\n",
                self.condition(1),
                self.statements(depth - 1)
            ),
            1 | 2 if depth > 1 => self.looped(|writer| writer.statements(depth - 2)),
            _ => self.access(),
        };
        self.variables.truncate(scope);
        text
    }

    fn statement(&mut self, depth: u8) -> String {
        match self.rng.u8(..16) {
            0..5 if !self.variables.is_empty() => self.change(depth),
            5 | 6 => {
                let exits = ["return", "continue", "break"];
                format!(
                    "if ({}) {};\n",
                    self.condition(1),
                    self.pick(&exits[..if self.loops > 0 { 3 } else { 1 }])
                )
            }
            7 if self.is_grouped => BARRIER.into(),
            8 => {
                let (value, low, high) = (self.expression(1), self.name(), self.name());
                self.variables.extend([low.clone(), high.clone()]);
                format!("int {low}, {high}; halves({value}, &{low}, &{high});\n")
            }
            10 | 11 if self.loops < 2 => {
                let (first, name) = (self.small(), self.name());
                let (ty, step) = (
                    self.pick(&["int", "int", "uint"]),
                    self.pick(&["+= 1", "+= 3", "+= m", "-= 1", "*= 2"]),
                );
                let guard = if self.rng.u8(..4) == 0 {
                    format!("if ({})", self.condition(0))
                } else {
                    String::new()
                };
                let looped = self.looped(|_| format!("{guard} {name} {step};\n"));
                self.variables.push(name.clone());
                format!("{ty} {name} = {first};\n{looped}")
            }
            12 => {
                let (test, value, name) = (self.condition(1), self.expression(1), self.name());
                self.variables.push(name.clone());
                format!("int {name} UNSET; if ({test}) {name} = {value};\n")
            }
            9 => {
                let (a, b, name) = (self.expression(1), self.leaf(), self.name());
                self.variables
                    .extend([format!("{name}.x"), format!("{name}.at[1]")]);
                format!("cell {name} = {{{a}, 0, {{1, {b}}}}};\n")
            }
            _ => {
                let (ty, value, name) = (self.pick(&TYPES), self.expression(2), self.name());
                self.variables.push(name.clone());
                format!("{ty} {name} = {value};\n")
            }
        }
    }

    /// Statements that assign the variables in scope.
    fn change(&mut self, depth: u8) -> String {
        let (target, inner) = (self.pick(&self.variables.clone()), depth.saturating_sub(1));
        match self.rng.u8(..12) {
            0 | 1 if depth > 0 => {
                format!("if ({}) {{ {} }}\n", self.condition(1), self.change(inner))
            }
            2 if depth > 0 => format!(
                "if ({}) {{ {} }} else {{ {} }}\n",
                self.condition(0),
                self.change(inner),
                self.change(inner)
            ),
            3..6 if depth > 0 && self.loops < 2 => self.looped(|writer| writer.change(inner)),
            6 if depth > 0 => {
                let (value, [a, b, c]) = (self.leaf(), [(); 3].map(|()| self.change(0)));
                format!("switch ({value}) {{ case 1: {a} case 2: {b} break; default: {c} }}\n")
            }
            7 => format!("{target} = {};\n", self.expression(2)),
            8 => format!("{target} {} 2;\n", self.pick(&["*=", "/=", ">>="])),
            10 => format!("{target} = {} - {target};\n", self.leaf()),
            9 => format!("{target}{};\n", self.pick(&["++", "--"])),
            _ => format!(
                "{target} {} {};\n",
                self.pick(&["+=", "+=", "-="]),
                self.leaf()
            ),
        }
    }

    /// A loop that ends soon, whatever its body does.
    fn looped(&mut self, body: impl FnOnce(&mut Self) -> String) -> String {
        let (i, from, to, k) = (self.name(), self.small(), self.small(), self.rng.i32(1..5));
        let any_type = self.pick(&["int", "uint", "size_t", "short"]);
        let (head, tail) = match self.rng.u8(..14) {
            0 | 1 => (
                format!("for ({any_type} {i} = 0; {i} < max({to}, 0); {i}++)"),
                String::new(),
            ),
            2 | 3 => (
                format!(
                    "for (int {i} = {from}; {i} {} {to}; {i} += {k})",
                    self.pick(&["<", "<="])
                ),
                String::new(),
            ),
            4 => (
                format!(
                    "for (int {i} = {to}; {i} {} {from}; {i} -= {k})",
                    self.pick(&[">", ">="])
                ),
                String::new(),
            ),
            5 => (
                format!("for (int {i} = get_global_id(0); {i} < {to}; {i} += get_global_size(0))"),
                String::new(),
            ),
            6 => (
                format!(
                    "for (int {i} = {to}; {i} > 0; {i} {})",
                    self.pick(&[">>= 1", "/= 3"])
                ),
                String::new(),
            ),
            7 => (
                format!(
                    "for ({any_type} {i} = {k}; {i} < max({to}, 0); {i} {})",
                    self.pick(&["<<= 1", "*= 3"])
                ),
                String::new(),
            ),
            8 => (
                format!("for (int {i} = {k}; {i} != max({to}, {k}); ++{i})"),
                String::new(),
            ),
            9 => (
                format!("for (uint {i} = max({to}, 0); {i}-- > 0;)"),
                String::new(),
            ),
            10 => (
                format!("for (uint {i} = {k}; {i} < 5; {i}--)"),
                String::new(),
            ),
            12 => (
                format!("for (int {i} = {from}; {i} < AT(in, in[{to}]) % 8; {i}++)"),
                String::new(),
            ),
            11 => (
                format!("for (uchar {i} = 250; {i} != {k}; {i}++)"),
                String::new(),
            ),
            _ => (
                format!("int {i} = {from}; do"),
                format!("while (++{i} < {to});"),
            ),
        };
        self.counters.push(i);
        self.loops += 1;
        let mut text = body(self);
        if !self.variables.is_empty() && self.rng.bool() {
            text += &self.change(0);
        }
        self.loops -= 1;
        self.counters.pop();
        format!("{{ {head} {{\n{text}}} {tail} }}\n")
    }
}
