//! The description of one kernel.

use super::export::Site;
use super::pixels::Pixels;
use super::select::Wanted;
use super::signature::{self, Signatures};
use crate::contract::{Contract, Rounding};
use crate::device::Inquiry;
use crate::flow::Stack;
use crate::parse::Function;
use crate::program::Program;
use crate::text::{Problem, Problems, Token, spell};
use crate::tree::{Assumptions, Effects, Ty};
use crate::typecheck::Scope;
use crate::{Kernel, ParamType, Parameter, annotations};

/// Describes the kernels of one program.
pub(crate) struct Binder<'a> {
    program: &'a Program,
    /// The program's, with the further conditions that annotations rest on.
    scope: Scope,
    inquiry: &'a mut Inquiry,
    problems: &'a mut Problems,
    signatures: Signatures,
    pixels: Pixels,
    stack: Stack<'a>,
}

impl<'a> Binder<'a> {
    pub(crate) fn new(
        program: &'a Program,
        inquiry: &'a mut Inquiry,
        problems: &'a mut Problems,
    ) -> Self {
        let (signatures, pixels) = Default::default();
        Self {
            program,
            scope: program.scope.clone(),
            inquiry,
            problems,
            signatures,
            pixels,
            stack: Stack::new(program, None),
        }
    }

    /// `None` if it has a fault, which has then been reported.
    pub(crate) fn kernel(&mut self, wanted: &Wanted, effects: Effects) -> Option<Kernel> {
        let (program, function) = (
            self.program,
            &self.program.outline.functions[wanted.function],
        );
        let name = program.text(&function.name);
        let head = self
            .head(function)
            .map_err(|problem| self.problems.push(problem));
        let (params, names) = self.parameters(function);
        // Annotations are judged even now, so that all faults come in one pass.
        let types: Vec<_> = params
            .iter()
            .map(|param| param.as_ref().map(|param| &param.ty))
            .collect();
        let described = types.iter().zip(&names).map(|(ty, name)| match ty {
            Some(ty) => signature::describe(name, ty),
            None => signature::describe("", &ParamType::Sampler),
        });
        let extensions = [
            (effects.double, "cl_khr_fp64"),
            (effects.half, "cl_khr_fp16"),
        ];
        let described: Vec<_> = described.collect();
        let members = described
            .iter()
            .enumerate()
            .flat_map(|(index, param)| signature::members(index, param));
        let plain = Contract {
            name: name.to_owned().into(),
            members: members.collect(),
            params: described.into(),
            rounding: if effects.group.is_some() {
                Rounding::Grouped
            } else {
                Rounding::Guarded
            },
            required_local: head.ok().flatten(),
            private_bytes: self.stack.of(function.name.sym).bytes,
            extensions: extensions
                .into_iter()
                .filter(|(needed, _)| *needed)
                .map(|(_, name)| name.into())
                .collect(),
            ..Contract::PLAIN
        };
        let subject = annotations::Subject {
            name,
            names: &names,
            types,
        };
        let (mut contract, assumptions) = annotations::apply(
            program,
            &mut self.scope,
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
        if contract.rounding == Rounding::Guarded {
            contract.guarded_axes =
                contract
                    .rank
                    .unwrap_or(if effects.axes == 0 { 3 } else { effects.axes });
        }
        Some(Kernel {
            doc: wanted.doc.clone(),
            signature: spell(
                &program.tokens[function.specifiers.start..function.declarator.end],
                &program.symbols,
            ),
            params: params.into_iter().collect::<Option<_>>()?,
            group_reason: effects
                .group
                .map(|reason| program.symbols.text(reason).into()),
            contract,
            witnesses: Default::default(),
            variants: Vec::new(),
        })
    }

    /// Judges all but the parameters, and returns the required local size.
    fn head(&mut self, function: &Function) -> Result<Option<[usize; 3]>, Problem> {
        let Program {
            tree,
            outline,
            typing,
            ..
        } = self.program;
        let name = self.program.text(&function.name);
        let declared = |function: &Function| typing.declared(function.nodes?.1);
        let (Some((head, own)), Some(whole)) = (function.nodes, declared(function)) else {
            return Err(Problem::at(
                &function.name,
                format!("the head of the kernel `{name}` is not understood"),
            ));
        };
        if let Some(ellipsis) = tree[own]
            .parameters()
            .and_then(|parameters| parameters.ellipsis)
        {
            return Err(Problem::at(
                &ellipsis,
                "a kernel cannot take a variable number of arguments",
            ));
        }
        let result = match &whole.ty.ty {
            Ty::Function(signature) => &signature.result.ty,
            other => other,
        };
        match result {
            Ty::Void => {}
            Ty::Unknown(Some(problem)) => return Err(Problem::clone(problem)),
            _ => {
                return Err(Problem::at(
                    &tree[head].at,
                    format!("the kernel `{name}` must return `void`"),
                ));
            }
        }
        let mut required = None;
        let heads = outline.functions_named.get(function.name.sym).iter();
        for head in heads.filter_map(|&index| declared(&outline.functions[index])) {
            if let Some(problem) = &head.attributes.problem {
                return Err(Problem::clone(problem));
            }
            self.confirm(head.attributes.assumptions, &head.at, || {
                format!("an attribute of `{name}`")
            })?;
            required = head.attributes.work_group.or(required);
        }
        Ok(required)
    }

    /// Each parameter that has no fault, and every name.
    fn parameters(&mut self, function: &Function) -> (Vec<Option<Parameter>>, Vec<String>) {
        let (program, tree) = (self.program, &self.program.tree);
        let (mut params, mut names) = (Vec::new(), Vec::<String>::new());
        let Some((_, own)) = function.nodes else {
            return (params, names);
        };
        let (Some(parameters), Some(Ty::Function(signature))) = (
            tree[own].parameters(),
            program.typing.declared(own).map(|whole| &whole.ty.ty),
        ) else {
            return (params, names);
        };
        let written = parameters
            .list
            .iter()
            .filter_map(|&param| tree[tree.sole(param)].name);
        let written: Vec<&str> = written.map(|name| program.text(&name)).collect();
        for (index, (&param, ty)) in parameters.list.iter().zip(&signature.params).enumerate() {
            let (place, token) = (&tree[param].at, tree[tree.sole(param)].name);
            let mut name =
                token.map_or_else(|| format!("arg{index}"), |name| program.text(&name).into());
            while token.is_none() && written.contains(&name.as_str()) {
                name.push('_');
            }
            let judged = self
                .signatures
                .parameter(&Site { program, place }, ty, &name)
                .and_then(|(mut ty, assumptions)| {
                    let token = token.unwrap_or(*place);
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
                        *class = self.pixels.class(program, function.item, index);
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
            .first_denied(assumptions.of(&self.scope.conditions))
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
