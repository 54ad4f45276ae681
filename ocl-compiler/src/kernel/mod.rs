//! From a kernel's declaration to its description: signature, rounding kind, rules and guard.

mod docs;
mod export;
mod guard;
mod pixels;
mod reach;
mod select;
mod signature;

use std::collections::HashSet;

use self::export::Site;
use self::pixels::Pixels;
use self::reach::{Reach, Reached};
pub(crate) use self::select::Selection;
use self::select::Wanted;
use self::signature::Signatures;
use crate::contract::{Contract, Rounding};
use crate::device::Inquiry;
use crate::parse::{Assumptions, Function, Scope, Shape};
use crate::program::Program;
use crate::text::{Problem, Problems, Token, spell};
use crate::{Kernel, ParamType, Parameter, Unit, annotations};

/// Describes the kernels of one program.
pub(crate) struct Binder<'a> {
    program: &'a Program,
    scope: &'a mut Scope,
    inquiry: &'a mut Inquiry,
    problems: &'a mut Problems,
    signatures: Signatures,
    pixels: Pixels,
}

impl<'a> Binder<'a> {
    pub(crate) fn new(
        program: &'a Program,
        scope: &'a mut Scope,
        inquiry: &'a mut Inquiry,
        problems: &'a mut Problems,
    ) -> Self {
        Self {
            program,
            scope,
            inquiry,
            problems,
            signatures: Signatures::default(),
            pixels: Pixels::default(),
        }
    }

    /// Puts the kernels and their guards into `unit`, and returns the index of each one's definition.
    pub(crate) fn bind(mut self, selection: Selection, unit: &mut Unit) -> Vec<usize> {
        let program = self.program;
        let definition = |wanted: &Wanted| &program.declarations.functions[wanted.function];
        let reach = Reach::new(
            program,
            self.scope,
            selection
                .wanted
                .iter()
                .map(|wanted| definition(wanted).name.sym),
        )
        .finish();
        let helpers = program
            .declarations
            .functions
            .iter()
            .filter(|function| !function.is_kernel);
        let in_helpers = helpers
            .map(|helper| guard::axes_used(program, helper))
            .max()
            .unwrap_or(0);
        let (mut definitions, mut guarded) = (Vec::new(), Vec::new());
        let mut broken: HashSet<String> = selection.broken.iter().cloned().collect();
        unit.broken = selection.broken;
        unit.kernels.reserve_exact(selection.wanted.len());
        for wanted in selection.wanted {
            let (function, index) = (definition(&wanted), wanted.function);
            let name = program.text(&function.name);
            match self.kernel(function, wanted, *reach.get(function.name.sym)) {
                _ if broken.contains(name) => {}
                Some(mut kernel) => {
                    let contract = &mut kernel.contract;
                    if contract.rounding == Rounding::Guarded {
                        let used = guard::axes_used(program, function).max(in_helpers);
                        contract.guarded_axes =
                            contract.rank.unwrap_or(if used == 0 { 3 } else { used });
                        guarded.push((function, unit.kernels.len()));
                    }
                    definitions.push(index);
                    unit.kernels.push(kernel);
                }
                None => {
                    broken.insert(name.into());
                    unit.broken.push(name.into());
                }
            }
        }
        let with_contract =
            |(function, index): (_, usize)| (function, &unit.kernels[index].contract);
        let guarded: Vec<_> = guarded.into_iter().map(with_contract).collect();
        guard::append(program, &reach, &guarded, &mut unit.driver);
        definitions
    }

