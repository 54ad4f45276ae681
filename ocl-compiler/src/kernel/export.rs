//! The types of the source as the host sees them, each record and enum under a name of its own.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::docs::{comments_before, doc};
use crate::program::Program;
use crate::text::{Problem, Token};
use crate::tree::{self, Alias, Tagged, Ty};
use crate::typecheck::Entity;
use crate::{Enum, Field, Record, Scalar, Type};

/// The types made so far.
#[derive(Default)]
pub(super) struct Exporter {
    records: HashMap<usize, Arc<Record>>,
    enums: HashMap<usize, Arc<Enum>>,
    names: HashSet<String>,
}

/// Where a type is used.
pub(super) struct Site<'a> {
    pub(super) program: &'a Program,
    pub(super) place: &'a Token,
}

impl Exporter {
    /// The host's view of a type that has a layout. `fallback` names it if nothing else does.
    pub(super) fn export(
        &mut self,
        site: &Site<'_>,
        ty: &tree::Type,
        fallback: &str,
    ) -> Result<Type, Problem> {
        if let Alias::Enum(item) = &ty.alias {
            return self.enumeration(site, item, fallback).map(Type::Enum);
        }
        Ok(match &ty.ty {
            Ty::Bool => Type::Bool,
            Ty::Number(scalar, 1) => Type::Scalar(*scalar),
            Ty::Number(scalar, lanes) => Type::Vector(*scalar, *lanes),
            Ty::Pointer(_) => Type::Scalar(Scalar::Ulong),
            Ty::Array(element, len) => {
                Type::Array(Box::new(self.export(site, element, fallback)?), *len)
            }
            Ty::Record(record) => Type::Record(self.record(site, record, fallback)?),
            _ => return Err(Problem::at(site.place, "the host has no type for this")),
        })
    }

    fn record(
        &mut self,
        site: &Site<'_>,
        source: &tree::Record,
        fallback: &str,
    ) -> Result<Arc<Record>, Problem> {
        if let Some(known) = self.records.get(&source.id) {
            return Ok(known.clone());
        }
        let symbols = &site.program.symbols;
        let body = source.defined(site.place)?;
        let (name, aliases) = self.names(site, source, fallback);
        let (mut fields, mut anonymous) = (Vec::new(), 0..);
        for member in &body.members {
            let is_free = |made: &String| {
                symbols
                    .find(made)
                    .is_none_or(|made| body.members.iter().all(|other| other.name != Some(made)))
            };
            let field = match member.name {
                Some(field) => symbols.text(field).into(),
                None => anonymous
                    .by_ref()
                    .map(|number| format!("anonymous_{number}"))
                    .find(is_free)
                    .unwrap_or_default(),
            };
            let ty = self.export(site, &member.ty, &format!("{name}_{field}"))?;
            fields.push(Field {
                name: field,
                ty,
                offset: member.offset,
            });
        }
        let is_union = source.keyword == "union";
        let (size, align, doc) = (body.layout.size, body.layout.align, doc_of(site, source));
        let record = Arc::new(Record {
            name,
            aliases,
            doc,
            is_union,
            fields,
            size,
            align,
        });
        self.records.insert(source.id, record.clone());
        Ok(record)
    }

    fn enumeration(
        &mut self,
        site: &Site<'_>,
        source: &tree::Enum,
        fallback: &str,
    ) -> Result<Arc<Enum>, Problem> {
        if let Some(known) = self.enums.get(&source.id) {
            return Ok(known.clone());
        }
        let symbols = &site.program.symbols;
        let body = source.defined(site.place)?;
        let values = body
            .values
            .iter()
            .map(|&(name, value)| (symbols.text(name).into(), value))
            .collect();
        let name = self.names(site, source, fallback).0;
        let item = Arc::new(Enum {
            name,
            doc: doc_of(site, source),
            repr: body.repr,
            values,
        });
        self.enums.insert(source.id, item.clone());
        Ok(item)
    }

    /// A type's name and its aliases.
    fn names<T>(
        &mut self,
        site: &Site<'_>,
        source: &Tagged<T>,
        fallback: &str,
    ) -> (String, Vec<String>) {
        let symbols = &site.program.symbols;
        let mut seen = HashSet::new();
        let typedefs = source.typedefs.borrow();
        let all = typedefs
            .iter()
            .take(1)
            .chain(&source.tag)
            .chain(typedefs.iter().skip(1));
        let mut all = all
            .filter(|name| seen.insert(*name))
            .map(|name| name.to_string());
        let mut name = all.next().unwrap_or_else(|| fallback.into());
        // Tags have a name space of their own in C, and give way to typedefs here.
        let is_typedef = |name: &str| {
            symbols.find(name).is_some_and(|name| {
                matches!(site.program.scope.lookup(name), Some(Entity::Typedef(_)))
            })
        };
        let (stem, mut number) = (name.clone(), 1);
        while (typedefs.is_empty() && is_typedef(&name)) || !self.names.insert(name.clone()) {
            number += 1;
            name = format!("{stem}_{number}");
        }
        (name, all.collect())
    }
}

fn doc_of<T>(site: &Site<'_>, source: &Tagged<T>) -> String {
    let comments = &site.program.traces.comments;
    let above = source
        .declared_at
        .get()
        .map(|first| comments_before(comments, first..=first))
        .unwrap_or_default();
    doc(&comments[above], &site.program.sources)
}
