//! Random integers and conditions.

use fastrand::Rng;

pub const TYPES: [&str; 12] = [
    "int", "int", "int", "int", "uint", "uint", "size_t", "long", "uchar", "char", "short",
    "ushort",
];
const COMPARISONS: [&str; 8] = ["<", "<", "<", "<=", ">", ">=", "==", "!="];

pub struct Writer<'a> {
    pub rng: &'a mut Rng,
    pub is_grouped: bool,
    /// The variables in scope that may be assigned.
    pub variables: Vec<String>,
    /// The counters of the enclosing loops, which nothing else assigns.
    pub counters: Vec<String>,
    pub loops: usize,
    pub names: usize,
}

impl Writer<'_> {
    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())].clone()
    }

    pub fn name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    pub fn id(&mut self) -> String {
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
    pub fn small(&mut self) -> String {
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

    pub fn leaf(&mut self) -> String {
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

    pub fn expression(&mut self, depth: u8) -> String {
        if depth == 0 || self.rng.u8(..5) == 0 {
            return self.leaf();
        }
        let (a, b, k) = (
            self.expression(depth - 1),
            self.expression(depth - 1),
            self.rng.i32(1..9),
        );
        let ty = self.pick(&TYPES);
        match self.rng.u8(..47) {
            0..6 => format!("({a} + {b})"),
            6..9 => format!("({a} - {b})"),
            9 | 10 => format!("({a} * {b})"),
            11 | 12 => format!("({a} * {k} + {b})"),
            13 | 14 => format!("({a} {} {k})", self.pick(&["/", "%"])),
            15 | 16 => format!("{}({a}, {b})", self.pick(&["QUOTIENT", "REMAINDER"])),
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
                    "min", "max", "min", "max", "sub_sat", "ABS_DIFF", "hadd", "rhadd", "mul_hi"
                ])
            ),
            24 => format!(
                "CLAMP((int){a}, {}, {})",
                self.pick(&["0", "1", "-2"]),
                self.small()
            ),
            25 => format!("MAD24((int){a}, {}, (int){b})", self.small()),
            26 | 27 => format!("({ty}){a}"),
            28 | 29 => format!("({} ? {a} : {b})", self.condition(depth - 1)),
            30 => format!(
                "({}({a}))",
                self.pick(&["-", "~", "!", "ABS", "convert_uchar_sat", "clz", "popcount"])
            ),
            31 => format!("({a} + {})", self.condition(depth - 1)),
            32 => format!("wrap({a}, {})", self.small()),
            33 => format!("STEPS[(uint){a} % 5]"),
            34 => format!(
                "(AT(in, in[{a}]) {})",
                self.pick(&["& 15", "% 8 + 7", ">> 28", "& n", ""])
            ),
            35 => format!(
                "(AT(bytes, bytes[{a}]) {})",
                self.pick(&["", ">> 4", "% 10"])
            ),
            36 => format!("((int2)({a}, {b}) * {k}).{}", self.pick(&["x", "y"])),
            37 => format!(
                "select((int){a}, (int){b}, (int){})",
                self.condition(depth - 1)
            ),
            38 => format!("({k} + {a} - {b})"),
            39 => format!("({a} + {k})"),
            40 => format!("FLAG({a})"),
            41 | 42 => format!("AT(in, in[{}])", self.id()),
            43 => format!("missing({a})"),
            _ => {
                let floats = [
                    format!("as_float((int){a})"),
                    format!("(float){a} * 0.5f"),
                    format!(
                        "({} ? (float){a} : {})",
                        self.condition(0),
                        self.pick(&["INFINITY", "NAN", "-1e30f"])
                    ),
                ];
                let to = self.pick(&["INT", "INT", "UINT", "UCHAR", "SHORT", "LONG"]);
                format!("TO_{to}({})", self.pick(&floats))
            }
        }
    }

    pub fn condition(&mut self, depth: u8) -> String {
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
}
