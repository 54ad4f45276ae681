//! What attributes say of layouts and launches.

use std::rc::Rc;

use super::checker::Checker;
use crate::text::{Kind, Problem, Token};
use crate::tree::{Arguments, Assumptions, Attribute, Attributed, Attributes, Ty, Type};

/// The attributes that are hints, or whose effect on layouts is modelled.
pub(super) const MODELLED: &str = "aligned always_inline convergent ext_vector_type fallthrough intel_reqd_sub_group_size \
    may_alias noinline nosvm qcom_reqd_sub_group_size \
    opencl_unroll_hint packed reqd_work_group_size unused used vec_type_hint work_group_size_hint";

impl Checker<'_> {
    pub(super) fn attributes<'t>(
        &mut self,
        all: impl IntoIterator<Item = &'t Attributes>,
        into: &mut Attributed,
    ) {
        for attribute in all.into_iter().flat_map(|attributes| &attributes.list) {
            if let Err(problem) = self.attribute(attribute, into) {
                self.report(problem.clone());
                into.problem.get_or_insert(Rc::new(problem));
            }
        }
        self.facts.assumptions |= into.assumptions;
    }

    fn attribute(&mut self, attribute: &Attribute, into: &mut Attributed) -> Result<(), Problem> {
        let (name, text) = (
            &attribute.name,
            Attribute::plain(self.text(&attribute.name)),
        );
        if !MODELLED.split(' ').any(|known| known == text) {
            self.unmodelled(name, &format!("the attribute `{text}`"));
        }
        match (text, &attribute.arguments) {
            ("packed", _) => into.packed = true,
            ("overloadable", _) => into.overloadable = true,
            ("aligned", Arguments::None) => {
                into.aligned = into.aligned.max(Some(16));
                into.assumptions |= Assumptions::GREATEST_ALIGNMENT;
            }
            ("aligned", _) => match self.sizes(attribute, into)? {
                [align] if align.is_power_of_two() && align <= 1 << 28 => {
                    into.aligned = into.aligned.max(Some(align))
                }
                [align] => {
                    let message = format!(
                        "{align} cannot be an alignment, which is a power of two up to 2^28"
                    );
                    return Err(Problem::at(name, message));
                }
            },
            ("reqd_work_group_size", _) => into.work_group = Some(self.sizes(attribute, into)?),
            ("ext_vector_type", _) => match self.sizes(attribute, into)? {
                [lanes @ (2 | 3 | 4 | 8 | 16)] => into.lanes = Some((lanes as u8, *name)),
                [lanes] => {
                    return Err(
                        Problem::at(name, format!("a vector cannot have {lanes} lanes"))
                            .unmodelled(),
                    );
                }
            },
            ("vector_size" | "mode" | "address_space" | "matrix_type", _) => {
                let message =
                    format!("the attribute `{text}` is not supported in a kernel's signature");
                return Err(Problem::at(name, message).unmodelled());
            }
            ("intel_reqd_sub_group_size", _) => {
                match self.sizes(attribute, &mut Attributed::default()) {
                    Ok([size]) if size <= 64 => into.sub_groups.push(size),
                    Ok(_) => drop(self.unmodelled(name, "a sub-group of more than 64 items")),
                    Err(problem) => self.report(problem),
                }
            }
            ("work_group_size_hint", _) => {
                if let Err(problem) = self.sizes::<3>(attribute, &mut Attributed::default()) {
                    self.report(problem);
                }
            }
            (_, Arguments::Values(values)) => values
                .iter()
                .for_each(|&value| drop(self.expression(value))),
            (_, Arguments::Type(ty)) => drop(self.measured_type(*ty)),
            (_, Arguments::Verbatim(tokens)) => self.unread(tokens),
            (_, Arguments::None) => {}
        }
        Ok(())
    }

    /// Admits arguments that are printed as they stand, unless they could hold a directive or declare a name.
    pub(super) fn unread(&mut self, tokens: &[Token]) {
        self.mentions(tokens);
        let is_potent = |token: &&Token| {
            token.kind == Kind::Other || matches!(self.text(token), "#" | "{" | "_Pragma")
        };
        if let Some(token) = tokens.iter().find(is_potent) {
            self.unmodelled(token, "this within an attribute");
        }
    }

    /// Notes the names in text that is printed as it stands.
    pub(super) fn mentions(&mut self, tokens: &[Token]) {
        for token in tokens.iter().filter(|token| token.is_name()) {
            self.uses(token.sym, false);
            self.uses(token.sym, true);
        }
    }

    /// `N` positive numbers.
    fn sizes<const N: usize>(
        &mut self,
        attribute: &Attribute,
        into: &mut Attributed,
    ) -> Result<[usize; N], Problem> {
        let name = Attribute::plain(self.text(&attribute.name));
        let values = match &attribute.arguments {
            Arguments::Values(values) => &values[..],
            _ => &[],
        };
        let mut sizes = Vec::new();
        for &value in values {
            let (integer, assumptions) = self.constant(value)?;
            into.assumptions |= assumptions;
            let size = u32::try_from(integer.value).ok().filter(|size| *size > 0);
            let refusal = || {
                Problem::at(
                    &self.tree[value].at,
                    format!("`{name}` cannot take {}", integer.value),
                )
            };
            sizes.push(size.ok_or_else(refusal)? as usize);
        }
        let numbers = if N == 1 {
            "one number"
        } else {
            "three numbers"
        };
        sizes
            .try_into()
            .map_err(|_| Problem::at(&attribute.name, format!("`{name}` takes {numbers}")))
    }

    /// The type of something that is declared with these attributes.
    pub(super) fn attributed(&mut self, mut ty: Type, attributes: &Attributed) -> Type {
        match (&attributes.problem, attributes.lanes, &ty.ty) {
            (_, _, Ty::Function(_)) => return ty,
            (Some(problem), ..) => ty.ty = Ty::Unknown(Some(problem.clone())),
            (_, Some((lanes, _)), &Ty::Number(scalar, 1))
                if matches!(ty.alias, crate::tree::Alias::None)
                    && ty.qualifiers == Default::default() =>
            {
                (ty.ty, ty.align) = (Ty::Number(scalar, lanes), None);
            }
            (_, Some((_, at)), _) => {
                ty = self.spoilt(
                    Problem::at(
                        &at,
                        "the lanes of a vector need a plain number type, with no qualifier",
                    )
                    .unmodelled(),
                );
            }
            _ => {}
        }
        ty.assumptions |= attributes.assumptions;
        ty
    }
}
