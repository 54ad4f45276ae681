//! Random kernels, made of the constructs that the analysis models and of near misses of them.

use fastrand::Rng;

/// The parameters of every kernel. `n` and `m` are small, so that loops over them are short.
const PARAMS: &str = "global int *out, global const int *in, global const uchar *bytes, int n, int m, uint u, long big";

/// What the kernels of one program share.
pub const PRELUDE: &str = "
typedef struct { int x; short pad; int at[3]; } cell;
constant int STEPS[5] = {-2, 0, 1, 3, 7};
int wrap(int i, int n) { if (i < 0) return i + n; if (i >= n) return i - n; return i; }
bool inside(int i, int n) { return i >= 0 && i < n; }
void halves(int v, int *low, int *high) { *low = v & 3; *high = v >> 2; }
int fetch(global const int *p, int i) { return p[i]; }
";

const BARRIER: &str = "barrier(CLK_LOCAL_MEM_FENCE);\n";
const TYPES: [&str; 12] = [
    "int", "int", "int", "int", "uint", "uint", "size_t", "long", "uchar", "char", "short",
    "ushort",
];
const COMPARISONS: [&str; 8] = ["<", "<", "<", "<=", ">", ">=", "==", "!="];

/// A kernel of this name, and whether it has a last parameter `local int *scratch`.
pub fn kernel(name: &str, rng: &mut Rng) -> (String, bool) {
    let is_grouped = rng.u8(..3) == 0;
    let mut writer = Writer {
        rng,
        is_grouped,
        variables: Vec::new(),
        counters: Vec::new(),
        loops: 0,
        names: 0,
    };
    let body = writer.statements(3);
    let last = if is_grouped && writer.rng.bool() {
        BARRIER
    } else {
        ""
    };
    let (scratch, tile) = if is_grouped {
        (", local int *scratch", "local int tile[8][4];")
    } else {
        ("", "")
    };
    let text = format!(
        "kernel void {name}({PARAMS}{scratch}) {{\n{tile} int sum = 0; int own[12] = {{0}};\n{body}{last}out[0] = sum;\n}}\n"
    );
    (text, is_grouped)
}

struct Writer<'a> {
    rng: &'a mut Rng,
    is_grouped: bool,
    /// The variables in scope that may be assigned.
    variables: Vec<String>,
    /// The counters of the enclosing loops, which nothing else assigns.
    counters: Vec<String>,
    loops: usize,
    names: usize,
}

