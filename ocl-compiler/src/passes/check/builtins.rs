//! The built-in functions that take a pointer, or tell of the launch.

use std::rc::Rc;

use super::accesses::Pointer;
use super::instrumenter::Argument::{Code, Text};
use super::instrumenter::{Access, Instrumenter, Outcome};
use super::library::{self, STATE};
use crate::contract::{SiteKind, Use};
use crate::flow::uncovered;
use crate::passes::generic::{generic_parameter, to_generic};
use crate::rounding::SIZED_BUILTIN_PREFIX;
use crate::text::Token;
use crate::tree::{self, Builtin, ExprId, ExprKind, Meaning, Signature, Space, Transfer, Ty, Type};

impl Instrumenter<'_, '_> {
    pub(super) fn builtin(
        &mut self,
        id: ExprId,
        builtin: Builtin,
        form: &Signature,
    ) -> Outcome<()> {
        let program = self.checks.program;
        let ExprKind::Call(mut callee, mut arguments) = program.tree[id].kind.clone() else {
            return Ok(());
        };
        let at = program.tree[program.tree.without_parens(callee)].at;
        let text = program.text(&at);
        match builtin {
            // Its operand never runs, so no later step may find a call there to move out.
            Builtin::Hint if text == "__builtin_assume" => {
                let nothing = self.draft.name("(void)0", &at);
                self.draft.replace(id, nothing);
                return Ok(());
            }
            Builtin::Hint => return self.operands(id),
            Builtin::Wait => {
                let mut parts = program
                    .tree
                    .exprs_within(tree::Code::Expr(id))
                    .filter(|&part| part != id);
                let has_effect = |&part: &ExprId| match program.tree[part].kind {
                    ExprKind::Assign(..) | ExprKind::Step { .. } | ExprKind::Block(_) => true,
                    ExprKind::Call(..) => !matches!(
                        program.typing[part].meaning,
                        Meaning::Builtin(builtin, _) if builtin.is_pure()
                    ),
                    _ => false,
                };
                if let Some(effect) = parts.find(has_effect) {
                    return Err(uncovered(
                        &program.tree[effect].at,
                        "an effect within the arguments of a wait",
                    ));
                }
                // A variable may hide the name `barrier` here.
                let wait = self.checks.support.function("ocl_ext_wait", |_| {
                    "void $(void) { barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); }".into()
                });
                (callee, arguments) = (self.draft.name(wait, &at), Vec::new());
            }
            Builtin::Copy => return self.copy(id, &arguments, form),
            _ => {
                for (position, argument) in arguments.iter_mut().enumerate() {
                    match form
                        .params
                        .get(position)
                        .and_then(|param| param.ty.pointee())
                    {
                        _ if builtin == Builtin::Printf && self.pointee(*argument).is_some() => {}
                        None => *argument = self.value(*argument)?,
                        Some(_) if matches!(builtin, Builtin::Load(_) | Builtin::Store(_)) => {}
                        Some(pointee) => {
                            let space = (generic_parameter(builtin, form)
                                .filter(|own| own.0 == position))
                            .and(self.pointee(*argument));
                            *argument = self.single(id, (builtin, text), *argument, pointee)?;
                            if let Some(convert) =
                                space.and_then(|own| to_generic(&mut self.checks.support, own.0))
                            {
                                let ty = format!("{} *", pointee.ty);
                                *argument = self.call(&convert, &[Text(&ty), Code(*argument)], &at);
                            }
                        }
                    }
                }
            }
        }
        match (
            builtin,
            &mut arguments[..],
            form.params.last().and_then(|param| param.ty.pointee()),
        ) {
            (
                Builtin::Load(transfer) | Builtin::Store(transfer),
                [.., offset, pointer],
                Some(pointee),
            ) => {
                *pointer = self.run_of(id, transfer, (*pointer, pointee), *offset)?;
                *offset = self.draft.name("0UL", &at);
            }
            (Builtin::Image(function), ..) => self.pixel(id, function, form, &mut arguments)?,
            _ if builtin.tells_global_size() => {
                callee = self.draft.name([SIZED_BUILTIN_PREFIX, text].concat(), &at);
                arguments.push(self.draft.name(library::SIZES_IN_STATE, &at));
            }
            _ => {}
        }
        self.draft.tree[id].kind = ExprKind::Call(callee, arguments);
        Ok(())
    }

    /// A pointer for a built-in function, which may take it for another type than it has.
    fn argument(&mut self, id: ExprId, pointee: &Type) -> Outcome<Pointer> {
        if self
            .pointee(id)
            .is_some_and(|(_, own)| own.contents().has_pointer)
        {
            return Err(uncovered(
                &self.draft.tree[id].at,
                "this use of memory that holds pointers",
            ));
        }
        Ok(Pointer {
            align: pointee.ty.align(),
            ..self.pointer(id)?
        })
    }

