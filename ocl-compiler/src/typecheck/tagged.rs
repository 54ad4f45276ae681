//! Structs, unions and enums, with their layouts.

use std::collections::HashMap;
use std::rc::Rc;

use super::checker::Checker;
use super::scope::Entity;
use crate::Scalar;
use crate::number::{Integer, holds};
use crate::text::{Problem, Symbol, Token};
use crate::tree::{
    Alias, Assumptions, Attributed, Contents, Declaration, Declared, Entry, Enum, EnumBody, Layout,
    Member, Record, RecordBody, Specifier, Storage, Tagged, TaggedBody, TaggedSpecifier, Ty, Type,
};

/// A member before it has an offset.
struct Field {
    name: Option<Token>,
    ty: Type,
    layout: Layout,
    attributes: Attributed,
}

impl Checker<'_> {
    /// A fault in a body is kept with its type. `is_bare` says that nothing else is declared.
    pub(super) fn tagged(&mut self, tagged: &TaggedSpecifier, is_bare: bool) -> Type {
        let (keyword, mut attributes) = (&tagged.keyword, Attributed::default());
        self.attributes(&tagged.before, &mut attributes);
        let ty = self.find_or_declare(tagged);
        let Some(body) = &tagged.body else {
            if !tagged.before.is_empty() {
                self.unmodelled(keyword, "an attribute of a type away from its definition");
            } else if is_bare && self.scope.depth() > 0 {
                self.unmodelled(keyword, "a tag that is declared ahead within a function");
            }
            return match &ty.alias {
                Alias::Enum(item) => enum_type(item),
                _ => ty,
            };
        };
        // Its names would last to the end of a statement, or into a function's body.
        if self.is_in_parentheses && (tagged.tag.is_some() || keyword.sym == Symbol::ENUM) {
            self.unmodelled(keyword, "a type that is defined within parentheses");
        }
        if body.has_stray_pack {
            self.unmodelled(keyword, "`#pragma pack` amid a declaration");
        }
        let (place, declared_at) = (tagged.tag.unwrap_or(*keyword), self.declared_at.take());
        match (&ty.ty, &ty.alias) {
            (_, Alias::Enum(item)) => {
                self.begin(item, &place, declared_at);
                let values = self.enumerators(body);
                self.attributes(&tagged.after, &mut attributes);
                let done = values.and_then(|values| self.finish_enum(values, &attributes, &place));
                self.finish(item, done);
                return enum_type(item);
            }
            (Ty::Record(record), _) => {
                self.begin(record, &place, declared_at);
                let fields = self.fields(body);
                self.attributes(&tagged.after, &mut attributes);
                let done = fields.and_then(|fields| {
                    self.lay_out(record, fields, body.pack, &attributes, &place)
                });
                self.finish(record, done);
            }
            _ => {}
        }
        ty
    }

    /// While its body is read a type counts as defined, so no type comes to hold itself.
    fn begin<T>(&mut self, tagged: &Tagged<T>, place: &Token, declared_at: Option<usize>) {
        tagged.body.replace(Some(Err(Rc::new(Problem::at(
            place,
            "this type holds itself",
        )))));
        tagged.declared_at.set(declared_at);
    }

    fn finish<T>(&mut self, tagged: &Tagged<T>, body: Result<T, Problem>) {
        let body = body.inspect_err(|problem| self.report(problem.clone()));
        tagged
            .body
            .replace(Some(body.map(Rc::new).map_err(Rc::new)));
    }

    fn find_or_declare(&mut self, tagged: &TaggedSpecifier) -> Type {
        let keyword = match tagged.keyword.sym {
            Symbol::ENUM => "enum",
            Symbol::UNION => "union",
            _ => "struct",
        };
        if let Some(tag) = &tagged.tag
            && let Some(bound) = self.scope.tag(tag.sym)
        {
            let (ty, is_own, text) = (&bound.0, bound.1 == self.scope.depth(), self.text(tag));
            let (known, is_defined) = match (&ty.ty, &ty.alias) {
                (Ty::Record(record), _) => (record.keyword, record.body.borrow().is_some()),
                (_, Alias::Enum(item)) => (item.keyword, item.body.borrow().is_some()),
                _ => (keyword, true),
            };
            match (tagged.body.is_some(), is_own) {
                (true, false) => {}
                _ if known != keyword => {
                    drop(self.invalid(tag, format!("`{text}` was declared as `{known} {text}`")))
                }
                (true, _) if is_defined => {
                    drop(self.invalid(tag, format!("`{keyword} {text}` is defined twice")))
                }
                (has_body, _) => {
                    if has_body {
                        self.provides(tag.sym, true);
                    }
                    self.uses(tag.sym, true);
                    return ty.clone();
                }
            }
        }
        self.scope.tagged += 1;
        let (id, name) = (
            self.scope.tagged,
            tagged.tag.map(|tag| self.text(&tag).into()),
        );
        let ty = if keyword == "enum" {
            enum_type(&Enum::new(id, keyword, name))
        } else {
            let record = Record::new(id, keyword, name);
            self.typing.records.0.push(record.clone());
            Type::new(Ty::Record(record))
        };
        if let Some(tag) = &tagged.tag {
            self.coin(tag);
            self.provides(tag.sym, true);
            self.scope.declare_tag(tag.sym, ty.clone());
        }
        ty
    }

    /// The members after a fault are still read, for the types that they define.
    fn fields(&mut self, body: &TaggedBody) -> Result<Vec<Field>, Problem> {
        let (tree, mut fields, mut fault) = (self.tree, Vec::new(), None);
        for (index, entry) in body.entries.iter().enumerate() {
            let declaration = match entry {
                Entry::Members(declaration) => &tree[*declaration],
                Entry::Assertion(assertion) => {
                    self.assertion(assertion);
                    continue;
                }
                _ => continue,
            };
            let (specified, place) = (self.specifiers(declaration), &declaration.at);
            self.refuse_storage(declaration, "a member");
            for &id in &declaration.declarators {
                let (ty, attributes) = self.declarator(&specified, declaration, id);
                let (name, is_nameless) = (
                    tree[id].name,
                    is_nameless(declaration) && tree[id].is_plain(),
                );
                // NVIDIA's compiler ignores these, and others do not.
                if name.is_none() && (attributes.packed || attributes.aligned.is_some()) {
                    self.unmodelled(place, "an attribute of a member that has no name");
                }
                if ty.qualifiers.space.is_some() {
                    self.unportable(place, "a member cannot have an address space of its own");
                }
                self.typing.declarators[id.0] = name.map(|at| {
                    Rc::new(Declared {
                        at,
                        ty: ty.clone(),
                        storage: Storage::None,
                        attributes: attributes.clone(),
                    })
                });
                match ty.layout(place) {
                    Ok(layout) if name.is_some() || is_nameless => fields.push(Field {
                        name,
                        ty,
                        layout,
                        attributes,
                    }),
                    Err(problem)
                        if name.is_some() || is_nameless || problem.unknown_type.is_some() =>
                    {
                        let is_flexible =
                            matches!(ty.ty, Ty::OpenArray(_)) && index + 1 == body.entries.len();
                        let problem = if is_flexible {
                            problem.unmodelled()
                        } else {
                            problem
                        };
                        self.report(problem.clone());
                        fault = fault.or(Some(problem));
                    }
                    _ if !tree[id].is_plain() => {
                        drop(self.invalid(place, "this member has no name"))
                    }
                    _ => {}
                }
            }
        }
        body.problem
            .as_deref()
            .cloned()
            .or(fault)
            .map_or(Ok(fields), Err)
    }

    fn lay_out(
        &mut self,
        record: &Record,
        fields: Vec<Field>,
        pack: Option<usize>,
        attributes: &Attributed,
        place: &Token,
    ) -> Result<RecordBody, Problem> {
        if let Some(problem) = &attributes.problem {
            return Err(Problem::clone(problem));
        }
        let (align, assumptions) = (attributes.aligned.unwrap_or(1), attributes.assumptions);
        let mut whole = Layout {
            size: 0,
            align,
            assumptions,
            depth: 1,
        };
        let (is_union, mut contents) = (record.keyword == "union", Contents::default());
        let (mut members, mut by_name) = (Vec::new(), HashMap::new());
        for Field {
            name,
            ty,
            layout,
            attributes: own,
        } in fields
        {
            let natural = if attributes.packed || own.packed {
                1
            } else {
                layout.align
            };
            let align = natural
                .max(own.aligned.unwrap_or(1))
                .min(pack.unwrap_or(usize::MAX));
            let offset = if is_union {
                0
            } else {
                whole.size.next_multiple_of(align)
            };
            whole.size = whole.size.max(offset.saturating_add(layout.size));
            whole.align = whole.align.max(align);
            whole.depth = whole.depth.max(layout.depth + 1);
            whole.assumptions |= layout.assumptions;
            whole.assumptions |= own.assumptions;
            whole = whole.within_limits(place)?;
            contents |= ty.contents();
            let inner = ty.ty.record_body().filter(|_| name.is_none());
            for symbol in inner
                .iter()
                .flat_map(|inner| inner.by_name.keys().copied())
                .chain(name.map(|name| name.sym))
            {
                if by_name.insert(symbol, members.len()).is_some() {
                    let message = format!(
                        "there are two members named `{}`",
                        self.symbols.text(symbol)
                    );
                    return Err(Problem::at(&name.unwrap_or(*place), message));
                }
            }
            members.push(Member {
                name: name.map(|name| name.sym),
                ty,
                offset,
            });
        }
        whole.size = whole.size.next_multiple_of(whole.align);
        let sizes = members.iter().map(|member| member.ty.ty.size());
        let filled = if is_union {
            sizes.clone().fold(0, usize::max)
        } else {
            sizes.clone().sum()
        };
        contents.has_padding |= filled < whole.size;
        contents.has_union |= is_union;
        contents.has_uneven_union |= is_union && sizes.clone().any(|size| size < whole.size);
        for member in &members {
            let align = member.ty.ty.element().align();
            let is_unaligned = whole.align < align || !member.offset.is_multiple_of(align);
            let mut types = std::iter::successors(Some(&member.ty), |own| {
                own.ty.pointee().filter(|_| own.ty.is_array())
            });
            contents.has_unaligned |= is_unaligned;
            contents.has_loose_member |= is_unaligned && types.any(|own| own.align.is_some());
        }
        if whole.size == 0 {
            contents.oddity = Some("an empty struct or union");
        } else if is_union && contents.has_handle {
            contents
                .oddity
                .get_or_insert("a union that holds a pointer");
        }
        self.facts.assumptions |= whole.assumptions;
        Ok(RecordBody {
            members,
            by_name,
            layout: whole.within_limits(place)?,
            contents,
        })
    }

    fn enumerators(&mut self, body: &TaggedBody) -> Result<EnumBody, Problem> {
        let mut all = EnumBody {
            repr: Scalar::Int,
            values: Vec::new(),
            assumptions: Assumptions::default(),
        };
        let (mut next, mut ty, mut fault) = (0, Scalar::Int, None);
        for entry in &body.entries {
            let Entry::Enumerator(name, attributes, value) = entry else {
                continue;
            };
            self.attributes(attributes, &mut Attributed::default());
            match value.map(|value| self.constant(value)) {
                Some(Ok((integer, rests_on))) => {
                    (next, ty) = (integer.value, integer.ty);
                    all.assumptions |= rests_on;
                }
                Some(Err(problem)) => drop(fault.get_or_insert(Rc::new(problem))),
                None => {}
            }
            // Until then it has the type of its expression, widened if counting on outgrows that.
            let wider = if ty == Scalar::Uint {
                Scalar::Ulong
            } else {
                Scalar::Long
            };
            ty = [Scalar::Int, ty, wider]
                .into_iter()
                .find(|&ty| holds(ty, next))
                .unwrap_or(Scalar::Ulong);
            self.coin(name);
            self.refuse_redefinition(name);
            let written = self.typing.enumerators.entry(name.sym);
            written.and_modify(|other| *other = None).or_insert(*value);
            let value = (Integer { value: next, ty }, all.assumptions);
            self.declare(
                name,
                Entity::Enumerator(fault.clone().map_or(Ok(value), Err)),
            );
            all.values.push((name.sym, next));
            next += 1;
        }
        fault
            .or(body.problem.clone())
            .map_or(Ok(all), |problem| Err(Problem::clone(&problem)))
    }

    /// Clang's choice: unsigned unless a value is negative, and narrower than `int` only if packed.
    fn finish_enum(
        &mut self,
        mut body: EnumBody,
        attributes: &Attributed,
        place: &Token,
    ) -> Result<EnumBody, Problem> {
        use Scalar::{Char, Int, Long, Short, Uchar, Uint, Ulong, Ushort};
        if attributes.aligned.is_some() {
            return Err(
                Problem::at(place, "compilers differ on the layout of an `aligned` enum")
                    .unmodelled(),
            );
        }
        let mut types = [Uchar, Char, Ushort, Short, Uint, Int, Ulong, Long]
            .into_iter()
            .skip(if attributes.packed { 0 } else { 4 });
        let repr = types.find(|&ty| body.values.iter().all(|&(_, value)| holds(ty, value)));
        body.repr = repr.ok_or_else(|| {
            Problem::at(place, "no integer type holds all the values of this enum").unmodelled()
        })?;
        if body.values.iter().any(|&(_, value)| !holds(Int, value)) {
            (self.wide_enumerators).extend(body.values.iter().map(|&(name, _)| name));
        }
        // Once an enum is complete, an enumerator that `int` cannot hold has the type of the enum.
        for &(name, value) in body.values.iter().filter(|(_, value)| !holds(Int, *value)) {
            self.scope.declare(
                name,
                Entity::Enumerator(Ok((
                    Integer {
                        value,
                        ty: body.repr,
                    },
                    body.assumptions,
                ))),
            );
        }
        Ok(body)
    }
}

/// Whether its members would count as those of the struct around it.
fn is_nameless(declaration: &Declaration) -> bool {
    declaration.specifiers.iter().any(|specifier| {
        matches!(specifier, Specifier::Tagged(tagged) if tagged.tag.is_none() && tagged.keyword.sym != Symbol::ENUM)
    })
}

/// An enum is the integer that holds it. One that is not yet defined is taken to be the usual one.
fn enum_type(item: &Rc<Enum>) -> Type {
    let repr = item.body().map_or(Scalar::Uint, |body| body.repr);
    Type {
        alias: Alias::Enum(item.clone()),
        ..Type::new(Ty::Number(repr, 1))
    }
}
