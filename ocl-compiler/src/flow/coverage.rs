//! What neither the proof nor a check on the device covers. It is refused wherever it stands in a
//! function that is called, since a driver compiles even the code that no item reaches.

use std::collections::HashMap;

use super::formats::check_format;
use super::jumps::{bypassed_variables, jumps_from_heads};
use super::places::{first_lane_of, fourth_lane, whole_of};
use super::samplers::misread_samplers;
use crate::contract::Binary;
use crate::limits;
use crate::parse::builtin_type;
use crate::program::Program;
use crate::text::{Problem, Symbol, Token};
use crate::tree::{
    Body, Builtin, Code, Declaration, DeclarationId, DeclaratorId, ExprId, ExprKind, ItemId,
    ItemKind, Meaning, PragmaKind, Space, Specifier, StatementId, StatementKind, Storage, Ty,
};

/// How many calls deep a kernel may go.
const MAX_CALL_DEPTH: usize = 160;

pub(crate) fn uncovered(at: &Token, what: &str) -> Problem {
    Problem::at(at, format!("the analysis does not model {what}"))
}

/// The problems of a program's functions, each looked at once.
pub(crate) struct Coverage<'a> {
    program: &'a Program,
    /// How many calls deep each function goes, or `None` while that is being found.
    heights: HashMap<Symbol, Option<usize>>,
    problems: HashMap<ItemId, Vec<Problem>>,
}

impl<'a> Coverage<'a> {
    pub(crate) fn new(program: &'a Program) -> Self {
        Self {
            program,
            heights: HashMap::new(),
            problems: HashMap::new(),
        }
    }

    /// Looks at a kernel and all that it calls.
    pub(crate) fn visit(&mut self, kernel: &Token) -> Result<(), Problem> {
        self.function(kernel.sym, kernel, 0).map(drop)
    }

    /// The problems of an item that a visit has reached.
    pub(crate) fn of(&self, item: ItemId) -> &[Problem] {
        self.problems.get(&item).map_or(&[], Vec::as_slice)
    }

    /// Returns how many calls deep it goes, or what is wrong with the call at `at`.
    fn function(&mut self, name: Symbol, at: &Token, depth: usize) -> Result<usize, Problem> {
        let (program, text) = (self.program, self.program.symbols.text(name));
        let too_deep = || {
            Problem::at(
                at,
                format!(
                    "with the calls that lead here, this nests deeper than the limit of {MAX_CALL_DEPTH}"
                ),
            )
        };
        match self.heights.get(&name) {
            Some(None) => return Err(Problem::at(at, "this call is recursive")),
            Some(Some(height)) if depth + height <= MAX_CALL_DEPTH => return Ok(*height),
            None if depth < MAX_CALL_DEPTH => {}
            _ => return Err(too_deep()),
        }
        let mut definitions = program
            .outline
            .definitions(name)
            .map(|found| (found.item, &program.tree[found.item].kind));
        let (item, body) = match (definitions.next(), definitions.next()) {
            (Some((item, ItemKind::Function(_, Some(body)))), None) => (item, body),
            (_, None) => {
                return Err(Problem::at(
                    at,
                    format!("`{text}` has no body in this program"),
                ));
            }
            _ => {
                return Err(Problem::at(
                    at,
                    format!("`{text}` is overloaded, which the analysis does not model"),
                ));
            }
        };
        self.heights.insert(name, None);
        let (mut problems, mut height) = (self.body(body), 0);
        for id in body.exprs.clone().map(ExprId) {
            if let Meaning::Function(callee) = program.typing[id].meaning {
                match self.function(callee, &program.tree[id].at, depth + 1) {
                    Ok(own) => height = height.max(own + 1),
                    Err(problem) => problems.push(problem),
                }
            }
        }
        problems.truncate(limits::ERRORS);
        self.problems.insert(item, problems);
        self.heights.insert(name, Some(height));
        Ok(height)
    }

