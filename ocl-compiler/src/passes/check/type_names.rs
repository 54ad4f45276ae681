//! Types as the copies write them, with a struct in the place of each pointer.

use std::collections::{HashMap, HashSet};

use super::library;
use crate::flow::uncovered;
use crate::passes::support::Support;
use crate::program::Program;
use crate::text::{Problem, Symbol, Token};
use crate::tree::{Record, RecordBody, Space, Ty, Type, Word};

/// Whether the copies have another type in the place of this one.
pub(super) fn is_replaced(ty: &Ty) -> bool {
    ty.contents().has_pointer || *ty.element() == Ty::Opaque("event_t")
}

/// The alignment of a member in the copies. It keeps that of its place, on which a cast may rely.
pub(super) fn member_alignment(record: &RecordBody, offset: usize, ty: &Ty) -> usize {
    let of_place = record.layout.align.min(1 << offset.trailing_zeros().min(7));
    of_place.max(ty.align())
}

pub(super) fn space_of(pointee: &Type) -> Space {
    pointee.qualifiers.space.unwrap_or(Space::Generic)
}

pub(super) struct TypeNames {
    /// By its number, a name that means a struct or a union wherever that can be used.
    records: HashMap<usize, String>,
    /// Those that a typedef at file scope names, which a variable may hide.
    may_be_hidden: HashSet<usize>,
}

impl TypeNames {
    pub(super) fn new(program: &Program) -> Self {
        let (tree, typing) = (&program.tree, &program.typing);
        let (mut declarations, mut tags) = (
            HashMap::<Symbol, usize>::new(),
            HashMap::<&str, usize>::new(),
        );
        let typedefs = tree
            .declarations
            .iter()
            .filter(|each| each.says(Word::Typedef));
        let mut typedefs: Vec<_> = typedefs
            .flat_map(|each| &each.declarators)
            .filter_map(|&id| {
                let is_outside = program.outline.function_at(tree[id].name_at).is_none();
                Some((typing.declared(id)?, is_outside))
            })
            .collect();
        typedefs
            .iter()
            .for_each(|(each, _)| *declarations.entry(each.at.sym).or_default() += 1);
        let tagged = || {
            typing
                .records
                .0
                .iter()
                .filter_map(|record| Some((record, record.tag.as_deref()?)))
        };
        tagged().for_each(|(_, tag)| *tags.entry(tag).or_default() += 1);
        let (mut records, mut may_be_hidden) = (HashMap::new(), HashSet::new());
        // A compiler believes the alignment of a typedef, so the best is that of the struct itself.
        typedefs.sort_by_cached_key(|(each, _)| usize::MAX - each.align());
        for &(declared, is_outside) in typedefs.iter().filter(|(each, is_outside)| {
            (*is_outside || declarations[&each.at.sym] == 1)
                && each.align() <= each.ty.ty.align()
                && each.ty.qualifiers == Default::default()
        }) {
            if let Ty::Record(record) = &declared.ty.ty {
                records.entry(record.id).or_insert_with(|| {
                    may_be_hidden.extend(is_outside.then_some(record.id));
                    program.text(&declared.at).into()
                });
            }
        }
        let unique = tagged().filter(|(_, tag)| tags[tag] == 1);
        records
            .extend(unique.map(|(record, tag)| (record.id, format!("{} {tag}", record.keyword))));
        Self {
            records,
            may_be_hidden,
        }
    }

    /// What stands before a name of this type, and after it.
    pub(super) fn parts(
        &self,
        program: &Program,
        support: &mut Support,
        ty: &Ty,
        at: &Token,
    ) -> Result<(String, String), Problem> {
        let base = match ty {
            Ty::Array(element, len) => {
                let (base, lengths) = self.parts(program, support, &element.ty, at)?;
                return Ok((base, format!("[{len}]{lengths}")));
            }
            Ty::Pointer(pointee) => library::pointer(support, space_of(pointee)),
            Ty::Record(record) if is_replaced(ty) => {
                self.replacement(program, support, record, at)?
            }
            Ty::Record(record) if self.may_be_hidden.contains(&record.id) => support
                .need(format!("ocl_ext_struct{}", record.id), |_| {
                    format!("typedef {} $;", self.records[&record.id])
                }),
            Ty::Record(record) => self.records.get(&record.id).cloned().ok_or_else(|| {
                uncovered(
                    at,
                    &format!("this use of `{ty}`, which has no name of its own"),
                )
            })?,
            // The copies make no asynchronous copy, so an event says nothing.
            Ty::Opaque("event_t") => "char".into(),
            Ty::Void | Ty::Bool | Ty::Number(..) | Ty::Image(..) | Ty::Sampler => ty.to_string(),
            _ => return Err(uncovered(at, &format!("the type `{ty}`"))),
        };
        Ok((base, String::new()))
    }

    fn replacement(
        &self,
        program: &Program,
        support: &mut Support,
        record: &Record,
        at: &Token,
    ) -> Result<String, Problem> {
        let name = format!("ocl_ext_struct{}", record.id);
        if support.has(&name) {
            return Ok(name);
        }
        let (body, mut members) = (record.defined(at)?, String::new());
        for member in &body.members {
            let Some(own) = member.name.filter(|_| record.keyword == "struct") else {
                return Err(uncovered(
                    at,
                    "a union or a nameless member beside a pointer",
                ));
            };
            let (base, lengths) = self.parts(program, support, &member.ty.ty, at)?;
            let align = member_alignment(&body, member.offset, &member.ty.ty);
            members += &format!(
                "{base} {}{lengths} __attribute__((aligned({align}))); ",
                program.symbols.text(own)
            );
        }
        Ok(support.need(name, |_| {
            format!("typedef struct __attribute__((may_alias)) {{ {members}}} $;")
        }))
    }
}
