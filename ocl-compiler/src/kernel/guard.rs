//! The appended kernels that run a user's kernel on the range asked for, and on no added item.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use super::reach::Reached;
use crate::DriverText;
use crate::contract::{Contract, GUARD_PREFIX};
use crate::device::Compiler;
use crate::parse::Function;
use crate::preprocess::Pragma;
use crate::program::Program;
use crate::text::{Symbol, SymbolMap, Token, spell};

/// What the name of the copy of a function that sees the size asked for starts with.
const COPY_PREFIX: &str = "ocl_ext_sized_";

const SIZE: &str = "ocl_ext_size";

/// Defines the test. On a CPU it first asks whether the whole group is inside: the compiler lifts
/// that out of its loop over the group, and can then vectorise the loop as if there were no guard.
/// On a GPU, 64 bits and axes that the kernel does not use would cost a short kernel up to a fifth.
const DEFINE_INSIDE: &str = "\
#ifdef OCL_EXT_FULL
#define OCL_EXT_SIZE(n) ocl_ext_size.n
#else
#define OCL_EXT_SIZE(n) ((ulong)(uint)ocl_ext_size.n)
#endif
#define OCL_EXT_ITEM(d, n) (get_global_id(d) - get_global_offset(d) < OCL_EXT_SIZE(n))
#define OCL_EXT_NARROW(d, n) ((uint)get_global_id(d) < (uint)(ocl_ext_size.n >> 32))
#define OCL_EXT_GROUP(d, n) ((get_group_id(d) + 1) * get_local_size(d) <= OCL_EXT_SIZE(n))
#define OCL_EXT_1(test) test(0, x)
#define OCL_EXT_2(test) (test(0, x) & test(1, y))
#define OCL_EXT_3(test) (test(0, x) & test(1, y) & test(2, z))
#if defined(POCL_DEVICE_ADDRESS_BITS) || defined(__x86_64__) || defined(__aarch64__)
#define OCL_EXT_INSIDE(axes) (OCL_EXT_3(OCL_EXT_GROUP) | OCL_EXT_3(OCL_EXT_ITEM))
#elif defined(OCL_EXT_FULL)
#define OCL_EXT_INSIDE(axes) OCL_EXT_3(OCL_EXT_ITEM)
#else
#define OCL_EXT_INSIDE(axes) axes(OCL_EXT_NARROW)
#endif
";

/// The test of so many axes.
fn inside(axes: usize) -> String {
    format!("OCL_EXT_INSIDE(OCL_EXT_{axes})")
}

/// How many axes a function asks its id along, or 0. A wrong answer costs time and nothing else.
pub(super) fn axes_used(program: &Program, function: &Function) -> usize {
    let id = program.symbols.find("get_global_id");
    let text = |index| program.tokens.get(index).map(|token| program.text(token));
    let calls = function.tokens();
    let calls = calls.filter(|&index| Some(program.tokens[index].sym) == id);
    let axes = calls.map(|index| match (text(index + 2), text(index + 3)) {
        (Some("0"), Some(")")) => 1,
        (Some("1"), Some(")")) => 2,
        _ => 3,
    });
    axes.max().unwrap_or(0)
}

/// The copies of the built-in functions that show the global size.
const BUILTINS: [(&str, &str); 2] = [
    (
        "get_global_size",
        "size_t ocl_ext_sized_get_global_size(uint ocl_ext_axis, ulong4 ocl_ext_size) {\n\
         return ocl_ext_axis == 0 ? OCL_EXT_SIZE(x) : ocl_ext_axis == 1 ? OCL_EXT_SIZE(y) \
         : ocl_ext_axis == 2 ? OCL_EXT_SIZE(z) : 1;\n}\n",
    ),
    (
        "get_global_linear_id",
        "size_t ocl_ext_sized_get_global_linear_id(ulong4 ocl_ext_size) {\n\
         return ((get_global_id(2) - get_global_offset(2)) * OCL_EXT_SIZE(y) \
         + get_global_id(1) - get_global_offset(1)) * OCL_EXT_SIZE(x) + get_global_id(0) - get_global_offset(0);\n}\n",
    ),
];