    fn body(&self, body: &Body) -> Vec<Problem> {
        let (program, tree) = (self.program, &self.program.tree);
        let mut problems = bypassed_variables(program, body);
        problems.extend(jumps_from_heads(tree, body));
        // How many calls deep each chain of operators is, once the passes have rewritten it.
        let mut nesting = HashMap::new();
        for id in body.exprs.clone().map(ExprId) {
            if let ExprKind::Binary(op, left, _) = tree[id].kind {
                let ty = &program.typing[id].ty;
                let nests = matches!(ty, Ty::Pointer(_))
                    || (matches!(op, Binary::Div | Binary::Rem) && ty.has_integer_lanes());
                let depth = nesting.remove(&left).unwrap_or(0) + usize::from(nests);
                if depth == limits::NESTING + 1 && nests {
                    problems.push(uncovered(
                        &tree[id].at,
                        &format!("more than {} such operators in a row", limits::NESTING),
                    ));
                }
                nesting.extend((depth > 0).then_some((id, depth)));
            }
            problems.extend(expression(program, id).err());
        }
        problems.extend(
            body.declarators
                .clone()
                .filter_map(|id| declarator(program, DeclaratorId(id)).err()),
        );
        for id in body.statements.clone().map(StatementId) {
            if let StatementKind::Declare(declaration) = tree[id].kind {
                problems.extend(private_atomic(program, declaration));
            }
        }
        let misread = misread_samplers(program, body).into_iter();
        problems.extend(misread.filter(|(_, modes)| modes.is_none()).map(|(id, _)| {
            Problem::at(
                &tree[id].at,
                "drivers misread a sampler that is copied or `extern`, and this one is not made of named constants",
            )
        }));
        // A later one counts too, since the copies of a function follow the whole program.
        let imprecise = tree.pragmas.iter().filter(|pragma| {
            pragma.kind == PragmaKind::FloatingPoint
                && pragma.text.starts_with("float_control")
                && pragma.text.contains("off")
        });
        problems.extend(imprecise.map(|pragma| {
            Problem::at(
                &pragma.at,
                "this pragma makes an infinity or a NaN undefined",
            )
        }));
        problems
    }
}

/// OpenCL has atomic operations on shared memory alone, and lets no private atomic object start as zero.
fn private_atomic(program: &Program, declaration: DeclarationId) -> Option<Problem> {
    let Declaration {
        specifiers,
        declarators,
        ..
    } = &program.tree[declaration];
    let is_atomic = |specifier: &Specifier| {
        matches!(specifier, Specifier::Named(name)
            if program.text(name).starts_with("atomic_") && builtin_type(program.text(name)).is_some())
    };
    let mut variables = declarators
        .iter()
        .filter_map(|&id| program.typing.declared(id));
    let own = variables.find(|own| {
        own.storage == Storage::Block
            && own.space() == Space::Private
            && own.ty.ty.as_number().is_some()
    })?;
    (specifiers.iter().any(is_atomic)).then(|| atomic_in_private(&own.at))
}

fn atomic_in_private(at: &Token) -> Problem {
    Problem::at(at, "an atomic object cannot be private")
        .note("keep it in `local` or `global` memory")
}