    fn kernel(&mut self, function: &Function, wanted: Wanted, reached: Reached) -> Option<Kernel> {
        let program = self.program;
        let name = program.text(&function.name);
        let head = self
            .head(function)
            .map_err(|problem| self.problems.push(problem));
        let (params, names) = self.parameters(function);
        // Annotations are judged even now, so that all faults come in one pass.
        let described = params.iter().zip(&names).map(|(param, name)| {
            param
                .as_ref()
                .map(|param| signature::describe(name, &param.ty))
        });
        let subject = annotations::Subject {
            name,
            names: &names,
            types: params
                .iter()
                .map(|param| param.as_ref().map(|param| &param.ty))
                .collect(),
        };
        let extensions = [
            (reached.double, "cl_khr_fp64"),
            (reached.half, "cl_khr_fp16"),
        ];
        let plain = Contract {
            name: name.to_owned().into(),
            params: described
                .map(|param| param.unwrap_or_else(|| signature::describe("", &ParamType::Sampler)))
                .collect(),
            rounding: if reached.group.is_some() {
                Rounding::Grouped
            } else {
                Rounding::Guarded
            },
            required_local: head.ok().flatten(),
            extensions: extensions
                .into_iter()
                .filter(|(needed, _)| *needed)
                .map(|(_, name)| name.into())
                .collect(),
            ..Contract::PLAIN
        };
        let (contract, assumptions) = annotations::apply(
            program,
            self.scope,
            &subject,
            &wanted.lines,
            plain,
            self.problems,
        )?;
        let confirmed = self.confirm(assumptions, &function.name, || {
            format!("an annotation of `{name}`")
        });
        confirmed
            .map_err(|problem| self.problems.push(problem))
            .and(head)
            .ok()?;
        Some(Kernel {
            doc: wanted.doc,
            signature: spell(
                &program.tokens[function.specifiers.start..function.declarator.end],
                &program.symbols,
            ),
            params: params.into_iter().collect::<Option<_>>()?,
            group_reason: reached
                .group
                .map(|reason| program.symbols.text(reason).into()),
            contract,
        })
    }

    /// Judges all but the parameters, and returns the required local size.
    fn head(&mut self, function: &Function) -> Result<Option<[usize; 3]>, Problem> {
        let (declarations, name) = (
            &self.program.declarations,
            self.program.text(&function.name),
        );
        match &function.signature.result.shape {
            Shape::Void => {}
            Shape::Unknown(problem) => return Err(Problem::clone(problem)),
            _ => {
                return Err(Problem::at(
                    &self.program.tokens[function.type_at],
                    format!("the kernel `{name}` must return `void`"),
                ));
            }
        }
        let mut required = None;
        for &index in declarations.functions_named.get(function.name.sym) {
            let Function {
                attributes,
                name: place,
                ..
            } = &declarations.functions[index];
            if let Some(problem) = &attributes.problem {
                return Err(Problem::clone(problem));
            }
            self.confirm(attributes.assumptions, place, || {
                format!("an attribute of `{name}`")
            })?;
            required = attributes.work_group.or(required);
        }
        Ok(required)
    }

    /// Each parameter that has no fault, and every name.
    fn parameters(&mut self, function: &Function) -> (Vec<Option<Parameter>>, Vec<String>) {
        let program = self.program;
        let (mut params, mut names) = (Vec::new(), Vec::<String>::new());
        let written: Vec<&str> = function
            .signature
            .params
            .iter()
            .filter_map(|param| Some(program.text(param.name.as_ref()?)))
            .collect();
        for (index, param) in function.signature.params.iter().enumerate() {
            let place = &program.tokens[param.type_at];
            let mut name = param
                .name
                .map_or_else(|| format!("arg{index}"), |name| program.text(&name).into());
            while param.name.is_none() && written.contains(&name.as_str()) {
                name.push('_');
            }
            let site = Site {
                program,
                scope: self.scope,
                place,
            };
            let judged =
                self.signatures
                    .parameter(&site, param, &name)
                    .and_then(|(mut ty, assumptions)| {
                        let token = param.name.unwrap_or(*place);
                        if names.contains(&name) {
                            return Err(Problem::at(
                                &token,
                                format!("there are two parameters named `{name}`"),
                            ));
                        }
                        let kernel = program.text(&function.name);
                        self.confirm(assumptions, place, || {
                            format!("the layout of the parameter `{name}` of `{kernel}`")
                        })?;
                        if let ParamType::Image { class, .. } = &mut ty {
                            *class = self.pixels.class(program, function, index);
                        }
                        Ok(Parameter {
                            ty,
                            location: program.sources.location(token.origin),
                        })
                    });
            params.push(judged.map_err(|problem| self.problems.push(problem)).ok());
            names.push(name);
        }
        (params, names)
    }

    fn confirm(
        &mut self,
        assumptions: Assumptions,
        place: &Token,
        what: impl FnOnce() -> String,
    ) -> Result<(), Problem> {
        match self
            .inquiry
            .first_denied(self.scope.assumptions(assumptions))
        {
            Some(denied) => Err(Problem::at(
                place,
                format!(
                    "{} needs `{denied}`, which does not hold on this device",
                    what()
                ),
            )),
            None => Ok(()),
        }
    }
}