/// The words of the text above that a user may have defined.
const OWN_WORDS: &str = "x y z if return void uint ulong ulong4 size_t get_global_id get_global_offset __kernel \
    __attribute__ reqd_work_group_size get_group_id get_local_size";

/// Writes a guard for each kernel.
pub(super) fn append(
    program: &Program,
    reach: &SymbolMap<Reached>,
    kernels: &[(&Function, &Contract)],
    driver: &mut DriverText,
) {
    if kernels.is_empty() {
        return;
    }
    let mut printer = Printer {
        program,
        reach,
        text: DEFINE_INSIDE.into(),
        macros: BTreeSet::new(),
        pack: None,
    };
    let copied = printer.copied(kernels);
    let contracts: HashMap<Symbol, _> = kernels
        .iter()
        .map(|(kernel, contract)| (kernel.name.sym, *contract))
        .collect();
    let declarations = &program.declarations;
    for (name, definition) in BUILTINS {
        if program.symbols.find(name).is_some_and(|name| {
            *copied.get(name) && declarations.definitions(name).next().is_none()
        }) {
            printer.text += definition;
        }
    }
    // The pragmas between functions are played again from the start, in step with the functions.
    let between = program
        .traces
        .pragmas
        .iter()
        .filter(|pragma| printer.is_mode(pragma));
    let mut between = between.collect::<Vec<_>>().into_iter().peekable();
    if program.symbols.find("FP_CONTRACT").is_some() && between.len() > 0 {
        printer.text += "#pragma OPENCL FP_CONTRACT DEFAULT\n";
    }
    printer.pack = program.traces.packs.last().and_then(|&(_, limit)| limit);
    for function in &declarations.functions {
        let name = function.name.sym;
        let is_copied = *copied.get(name) && declarations.definitions(name).next().is_some();
        let wrapped = contracts.get(&name).filter(|_| function.body.is_some());
        if is_copied || wrapped.is_some() {
            while let Some(pragma) =
                between.next_if(|pragma| pragma.index <= function.specifiers.start)
            {
                printer.pragma(pragma);
            }
        }
        match wrapped {
            _ if is_copied => printer.copy(function, wrapped.map_or(3, |each| each.guarded_axes)),
            Some(contract) => printer.wrapper(function, contract),
            None => {}
        }
    }
    printer.finish(driver);
}

struct Printer<'a> {
    program: &'a Program,
    reach: &'a SymbolMap<Reached>,
    text: String,
    /// The user's macros that the text would wake, and whether each may hide one of the compiler's.
    macros: BTreeSet<(Symbol, bool)>,
    pack: Option<usize>,
}

