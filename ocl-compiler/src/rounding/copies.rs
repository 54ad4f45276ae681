//! The guards of `unsafe` kernels, made from their tokens, since their bodies may hold any syntax.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;

use super::shift::{shift_parameters, shifted_pointer, whole_buffer};
use super::support::{
    CALLER, INSIDE, SIZE, SIZED_BUILTIN_PREFIX as COPY_PREFIX, SIZES, axes_macro,
    reset_floating_point,
};
use crate::contract::{Contract, GUARD_PREFIX, VARIANT_PREFIX};
use crate::device::Compiler;
use crate::parse::{Function, kind_of_pragma};
use crate::preprocess::Pragma;
use crate::program::Program;
use crate::text::{Symbol, SymbolMap, Token, spell};
use crate::tree::{Effects, PragmaKind};

/// The test of so many axes.
fn inside(axes: usize) -> String {
    format!("{INSIDE}({})", axes_macro(axes))
}

/// How many axes a function asks its id along, or 0. A wrong answer costs time and nothing else.
pub(crate) fn axes_used(program: &Program, function: &Function) -> usize {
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

/// The most axes that any function other than a kernel asks its id along.
pub(crate) fn axes_in_helpers(program: &Program) -> usize {
    let helpers = program
        .outline
        .functions
        .iter()
        .filter(|function| !function.is_kernel);
    helpers
        .map(|helper| axes_used(program, helper))
        .max()
        .unwrap_or(0)
}

/// The words of the guards and of their support that a user may have defined.
const OWN_WORDS: &str = "x y z if return void uint uint8 even odd ulong ulong4 size_t get_global_id get_global_offset __kernel \
    __attribute__ reqd_work_group_size get_group_id get_local_id get_local_size unsigned long char";

/// The guards of some kernels.
#[derive(Default)]
pub(crate) struct Copies {
    /// What must come before the user's text.
    pub(crate) prelude: String,
    /// What takes the user's macros away again. It must come before the guards' support.
    pub(crate) undefine: String,
    pub(crate) text: String,
}

/// Writes a guard for each kernel, or if `is_shifted` the variant whose buffers start at offsets.
pub(crate) fn copies(
    program: &Program,
    reach: &SymbolMap<Effects>,
    kernels: &[(&Function, &Contract)],
    is_shifted: bool,
) -> Copies {
    if kernels.is_empty() {
        return Copies::default();
    }
    let mut printer = Printer {
        program,
        reach,
        text: String::new(),
        macros: BTreeSet::new(),
        pack: None,
        is_shifted,
        guarded: kernels.iter().map(|(kernel, _)| kernel.name.sym).collect(),
    };
    let copied = printer.copied(kernels);
    let contracts: HashMap<Symbol, _> = kernels
        .iter()
        .map(|(kernel, contract)| (kernel.name.sym, *contract))
        .collect();
    let outline = &program.outline;
    // The pragmas between functions are played again from the start, in step with the functions.
    let between = program
        .traces
        .pragmas
        .iter()
        .filter(|pragma| printer.is_mode(pragma));
    let mut between = between.collect::<Vec<_>>().into_iter().peekable();
    printer.text += &reset_floating_point(&program.tree);
    printer.pack = program.traces.packs.last().and_then(|&(_, limit)| limit);
    for function in &outline.functions {
        let name = function.name.sym;
        let is_copied = *copied.get(name) && outline.definitions(name).next().is_some();
        let wrapped = contracts.get(&name).filter(|_| function.body.is_some());
        if is_copied || wrapped.is_some() {
            while let Some(pragma) =
                between.next_if(|pragma| pragma.index <= function.specifiers.start)
            {
                printer.pragma(pragma);
            }
        }
        match wrapped {
            _ if is_copied => printer.copy(function, contracts.get(&name).copied()),
            Some(contract) => printer.wrapper(function, contract),
            None => {}
        }
    }
    printer.finish()
}

struct Printer<'a> {
    program: &'a Program,
    reach: &'a SymbolMap<Effects>,
    text: String,
    /// The user's macros that the text would wake, and whether each may hide one of the compiler's.
    macros: BTreeSet<(Symbol, bool)>,
    pack: Option<usize>,
    is_shifted: bool,
    guarded: HashSet<Symbol>,
}