    /// The pointer to one value that a function reads or writes.
    fn single(
        &mut self,
        call: ExprId,
        (builtin, text): (Builtin, &str),
        argument: ExprId,
        pointee: &Type,
    ) -> Outcome<ExprId> {
        let usage = if pointee.qualifiers.is_const || text.starts_with("atomic_load") {
            Use::Read
        } else {
            Use::Write
        };
        let (mut access, pointer) = (self.access(call, usage), self.argument(argument, pointee)?);
        access.is_tested &= builtin != Builtin::FenceOf;
        let qualifiers = match (builtin, pointee.qualifiers.is_volatile) {
            (_, false) => "",
            (Builtin::AtomicObject, _) => "volatile atomic_",
            _ => "volatile ",
        };
        let ty = if text.starts_with("atomic_flag") {
            "flag".into()
        } else {
            pointee.ty.to_string()
        };
        let address = self.raw_address(pointer, &pointee.ty, access)?;
        Ok(self.draft.cast(
            &format!("{}{qualifiers}{ty} *", pointer.space.qualifier()),
            address,
            &access.at,
        ))
    }

    /// The pointer to the elements that a `vload` or a `vstore` moves.
    fn run_of(
        &mut self,
        call: ExprId,
        transfer: Transfer,
        (argument, pointee): (ExprId, &Type),
        offset: ExprId,
    ) -> Outcome<ExprId> {
        let access = self.access(
            call,
            if pointee.qualifiers.is_const {
                Use::Read
            } else {
                Use::Write
            },
        );
        let count = usize::from(if transfer.aligned {
            transfer.lanes.next_power_of_two()
        } else {
            transfer.lanes
        });
        let run = Ty::Array(Rc::new(Type::new(pointee.ty.clone())), count);
        let (pointer, align) = (
            self.argument(argument, pointee)?,
            if transfer.aligned {
                run.size()
            } else {
                run.align()
            },
        );
        let pointer = self.moved(
            Pointer { align, ..pointer },
            offset,
            &run.size().to_string(),
        );
        let address = self.raw_address(pointer, &run, access)?;
        Ok(self.draft.cast(
            &format!("{}{} *", pointer.space.qualifier(), pointee.ty),
            address,
            &access.at,
        ))
    }

    /// An asynchronous copy as the loop that drivers make of it, so that each element has a test.
    fn copy(&mut self, call: ExprId, arguments: &[ExprId], form: &Signature) -> Outcome<()> {
        let access = self.access(call, Use::Write);
        let (&[to, from, count, ref stride @ .., event], Some(pointee)) =
            (arguments, form.params[0].ty.pointee())
        else {
            return Err(uncovered(&access.at, "this copy"));
        };
        let (to, from, count) = (
            self.argument(to, pointee)?,
            self.argument(from, pointee)?,
            self.value(count)?,
        );
        if !matches!(
            (to.space, from.space),
            (Space::Local, Space::Global) | (Space::Global, Space::Local)
        ) {
            return Err(uncovered(&access.at, "a copy between these address spaces"));
        }
        let stride = match stride {
            [stride] => self.value(*stride)?,
            _ => self.draft.name(1, &access.at),
        };
        let kind = || SiteKind::Memory {
            size: pointee.ty.size(),
            align: pointee.ty.align(),
        };
        let sites = [
            self.site(access, kind())?,
            self.site(
                Access {
                    usage: Use::Read,
                    ..access
                },
                kind(),
            )?,
        ];
        let (function, event) = (
            self.copy_function(&pointee.ty, [to.space, from.space], &access.at)?,
            self.value(event)?,
        );
        let arguments = [
            Text(&STATE),
            Code(to.value),
            Code(from.value),
            Code(count),
            Code(stride),
            Code(event),
            Text(&sites[0]),
            Text(&sites[1]),
        ];
        let new = self.call(&function, &arguments, &access.at);
        self.draft.replace(call, new);
        Ok(())
    }

    fn copy_function(&mut self, ty: &Ty, spaces: [Space; 2], at: &Token) -> Outcome<String> {
        // Its bits alone are moved, and `half` needs an extension.
        let (size, unit) = (ty.size(), library::aligned_type(ty.size()));
        let sinks = [
            self.sink(spaces[0], ty, size, at)?,
            self.sink(spaces[1], ty, size, at)?,
        ];
        Ok(self.checks.support.function(format!("ocl_ext_copy_{size}_to_{}", spaces[0]), |support| {
            let [to, from] = [0, 1].map(|side| {
                let (space, name) = (spaces[side], ["to", "from"][side]);
                let (tested, moved) = (library::tested(support, space), library::moved(support, space));
                let stride = if space == Space::Global { " * stride" } else { "" };
                format!(
                    "*({}bits *){tested}({STATE}, {moved}({name}, i{stride}, {size}), {size}, {size}, {}, {name}_site, {})",
                    space.qualifier(), 1 - side, sinks[side]
                )
            });
            let [to_type, from_type] = spaces.map(|space| library::pointer(support, space));
            // For a count of at most 1, PoCL 3 would find that no round changes the test, and drop the way out.
            format!(
                "char $({}, {to_type} to, {from_type} from, ulong count, ulong stride, char event, uint to_site, uint from_site) {{ \
                 typedef {unit} __attribute__((may_alias)) bits; ulong x = get_local_size(0), y = get_local_size(1); \
                 \n#ifdef POCL_DEVICE_ADDRESS_BITS\nvolatile\n#endif\nulong items = x * y * get_local_size(2); \
                 for (ulong i = (get_local_id(2) * y + get_local_id(1)) * x + get_local_id(0); i < count && !{STATE}->code; \
                 i += items) {to} = {from}; return event; }}",
                library::state_parameter(support)
            )
        }))
    }
}
