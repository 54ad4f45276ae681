//! The state of the pass, and the tables by which a fault is put in words.

use std::collections::{HashMap, HashSet};

use super::library;
use super::type_names::TypeNames;
use crate::contract::{DeviceChecks, Site, SiteKind, Use, Variable};
use crate::flow::{Uses, Variation};
use crate::passes::draft::Draft;
use crate::passes::support::Support;
use crate::program::Program;
use crate::text::{Problem, Symbol, Token};
use crate::tree::{
    Body, Builtin, DeclarationId, DeclaratorId, Declared, ExprId, ItemId, Meaning, Ty,
};

pub(super) type Outcome<T> = Result<T, Problem>;

/// What the copies of one program share.
pub(crate) struct Checks<'p> {
    pub(super) program: &'p Program,
    pub(super) uses: Uses,
    pub(super) variation: Variation,
    /// The accesses that are not proved.
    pub(super) doubts: HashSet<ExprId>,
    pub(super) names: TypeNames,
    /// The functions that idle items go through too, so that all reach each barrier.
    pub(super) converged: HashSet<Symbol>,
    pub(super) watches_regions: bool,
    /// The size and the alignment of the largest access to `local` memory that is tested.
    pub(super) local_sink: (usize, usize),
    pub(crate) support: Support,
    /// By the function that has them.
    tables: HashMap<ItemId, Table>,
    site_count: u32,
    variable_count: u32,
}

#[derive(Default)]
struct Table {
    sites: Vec<(u32, Site)>,
    variables: Vec<(u32, Variable)>,
}

impl<'p> Checks<'p> {
    pub(crate) fn new(
        program: &'p Program,
        uses: Uses,
        variation: Variation,
        doubts: HashSet<ExprId>,
        watches_regions: bool,
        has_barriers: bool,
    ) -> Self {
        let (mut converged, mut pending) = (
            HashSet::new(),
            Vec::from_iter(variation.divergent.iter().copied()),
        );
        while let Some(name) = pending.pop() {
            for function in program
                .outline
                .definitions(name)
                .filter(|_| converged.insert(name))
            {
                let used = program.typing.items[function.item.0].uses.iter();
                pending.extend(
                    used.filter(|&&(name, is_tag)| {
                        !is_tag && uses.is_collective(&Meaning::Function(name))
                    })
                    .map(|used| used.0),
                );
            }
        }
        let mut support = Support::default();
        if watches_regions {
            library::watch_regions(&mut support);
        }
        if !has_barriers {
            library::take_shortcuts(&mut support);
        }
        Self {
            program,
            uses,
            variation,
            doubts,
            names: TypeNames::new(program),
            converged,
            watches_regions,
            local_sink: (0, 1),
            support,
            tables: HashMap::new(),
            site_count: 0,
            variable_count: 0,
        }
    }

    /// What the launches of a kernel that reaches these items need to know.
    pub(crate) fn of(&self, items: impl Iterator<Item = ItemId> + Clone) -> DeviceChecks {
        let tables = || items.clone().filter_map(|item| self.tables.get(&item));
        DeviceChecks {
            sites: tables().flat_map(|table| table.sites.clone()).collect(),
            variables: tables().flat_map(|table| table.variables.clone()).collect(),
            watches_regions: self.watches_regions,
        }
    }
}

/// Turns one function of a draft into its copy.
pub(crate) struct Instrumenter<'a, 'p> {
    pub(super) checks: &'a mut Checks<'p>,
    pub(super) draft: &'a mut Draft<'p>,
    pub(super) item: ItemId,
    /// The declarations of the private variables that its failed accesses may use.
    pub(super) sinks: Vec<String>,
}

/// A function as the user wrote it.
pub(super) struct Original<'p> {
    pub(super) name: &'p Token,
    pub(super) head: DeclarationId,
    pub(super) result: &'p Ty,
    pub(super) params: Vec<(DeclaratorId, &'p Declared)>,
    pub(super) body: &'p Body,
}

/// One use of memory.
#[derive(Clone, Copy)]
pub(super) struct Access {
    pub(super) is_tested: bool,
    pub(super) usage: Use,
    pub(super) at: Token,
}

impl<'a, 'p> Instrumenter<'a, 'p> {
    pub(crate) fn new(checks: &'a mut Checks<'p>, draft: &'a mut Draft<'p>, item: ItemId) -> Self {
        Self {
            checks,
            draft,
            item,
            sinks: Vec::new(),
        }
    }

    /// The use that the expression `id` makes.
    pub(super) fn access(&self, id: ExprId, usage: Use) -> Access {
        let (doubts, tree) = (&self.checks.doubts, &self.checks.program.tree);
        let id = tree.without_parens(id);
        let is_copy = matches!(
            self.draft.typing[id].meaning,
            Meaning::Builtin(Builtin::Copy, _)
        );
        Access {
            is_tested: is_copy || doubts.contains(&id),
            usage,
            at: tree[id].at,
        }
    }

    /// The number by which a test reports itself.
    pub(super) fn site(&mut self, access: Access, kind: SiteKind) -> Outcome<u32> {
        let (file, line) = self.checks.program.sources.line(access.at.origin);
        let site = Site {
            file: file.to_string().into(),
            line: line as u32,
            usage: access.usage,
            kind,
        };
        let number = numbered(&mut self.checks.site_count, 0, &access.at)?;
        self.checks
            .tables
            .entry(self.item)
            .or_default()
            .sites
            .push((number, site));
        Ok(number)
    }

    /// The number by which a pointer tells which variable it came from.
    pub(super) fn variable(&mut self, name: &Token, ty: &Ty, is_writable: bool) -> Outcome<u32> {
        let variable = Variable {
            name: self.checks.program.text(name).to_owned().into(),
            bytes: ty.size(),
            element: ty.element().size().max(1),
            is_writable,
        };
        let number = numbered(
            &mut self.checks.variable_count,
            DeviceChecks::LAST_PARAMETER,
            name,
        )?;
        self.checks
            .tables
            .entry(self.item)
            .or_default()
            .variables
            .push((number, variable));
        Ok(number)
    }

    /// A type as a cast or `sizeof` has it.
    pub(super) fn type_name(&mut self, ty: &Ty, at: &Token) -> Outcome<String> {
        self.type_parts(ty, at)
            .map(|(base, lengths)| base + &lengths)
    }

    pub(super) fn type_parts(&mut self, ty: &Ty, at: &Token) -> Outcome<(String, String)> {
        let Checks {
            names,
            program,
            support,
            ..
        } = self.checks;
        names.parts(program, support, ty, at)
    }

    /// A call of a function of the library, with the user's code among its arguments.
    pub(super) fn call(
        &mut self,
        function: &str,
        arguments: &[Argument<'_>],
        near: &Token,
    ) -> ExprId {
        let arguments = arguments.iter().map(|argument| match argument {
            Argument::Code(id) => *id,
            Argument::Text(text) => self.draft.name(text, near),
        });
        let arguments = arguments.collect();
        self.draft.call(function, arguments, near)
    }
}

pub(super) enum Argument<'a> {
    Code(ExprId),
    Text(&'a dyn std::fmt::Display),
}

/// The next number above `after`. A fault's code has 16 bits for each of two.
fn numbered(count: &mut u32, after: u32, at: &Token) -> Outcome<u32> {
    *count += 1;
    match after + *count {
        number @ ..=0xffff => Ok(number),
        _ => Err(Problem::at(
            at,
            format!(
                "this program needs more checks on the device than the limit of {}",
                0xffff - after
            ),
        )),
    }
}