impl Printer<'_> {
    /// The functions on the way from the kernels to the global size.
    fn copied(&self, kernels: &[(&Function, &Contract)]) -> SymbolMap<bool> {
        let mut copied = SymbolMap::<bool>::default();
        let mut pending: Vec<Symbol> = kernels.iter().map(|(kernel, _)| kernel.name.sym).collect();
        while let Some(name) = pending.pop() {
            let is_variant = self.is_shifted && self.guarded.contains(&name);
            if (is_variant || self.reach.get(name).global_size)
                && !std::mem::replace(copied.get_mut(name), true)
            {
                let bodies = self
                    .program
                    .outline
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
        Some(open..program.outline.closer(open)?)
    }

    /// Whether a pragma holds for the functions after it.
    fn is_mode(&self, pragma: &Pragma) -> bool {
        let (program, outline) = (self.program, &self.program.outline);
        let word = |index| pragma.tokens.get(index).map(|token| program.text(token));
        let in_function = outline
            .function_at(pragma.index)
            .is_some_and(|found| outline.functions[found].specifiers.start < pragma.index);
        match kind_of_pragma(pragma, &program.symbols) {
            PragmaKind::FloatingPoint => !in_function,
            kind => kind == PragmaKind::Switch && word(0) == Some("OPENCL"),
        }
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
        self.text.extend([CALLER, " "]);
        if let Some([x, y, z]) = contract.required_local {
            self.text += &format!("__attribute__((reqd_work_group_size({x}, {y}, {z}))) ");
        }
        self.text += &format!("void {GUARD_PREFIX}{name}(");
        let mut arguments = Vec::new();
        let tree = &self.program.tree;
        let parameters = kernel.nodes.and_then(|(_, own)| tree[own].parameters());
        let params = parameters.iter().flat_map(|parameters| &parameters.list);
        for (number, &param) in params.take(contract.params.len()).enumerate() {
            let (argument, own) = (format!("ocl_ext_arg{number}"), &tree[tree.sole(param)]);
            (tree[param].start..own.name_at).for_each(|index| self.token(index));
            self.text.extend([argument.as_str(), " "]);
            (own.name_at + usize::from(own.name.is_some())..own.tokens.end)
                .for_each(|index| self.token(index));
            self.text += ", ";
            arguments.push(argument);
        }
        self.text += &format!(
            "{SIZES} {SIZE}) {{\nif ({}) {name}({});\n}}\n",
            inside(contract.guarded_axes),
            arguments.join(", ")
        );
    }

    /// A function again, with the size as a last parameter. The copy of a kernel is its guard too:
    /// only a kernel may have `constant` variables.
    fn copy(&mut self, function: &Function, contract: Option<&Contract>) {
        self.set_pack(function.specifiers.start);
        let axes = contract.map_or(3, |contract| contract.guarded_axes);
        let (mut shifts, mut pointers, mut wholes) = (String::new(), String::new(), HashMap::new());
        if let Some(contract) = contract.filter(|_| self.is_shifted) {
            let (program, tree) = (self.program, &self.program.tree);
            let parameters = function.nodes.and_then(|(_, own)| tree[own].parameters());
            for (index, shift) in shift_parameters(contract) {
                shifts += &format!(", unsigned long {shift}");
                let own = parameters.map(|own| &tree[tree.sole(own.list[index])]);
                if let Some((name, at)) = own.and_then(|own| Some((own.name?, own.name_at))) {
                    self.note(&name, false);
                    pointers += &(shifted_pointer(contract, index, program.text(&name)) + ";\n");
                    wholes.insert(at, whole_buffer(index) + " ");
                }
            }
        }
        let is_kernel = self.program.outline.is_kernel(function.name.sym);
        let list = &function.list;
        let is_empty = matches!(
            self.program.tokens[list.clone()],
            [] | [Token {
                sym: Symbol::VOID,
                ..
            }]
        );
        for index in function
            .specifiers
            .clone()
            .chain(function.declarator.clone())
        {
            if index == list.end {
                let comma = if is_empty { "" } else { ", " };
                self.text += &format!("{comma}{SIZES} {SIZE}{shifts}");
            }
            if index == function.name_at {
                self.renamed(&function.name);
            } else if let Some(whole) = wholes.get(&index) {
                self.text += whole;
            } else if !(list.contains(&index) && is_empty) {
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
            let kind = kind_of_pragma(pragma, &program.symbols);
            pragma.index == body.start + 1
                && matches!(kind, PragmaKind::FloatingPoint | PragmaKind::Switch)
        };
        while let Some(pragma) = pragmas.next_if(is_floating_point) {
            self.pragma(pragma);
        }
        if is_kernel {
            self.text += &format!("if (!{}) return;\n{pointers}", inside(axes));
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
                    SIZES
                } else {
                    ""
                };
                calls.push((call.end, format!("{comma}{ty} {SIZE} ")));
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
        let prefix = match self.guarded.contains(&name.sym) {
            true if self.is_shifted => VARIANT_PREFIX,
            true => GUARD_PREFIX,
            false => COPY_PREFIX,
        };
        self.text.extend([prefix, self.program.text(name), " "]);
    }

    fn finish(mut self) -> Copies {
        let Program {
            symbols, macros, ..
        } = self.program;
        let own = OWN_WORDS
            .split(' ')
            .filter_map(|word| Some((symbols.find(word)?, word.len() > 1)));
        self.macros
            .extend(own.filter(|(word, _)| macros.slots.get(*word).definition.is_some()));
        let mut undefine = String::new();
        let mut saved = String::new();
        for (name, is_builtin) in self
            .macros
            .into_iter()
            .map(|(name, is_builtin)| (symbols.text(name), is_builtin))
        {
            undefine += &format!("#undef {name}\n");
            // Some drivers make macros of built-in functions, which `#undef` alone would lose.
            if is_builtin {
                saved += &format!(
                    "#ifdef {name}\n#pragma push_macro(\"{name}\")\n#define ocl_ext_saved_{name}\n#endif\n"
                );
                undefine += &format!(
                    "#ifdef ocl_ext_saved_{name}\n#pragma pop_macro(\"{name}\")\n#endif\n"
                );
            }
        }
        Copies {
            prelude: saved,
            undefine,
            text: self.text,
        }
    }
}