impl Writer<'_> {
    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())].clone()
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    fn id(&mut self) -> String {
        let functions = [
            "global_id",
            "global_id",
            "global_id",
            "global_size",
            "local_id",
            "local_id",
            "group_id",
            "local_size",
            "num_groups",
        ];
        let function = self.pick(&functions[..if self.is_grouped { 9 } else { 4 }]);
        format!("get_{function}({})", self.pick(&[0, 0, 1]))
    }

    /// An `int` that stays within a few hundred.
    fn small(&mut self) -> String {
        match self.rng.u8(..7) {
            0 | 1 => self.pick(&["n", "m"]).into(),
            2 | 3 => self.rng.i32(0..9).to_string(),
            4 if !self.counters.is_empty() => format!("(int){}", self.pick(&self.counters.clone())),
            5 => format!(
                "({} {} {})",
                self.pick(&["n", "m"]),
                self.pick(&["+", "-", "/"]),
                self.rng.i32(1..4)
            ),
            _ => format!("(int){}", self.id()),
        }
    }

    fn leaf(&mut self) -> String {
        let named = [&self.variables[..], &self.counters[..]].concat();
        match self.rng.u8(..24) {
            0..12 if !named.is_empty() => self.pick(&named),
            12 | 13 => self.id(),
            14 => self
                .pick(&[
                    "u",
                    "u",
                    "big",
                    "2147483647",
                    "4294967295u",
                    "-1",
                    "255",
                    "65536",
                ])
                .into(),
            _ => self.small(),
        }
    }

    fn expression(&mut self, depth: u8) -> String {
        if depth == 0 || self.rng.u8(..5) == 0 {
            return self.leaf();
        }
        let (a, b, k) = (
            self.expression(depth - 1),
            self.expression(depth - 1),
            self.rng.i32(1..9),
        );
        let ty = self.pick(&TYPES);
        match self.rng.u8(..40) {
            0..6 => format!("({a} + {b})"),
            6..9 => format!("({a} - {b})"),
            9 | 10 => format!("({a} * {b})"),
            11 | 12 => format!("({a} * {k} + {b})"),
            13 | 14 => format!("({a} {} {k})", self.pick(&["/", "%"])),
            15 | 16 => format!("({a} {} {b})", self.pick(&["/", "%"])),
            17 => format!(
                "({a} {} {})",
                self.pick(&["<<", ">>"]),
                self.pick(&[1, 2, 3, 28, 33])
            ),
            18 => format!("({a} {} ({b} & 3))", self.pick(&["<<", ">>"])),
            19 => format!(
                "({a} & {})",
                self.pick(&["7", "15", "14", "~3", "~1u", "63"])
            ),
            20 | 21 => format!("({a} {} {b})", self.pick(&["&", "|", "^"])),
            22 | 23 => format!(
                "{}(({ty}){a}, ({ty}){b})",
                self.pick(&[
                    "min", "max", "min", "max", "sub_sat", "abs_diff", "hadd", "rhadd", "mul_hi"
                ])
            ),
            24 => format!(
                "clamp((int){a}, {}, {})",
                self.pick(&["0", "1", "-2"]),
                self.small()
            ),
            25 => format!("mad24((int){a}, {}, (int){b})", self.small()),
            26 | 27 => format!("({ty}){a}"),
            28 | 29 => format!("({} ? {a} : {b})", self.condition(depth - 1)),
            30 => format!(
                "({}({a}))",
                self.pick(&["-", "~", "!", "abs", "convert_uchar_sat", "clz", "popcount"])
            ),
            31 => format!("({a} + {})", self.condition(depth - 1)),
            32 => format!("wrap({a}, {})", self.small()),
            33 => format!("STEPS[(uint){a} % 5]"),
            34 => format!(
                "(in[{a}] {})",
                self.pick(&["& 15", "% 8 + 7", ">> 28", "& n"])
            ),
            35 => format!("(bytes[{a}] {})", self.pick(&["", ">> 4", "% 10"])),
            36 => format!("((int2)({a}, {b}) * {k}).{}", self.pick(&["x", "y"])),
            37 => format!(
                "select((int){a}, (int){b}, (int){})",
                self.condition(depth - 1)
            ),
            38 => format!("({k} + {a} - {b})"),
            _ => format!("({a} + {k})"),
        }
    }

    fn condition(&mut self, depth: u8) -> String {
        match self.rng.u8(..10) {
            0..3 if depth > 0 => {
                let (a, b) = (self.condition(depth - 1), self.condition(depth - 1));
                format!(
                    "({a} {} {b})",
                    self.pick(&["&&", "&&", "||", "||", "&", "|"])
                )
            }
            3 if depth > 0 => format!("!{}", self.condition(depth - 1)),
            4 => format!("inside({}, {})", self.expression(depth), self.small()),
            _ => format!(
                "({} {} {})",
                self.expression(depth),
                self.pick(&COMPARISONS),
                self.leaf()
            ),
        }
    }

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
            0..4 => format!("out[{index}] = sum"),
            4..7 => format!("sum ^= in[{index}]"),
            7 => format!("sum ^= fetch(in + {other}, {index})"),
            8 => format!("sum ^= vload{}({index}, in).y", self.pick(&[2, 3, 4])),
            9 => format!("vstore3((int3)(sum), {index}, out + {other})"),
            10 => format!(
                "sum ^= *(global const {} *)(bytes + ({index}) * {})",
                self.pick(&["int", "short"]),
                self.pick(&["4", "2", "n", "m"])
            ),
            11 => format!("sum ^= ((global const cell *)in)[{other}].at[{index}]"),
            12 => format!("atomic_inc(&out[{index}])"),
            13 => format!("own[{index}] = sum; sum ^= own[{other} & 7]"),
            14 if self.rng.bool() => format!(
                "global const int *p = {} ? NULL : in + {other}; {} sum ^= p[{index}]",
                self.condition(0),
                self.pick(&["if (p)", "if (p)", "if (!p) p = in;", "p++; if (p)", ""])
            ),
            14 => format!(
                "sum ^= ({} ? in : (global const int *)out)[{index}]",
                self.condition(0)
            ),
            15 if self.rng.bool() => format!("sum ^= bytes[{index}]"),
            15 if self.loops < 2 => {
                let step = self.pick(&[
                    "p++",
                    "p += m",
                    "p = in + 2",
                    "p = m > 4 ? NULL : p",
                    "{ global const int *t = p; p = q; q = t; }",
                ]);
                let walk = self.looped(|_| format!("sum ^= p[{index}]; {step};\n"));
                format!("global const int *p = in, *q = out + {other}; {walk} sum ^= *p")
            }
            15 => format!("int3 v = (int3)({other}, 2, 5); sum ^= in[v[{index}]]"),
            16..19 => format!("scratch[{index}] = sum"),
            19 => format!("sum ^= scratch[{index}]"),
            _ => format!("tile[{index}][{other} & 3] = sum; sum ^= tile[1][1]"),
        };
        format!("{guard}{{ {access}; }}\n")
    }

    /// A few statements, of which the last is or holds an access.
    fn statements(&mut self, depth: u8) -> String {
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
        let (head, tail) = match self.rng.u8(..13) {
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