fn expression(program: &Program, id: ExprId) -> Result<(), Problem> {
    let (tree, typing, at) = (&program.tree, &program.typing, &program.tree[id].at);
    let follow = |operands: &[ExprId]| {
        let oddity = operands
            .iter()
            .find_map(|&operand| match &typing[operand].ty {
                Ty::Pointer(pointee) => pointee.contents().oddity,
                _ => None,
            });
        oddity.map_or(Ok(()), |oddity| Err(uncovered(at, oddity)))
    };
    if let ExprKind::Assign(_, target, _) | ExprKind::Step { target, .. } = tree[id].kind {
        // Compilers know to store only the third lane where `.hi` or `.odd` is assigned as a whole.
        let is_plain = matches!(tree[id].kind, ExprKind::Assign(None, ..));
        let mut parts = std::iter::successors(Some(tree.without_parens(target)), |&part| {
            whole_of(
                tree,
                typing,
                first_lane_of(tree, typing, part).unwrap_or(part),
            )
        })
        .skip(is_plain.into());
        if parts.any(|part| fourth_lane(tree, typing, part).is_some()) {
            return Err(
                Problem::at(at, "this may change the fourth lane of a vector of three")
                    .note("name the lane as `.z`"),
            );
        }
    }
    match (&tree[id].kind, &typing[id].meaning) {
        (ExprKind::Call(_, arguments), Meaning::Builtin(Builtin::Printf, _)) => {
            check_format(program, at, arguments)
        }
        (_, Meaning::Builtin(Builtin::Wait, _)) => Ok(()),
        // NVIDIA's compiler makes a trap of it.
        (ExprKind::Call(_, arguments), Meaning::Builtin(Builtin::AtomicObject, _))
            if (arguments.first())
                .is_some_and(|&own| typing[own].space_behind() == Some(Space::Private)) =>
        {
            Err(atomic_in_private(at))
        }
        (ExprKind::Call(_, arguments), Meaning::Builtin(..)) => follow(arguments),
        (ExprKind::Name, Meaning::Variable(variable)) => match typing.declared(*variable) {
            Some(own) if own.storage == Storage::File && own.ty.ty.is_unknown() => {
                Err(uncovered(at, "the type of this"))
            }
            Some(own)
                if own.storage == Storage::File
                    && own.ty.qualifiers.is_read_only()
                    && !typing.definitions.contains_key(&at.sym) =>
            {
                Err(Problem::at(
                    at,
                    format!(
                        "`{}` is not a constant with a value in this program",
                        program.text(at)
                    ),
                ))
            }
            _ => Ok(()),
        },
        // A compiler takes this for the lanes of the vector, where we did not know it to be one.
        (&ExprKind::Cast(_, operand), _)
            if typing[id].ty.is_vector()
                && matches!(tree[tree.without_parens(operand)].kind, ExprKind::Comma(_)) =>
        {
            Err(uncovered(at, "a vector whose type is given like this"))
        }
        (
            &(ExprKind::Deref(a)
            | ExprKind::Step { target: a, .. }
            | ExprKind::Member { whole: a, .. }
            | ExprKind::Assign(Some(_), a, _)),
            _,
        ) => follow(&[a]),
        (
            &(ExprKind::Index(a, b)
            | ExprKind::Binary(Binary::Add | Binary::Sub, a, b)
            | ExprKind::Select(_, Some(a), b)),
            _,
        ) => follow(&[a, b]),
        _ => Ok(()),
    }
}

fn declarator(program: &Program, id: DeclaratorId) -> Result<(), Problem> {
    let (written, Some(declared)) = (&program.tree[id], program.typing.declared(id)) else {
        return Ok(());
    };
    // An address that is only kept, as in `struct list l = {&l}`, reads nothing.
    let (tree, typing) = (&program.tree, &program.typing);
    let kept = || {
        let values = tree.children(Code::Variable(id)).into_iter();
        values.filter_map(|value| {
            let Code::Expr(value) = value else {
                return None;
            };
            let place = match tree[tree.without_parens(value)].kind {
                ExprKind::AddressOf(place) => place,
                _ => Some(value).filter(|&value| typing[value].ty.is_array())?,
            };
            std::iter::successors(Some(place), |&part| whole_of(tree, typing, part)).last()
        })
    };
    let is_itself = |&value: &ExprId| {
        matches!(typing[value].meaning, Meaning::Variable(own) if own == id)
            && !kept().any(|root| root == value)
    };
    if let Some(value) = program
        .tree
        .exprs_within(Code::Variable(id))
        .find(is_itself)
    {
        let at = &program.tree[value].at;
        return Err(Problem::at(
            at,
            format!("`{}` is used by its own initializer", program.text(at)),
        ));
    }
    match declared.storage {
        Storage::None if written.name.is_some() => Ok(()),
        Storage::Lasting if written.initializer.is_none() => Err(uncovered(
            &declared.at,
            "a variable that outlasts the kernel and has no initializer",
        )),
        Storage::Block if declared.ty.ty == Ty::Sampler && written.initializer.is_none() => {
            Err(Problem::at(&declared.at, "this sampler has no value"))
        }
        _ if *declared.ty.ty.element() == Ty::Opaque("event_t") => Ok(()),
        _ => (declared.ty.contents().oddity)
            .map_or(Ok(()), |oddity| Err(uncovered(&declared.at, oddity))),
    }
}
