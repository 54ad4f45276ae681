//! Random kernels whose items may pass values through `local` memory, each with what a work-group does on the host.

use fastrand::Rng;

use super::statements::Jump;
use super::values::{DECLARE, Item, Value, Writer};

/// The most items of a group.
const MOST: usize = 32;

/// How many elements of `a` each row of items has.
pub const ROW: usize = 48;

type Run = dyn Fn(&mut [Item]);

/// Statements that the items of a group reach together.
pub struct Phase {
    pub text: String,
    pub run: Box<Run>,
}

impl Phase {
    fn new(text: String, run: impl Fn(&mut [Item]) + 'static) -> Self {
        Self {
            text,
            run: Box::new(run),
        }
    }
}

/// The body of a [`kernel`](crate::rig::kernel), and whether it has barriers.
pub fn body(rng: &mut Rng) -> (Phase, bool) {
    let [has_arrays, has_pointers, has_tests, has_jumps, has_barriers] =
        [5, 4, 2, 5, 3].map(|tenths| rng.u8(..10) < tenths);
    let mut writer = Writer {
        rng,
        has_arrays,
        has_pointers: has_arrays && has_pointers,
        has_tests,
        has_jumps,
        has_barriers,
        loops: 0,
        is_in_function: false,
        function: None,
    };
    let function = if writer.rng.u8(..3) == 0 {
        writer.function()
    } else {
        String::new()
    };
    let (tile, main) = match has_barriers {
        true => (
            format!(
                "local int tile[{MOST}]; int l = get_local_id(1) * get_local_size(0) + get_local_id(0);"
            ),
            writer.phases(2),
        ),
        false => (String::new(), writer.alone(3)),
    };
    let rest = if has_arrays {
        " + c[x & 3] + d[m & 1]"
    } else {
        ""
    };
    let text = format!(
        "{function}§ {DECLARE} {tile} int i = y * {ROW} + x;\n{}end: a[i] += s * 7 + t{rest};",
        main.text
    );
    let whole = Phase::new(text, move |group| {
        (main.run)(group);
        for item in group.iter_mut().filter(|item| !item.has_returned) {
            let rest = [
                item.own[item.x as usize & 3],
                item.own[4 + (item.m & 1) as usize],
            ];
            let terms = [item.s.wrapping_mul(7), item.t]
                .into_iter()
                .chain(rest.into_iter().filter(|_| has_arrays));
            item.result = terms.fold(item.result, i32::wrapping_add);
        }
    });
    (whole, has_barriers)
}

impl Writer<'_> {
    /// The text of `f`, which may be called from now on.
    fn function(&mut self) -> String {
        self.is_in_function = true;
        let all = self.statements(2);
        self.is_in_function = false;
        self.function = Some(Value::new("f", move |start| {
            let mut item = start.clone();
            // Its only jump that is not caught leads to its `return`.
            _ = (all.run)(&mut item);
            item.s ^ item.t
        }));
        format!(
            "int f(global const int *in, int x, int y, int n, int m) {{ {DECLARE}\n{}end: return s ^ t; }}\n",
            all.text
        )
    }

    fn alone(&mut self, depth: u8) -> Phase {
        let all = self.statements(depth);
        Phase::new(all.text, move |group| {
            for item in group {
                item.has_returned = (all.run)(item) == Err(Jump::Return);
            }
        })
    }

    fn phases(&mut self, depth: u8) -> Phase {
        let mut all: Vec<_> = (0..self.rng.u8(..3)).map(|_| self.alone(depth)).collect();
        all.insert(self.rng.usize(..=all.len()), self.phase(depth));
        let text = all.iter().map(|each| &*each.text).collect();
        Phase::new(text, move |group| {
            all.iter().for_each(|each| (each.run)(group))
        })
    }

    fn phase(&mut self, depth: u8) -> Phase {
        let kind = self.rng.u8(..if depth > 0 { 4 } else { 1 });
        if kind < 2 {
            return self.exchange();
        }
        let (count, inner) = (self.uniform().masked(3), self.phases(depth - 1));
        let (head, most) = match kind {
            2 => (format!("if {}", count.text), 1),
            _ => (
                format!("for (int round = 0; round < {}; round++)", count.text),
                3,
            ),
        };
        Phase::new(format!("{head} {{\n{}}}\n", inner.text), move |group| {
            (0..(count.of)(&group[0]).min(most)).for_each(|_| (inner.run)(group))
        })
    }

    /// Each item takes a value of another. That outlasts a barrier, after which its place may change.
    fn exchange(&mut self) -> Phase {
        let (value, flip) = (self.value(1), self.pick(&[1, 2, 7, 15]));
        let wait = "barrier(CLK_LOCAL_MEM_FENCE);";
        let text = format!(
            "tile[l] = {}; {wait} t = tile[l ^ {flip}]; {wait} tile[l] = s; s += t;\n",
            value.text
        );
        Phase::new(text, move |group| {
            let tile: Vec<i32> = group.iter().map(|item| (value.of)(item)).collect();
            for (l, item) in group.iter_mut().enumerate() {
                item.t = tile[l ^ flip];
                item.s = item.s.wrapping_add(item.t);
            }
        })
    }
}