impl Printer<'_> {
    /// The functions on the way from the kernels to the global size.
    fn copied(&self, kernels: &[(&Function, &Contract)]) -> SymbolMap<bool> {
        let mut copied = SymbolMap::<bool>::default();
        let mut pending: Vec<Symbol> = kernels.iter().map(|(kernel, _)| kernel.name.sym).collect();
        while let Some(name) = pending.pop() {
            if self.reach.get(name).global_size && !std::mem::replace(copied.get_mut(name), true) {
                let bodies = self
                    .program
                    .declarations
                    .definitions(name)
                    .flat_map(|function| function.tokens());
                pending.extend(
                    bodies
                        .filter(|&index| self.sized_call(index).is_some())
                        .map(|index| self.program.tokens[index].sym),
                );
            }
        }
        copied
    }

    /// The parentheses of the call, if the token at `index` calls a function that has a copy.
    fn sized_call(&self, index: usize) -> Option<Range<usize>> {
        let program = self.program;
        if !self.reach.get(program.tokens[index].sym).global_size || program.is_member(index) {
            return None;
        }
        let open = program.call_at(index)?;
        Some(open..program.declarations.closer(open)?)
    }

    /// Whether a pragma holds for the functions after it.
    fn is_mode(&self, pragma: &Pragma) -> bool {
        let (program, declarations) = (self.program, &self.program.declarations);
        let word = |index| pragma.tokens.get(index).map(|token| program.text(token));
        let in_function = declarations
            .function_at(pragma.index)
            .is_some_and(|found| declarations.functions[found].specifiers.start < pragma.index);
        matches!(word(0), Some("OPENCL" | "STDC")) && (word(1) == Some("EXTENSION") || !in_function)
    }

    fn pragma(&mut self, pragma: &Pragma) {
        if !matches!(self.program.text(&pragma.tokens[0]), "OPENCL" | "STDC") {
            pragma
                .tokens
                .iter()
                .for_each(|token| self.note(token, false));
        }
        self.text += &format!(
            "\n#pragma {}\n",
            spell(&pragma.tokens, &self.program.symbols)
        );
    }

    fn set_pack(&mut self, index: usize) {
        let packs = &self.program.traces.packs;
        let pack = packs[..packs.partition_point(|&(from, _)| from <= index)]
            .last()
            .and_then(|&(_, limit)| limit);
        if std::mem::replace(&mut self.pack, pack) != pack {
            self.text += &format!(
                "\n#pragma pack({})\n",
                pack.map(|limit| limit.to_string()).unwrap_or_default()
            );
        }
    }

    fn note(&mut self, token: &Token, is_called: bool) {
        if self
            .program
            .macros
            .slots
            .get(token.sym)
            .definition
            .is_some()
        {
            let is_builtin = is_called || Compiler::default().is_standard(self.program.text(token));
            self.macros.insert((token.sym, is_builtin));
        }
    }

    fn token(&mut self, index: usize) {
        let (program, token) = (self.program, &self.program.tokens[index]);
        if token.is_name() {
            self.note(token, program.call_at(index).is_some());
        }
        self.text.push_str(program.text(token));
        self.text.push(
            if matches!(
                token.sym,
                Symbol::SEMICOLON | Symbol::OPEN_BRACE | Symbol::CLOSE_BRACE
            ) {
                '\n'
            } else {
                ' '
            },
        );
    }

    /// A kernel that tests its id and calls the user's. Its parameters are renamed, since one may
    /// have the name of the kernel.
    fn wrapper(&mut self, kernel: &Function, contract: &Contract) {
        let name = self.program.text(&kernel.name);
        self.note(&kernel.name, true);
        self.text += "__kernel ";
        if let Some([x, y, z]) = contract.required_local {
            self.text += &format!("__attribute__((reqd_work_group_size({x}, {y}, {z}))) ");
        }
        self.text += &format!("void {GUARD_PREFIX}{name}(");
        let mut arguments = Vec::new();
        for (number, param) in kernel.signature.params.iter().enumerate() {
            let argument = format!("ocl_ext_arg{number}");
            (param.tokens.start..param.name_at).for_each(|index| self.token(index));
            self.text.extend([argument.as_str(), " "]);
            (param.name_at + usize::from(param.name.is_some())..param.tokens.end)
                .for_each(|index| self.token(index));
            self.text += ", ";
            arguments.push(argument);
        }
        self.text += &format!(
            "ulong4 {SIZE}) {{\nif ({}) {name}({});\n}}\n",
            inside(contract.guarded_axes),
            arguments.join(", ")
        );
    }

    /// A function again, with the size as a last parameter. The copy of a kernel is its guard too:
    /// only a kernel may have `constant` variables.
    fn copy(&mut self, function: &Function, axes: usize) {
        self.set_pack(function.specifiers.start);
        let is_kernel = self.program.declarations.is_kernel(function.name.sym);
        let list = &function.signature.list;
        for index in function
            .specifiers
            .clone()
            .chain(function.declarator.clone())
        {
            if index == list.end {
                let comma = if function.signature.params.is_empty() {
                    ""
                } else {
                    ", "
                };
                self.text += &format!("{comma}ulong4 {SIZE}");
            }
            if index == function.name_at {
                self.renamed(&function.name);
            } else if !(list.contains(&index) && function.signature.params.is_empty()) {
                self.token(index);
            }
        }
        let Some(body) = &function.body else {
            return self.text += ";\n";
        };
        let program = self.program;
        let pragmas = &program.traces.pragmas;
        let mut pragmas = pragmas[pragmas.partition_point(|pragma| pragma.index <= body.start)..]
            .iter()
            .peekable();
        // For each call that is open, where it closes and what it gains there.
        let mut calls: Vec<(usize, String)> = Vec::new();
        self.token(body.start);
        // Pragmas on floating point must start their block, and those on a loop must stay with it.
        let is_floating_point = |pragma: &&Pragma| {
            let mut words = pragma
                .tokens
                .iter()
                .take(2)
                .map(|token| program.text(token));
            pragma.index == body.start + 1
                && words.any(|word| matches!(word, "OPENCL" | "STDC" | "fp"))
        };
        while let Some(pragma) = pragmas.next_if(is_floating_point) {
            self.pragma(pragma);
        }
        if is_kernel {
            self.text += &format!("if (!{}) return;\n", inside(axes));
        }
        for index in body.start + 1..body.end {
            self.set_pack(index);
            while let Some(pragma) = pragmas.next_if(|pragma| pragma.index <= index) {
                self.pragma(pragma);
            }
            if let Some((_, argument)) = calls.pop_if(|(close, _)| *close == index) {
                self.text += &argument;
            }
            let token = &self.program.tokens[index];
            if let Some(call) = self.sized_call(index) {
                let is_void =
                    call.len() == 2 && self.program.tokens[call.start + 1].sym == Symbol::VOID;
                let comma = if call.len() == 1 || is_void { "" } else { ", " };
                let ty = if is_void || self.is_prototype(index) {
                    "ulong4 "
                } else {
                    ""
                };
                calls.push((call.end, format!("{comma}{ty}{SIZE} ")));
                self.renamed(token);
            } else if self.program.text(token) == "__func__" {
                self.text += &format!("\"{}\" ", self.program.text(&function.name));
            } else if token.sym != Symbol::VOID
                || calls.last().is_none_or(|(close, _)| *close != index + 1)
            {
                self.token(index);
            }
        }
    }

    /// Whether the name at `index` follows a type, within a body.
    fn is_prototype(&self, index: usize) -> bool {
        let before = &self.program.tokens[index - 1];
        before.is_name()
            && !matches!(
                self.program.text(before),
                "return" | "else" | "do" | "sizeof" | "vec_step" | "__extension__"
            )
    }

    fn renamed(&mut self, name: &Token) {
        let prefix = if self.program.declarations.is_kernel(name.sym) {
            GUARD_PREFIX
        } else {
            COPY_PREFIX
        };
        self.text.extend([prefix, self.program.text(name), " "]);
    }

    fn finish(mut self, driver: &mut DriverText) {
        let Program {
            symbols, macros, ..
        } = self.program;
        let own = OWN_WORDS
            .split(' ')
            .filter_map(|word| Some((symbols.find(word)?, word.len() > 1)));
        self.macros
            .extend(own.filter(|(word, _)| macros.slots.get(*word).definition.is_some()));
        // Whatever a copy could be warned of, the original has been.
        let mut appendix = String::from(
            "#line 1 \"<guard kernels>\"\n#ifdef __clang__\n#pragma clang diagnostic ignored \"-Weverything\"\n#endif\n",
        );
        let mut saved = String::new();
        for (name, is_builtin) in self
            .macros
            .into_iter()
            .map(|(name, is_builtin)| (symbols.text(name), is_builtin))
        {
            appendix += &format!("#undef {name}\n");
            // Some drivers make macros of built-in functions, which `#undef` alone would lose.
            if is_builtin {
                saved += &format!(
                    "#ifdef {name}\n#pragma push_macro(\"{name}\")\n#define ocl_ext_saved_{name}\n#endif\n"
                );
                appendix += &format!(
                    "#ifdef ocl_ext_saved_{name}\n#pragma pop_macro(\"{name}\")\n#endif\n"
                );
            }
        }
        driver.prelude.insert_str(0, &saved);
        driver.appendix = appendix + &self.text;
    }
}
