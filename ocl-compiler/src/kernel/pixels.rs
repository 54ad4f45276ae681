//! Which class of pixel a kernel reads or writes an image as.

use std::collections::HashMap;

use crate::PixelClass;
use crate::parse::Function;
use crate::program::Program;
use crate::text::Symbol;

/// Calls within calls that an image is followed through.
const DEPTH: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Usage {
    Unused,
    Only(PixelClass),
    Unclear,
}

/// The usages found so far, by the index of the parameter's name.
#[derive(Default)]
pub(super) struct Pixels(HashMap<usize, Usage>);

impl Pixels {
    /// The one class that a function uses its parameter as, if there is one.
    pub(super) fn class(
        &mut self,
        program: &Program,
        function: &Function,
        param: usize,
    ) -> Option<PixelClass> {
        match self.usage(program, function, param, 0) {
            Usage::Only(class) => Some(class),
            _ => None,
        }
    }

    fn usage(
        &mut self,
        program: &Program,
        function: &Function,
        param: usize,
        depth: usize,
    ) -> Usage {
        let (Some(param), Some(body)) =
            (function.signature.params.get(param), function.body.clone())
        else {
            return Usage::Unclear;
        };
        let Some(name) = param.name else {
            return Usage::Unused;
        };
        if let Some(known) = self.0.get(&param.name_at) {
            return *known;
        }
        self.0.insert(param.name_at, Usage::Unclear);
        // For each open parenthesis, its index and how many commas it has had.
        let (mut usage, mut calls) = (Usage::Unused, Vec::<(usize, usize)>::new());
        for index in body {
            match program.tokens[index].sym {
                Symbol::OPEN_PAREN => calls.push((index, 0)),
                Symbol::CLOSE_PAREN => drop(calls.pop()),
                Symbol::COMMA => calls
                    .last_mut()
                    .into_iter()
                    .for_each(|(_, commas)| *commas += 1),
                sym if sym.0 == name.sym.0 && !program.is_member(index) => {
                    // Macros like to put their arguments in parentheses.
                    let call = calls
                        .iter()
                        .rev()
                        .take(DEPTH)
                        .find(|(open, _)| program.tokens[open - 1].is_name());
                    let found = call.map_or(Usage::Unclear, |&(open, position)| {
                        self.passed(program, open - 1, position, depth)
                    });
                    usage = match (usage, found) {
                        (Usage::Unused, one) | (one, Usage::Unused) => one,
                        (old, new) if old == new => old,
                        _ => Usage::Unclear,
                    };
                }
                _ => {}
            }
        }
        self.0.insert(param.name_at, usage);
        usage
    }

    /// What the function named at `callee` does with its argument at `position`.
    fn passed(&mut self, program: &Program, callee: usize, position: usize, depth: usize) -> Usage {
        let callee = &program.tokens[callee];
        let mut definitions = program.declarations.definitions(callee.sym);
        match (definitions.next(), definitions.next(), program.text(callee)) {
            (Some(function), None, _) if depth < DEPTH => {
                self.usage(program, function, position, depth + 1)
            }
            (Some(_), ..) => Usage::Unclear,
            (.., "read_imagef" | "write_imagef" | "read_imageh" | "write_imageh") => {
                Usage::Only(PixelClass::Float)
            }
            (.., "read_imagei" | "write_imagei") => Usage::Only(PixelClass::Int),
            (.., "read_imageui" | "write_imageui") => Usage::Only(PixelClass::Uint),
            (.., query) if query.starts_with("get_image_") => Usage::Unused,
            _ => Usage::Unclear,
        }
    }
}
