//! Random choices between addresses in private memory, which drivers that vectorise are apt to get wrong.

use super::expressions::Writer;
use super::statements::BARRIER;

/// Each variable, and some of the pointers into it that have two elements ahead of them.
const VARIABLES: [(&str, &[&str]); 5] = [
    (
        "int c[4] = {x, 1, x + 2, 3};",
        &["INTO(c, c)", "INTO(c, c + 2)"],
    ),
    (
        "int d[] = {4, x * 5, 6, x + 7};",
        &["INTO(d, d)", "INTO(d, &d[1])"],
    ),
    (
        "struct { int v[2], w[2]; } e = {{x + 20, 21}, {x, x + 23}};",
        &["INTO(e, e.v + 0)", "INTO(e, e.w + 0)"],
    ),
    (
        "int f[2][2] = {{x, 8}, {9, -x}};",
        &["INTO(f, f[1] + 0)", "INTO(f, f[x & 1] + 0)"],
    ),
    (
        "int4 g = (int4)(x, 2, x + 9, 5);",
        &["INTO(g, (int *)&g + 2)"],
    ),
];

/// Writes the body of a kernel that does little else, so that drivers do vectorise it.
pub struct Chooser<'a, 'r> {
    writer: &'a mut Writer<'r>,
    pointers: Vec<&'static str>,
    /// Whether some indices may overrun.
    is_wild: bool,
}

impl<'a, 'r> Chooser<'a, 'r> {
    pub fn body(writer: &'a mut Writer<'r>) -> String {
        let mut variables = VARIABLES;
        writer.rng.shuffle(&mut variables);
        let variables = &variables[..writer.rng.usize(1..5)];
        let mut this = Self {
            pointers: variables.iter().flat_map(|own| own.1).copied().collect(),
            is_wild: writer.rng.u8(..3) == 0,
            writer,
        };
        let mut text = "int x = get_global_id(0); sum = x;\n".to_owned();
        text.extend(variables.iter().map(|own| own.0));
        let has_variables = this.writer.rng.bool();
        if has_variables {
            text += &format!("POINTER p = {}, q = {};", this.pointer(0), this.pointer(0));
            this.pointers.extend(["p", "q"]);
        }
        for _ in 0..this.writer.rng.u8(1..5) {
            text += &this.statement(2, has_variables);
            if this.writer.is_grouped && this.writer.rng.u8(..3) == 0 {
                text += BARRIER;
            }
        }
        text + &format!("sum = sum * 7 + {};\n", this.value())
    }

    fn statement(&mut self, depth: u8, has_variables: bool) -> String {
        let inner = |this: &mut Self| this.statement(depth - 1, has_variables);
        match self.writer.rng.u8(..12) {
            0 if depth > 0 => format!("if ({}) {{ {} }}\n", self.test(), inner(self)),
            1 | 2 if depth > 0 => {
                let (test, yes, no) = (self.test(), inner(self), inner(self));
                format!("if ({test}) {{ {yes} }} else {{ {no} }}\n")
            }
            3 if depth > 0 => {
                let limit = self.writer.pick(&["2", "n", "(x & 3)"]);
                let (first, second) = (inner(self), inner(self));
                format!("for (int j = 0; j < {limit}; j++) {{ {first} {second} }}\n")
            }
            4 if depth > 0 => {
                let [a, b, c] = [(); 3].map(|()| inner(self));
                format!("switch (x & 3) {{ case 0: {a} break; case 1: {b} break; default: {c} }}\n")
            }
            5 if has_variables => {
                format!("{} = {};\n", self.writer.pick(&["p", "q"]), self.pointer(1))
            }
            6 if has_variables => "{ POINTER t = p; p = q; q = t; }\n".into(),
            7..10 => format!("{} = sum + x;\n", self.element(1)),
            _ => format!("sum = sum * 3 + {};\n", self.value()),
        }
    }

    fn value(&mut self) -> String {
        match self.writer.rng.u8(..3) {
            0 => format!(
                "({} ? {} : {})",
                self.test(),
                self.element(0),
                self.element(0)
            ),
            _ => self.element(2),
        }
    }

    fn element(&mut self, depth: u8) -> String {
        let indices = [
            "0",
            "1",
            "m & 1",
            "x & 1",
            "sum & 1",
            "AT(in, in[x]) & 1",
            "AT(in, in[x]) >> 2",
            "sum & 3",
        ];
        let index = self
            .writer
            .pick(&indices[..if self.is_wild { 8 } else { 6 }]);
        format!("THROUGH({}, {index})", self.pointer(depth))
    }

    fn pointer(&mut self, depth: u8) -> String {
        if depth == 0 || self.writer.rng.u8(..3) > 0 {
            return self.writer.pick(&self.pointers).into();
        }
        let (test, yes, no) = (self.test(), self.pointer(depth - 1), self.pointer(0));
        format!("({test} ? {yes} : {no})")
    }

    fn test(&mut self) -> &'static str {
        self.writer.pick(&[
            "x & 1",
            "x & 2",
            "x & 4",
            "n & 1",
            "u > 3",
            "x < n",
            "sum & 1",
            "AT(in, in[x]) > 5",
        ])
    }
}
