//! The built-in functions on images.

use super::executor::{Executor, Outcome};
use super::integers::is_float;
use super::operators::mismatch;
use super::value::{Known, Lane, Value};
use crate::bounds::obligation::{Claim, DemandKind};
use crate::bounds::symbols::{Dependencies, Interval, Poly};
use crate::contract::{Property, Step, Use};
use crate::text::{Problem, Token};
use crate::tree::{ExprId, ImageFunction, Ty};
use crate::{ImageShape, Scalar};

/// An image argument of a built-in function.
struct Image {
    call: ExprId,
    param: usize,
    /// How many coordinates it takes, with that of the layer.
    axes: usize,
    deps: Dependencies,
}

impl Executor<'_, '_> {
    pub fn image(
        &mut self,
        call: ExprId,
        function: ImageFunction,
        args: Vec<Value>,
        at: Token,
    ) -> Outcome<Value> {
        let Some((
            Value {
                ty: Ty::Image(shape, _),
                lanes,
            },
            rest,
        )) = args.split_first()
        else {
            return Err(mismatch(at));
        };
        let param = match lanes[0].known {
            Known::Image(param) => param,
            _ if !self.state.is_live => 0,
            _ => {
                return Err(Problem::at(
                    &at,
                    "the analysis cannot tell which image this is",
                ));
            }
        };
        let (axes, is_layered) = match shape {
            ImageShape::Image1d | ImageShape::Image1dBuffer => (1, false),
            ImageShape::Image1dArray => (2, true),
            ImageShape::Image2d => (2, false),
            ImageShape::Image2dArray => (3, true),
            ImageShape::Image3d => (3, false),
        };
        let image = Image {
            call,
            param,
            axes,
            deps: lanes[0].deps,
        };
        let (ty, sizes) = match (function, rest) {
            (ImageFunction::Read(scalar), [.., coordinates]) if rest.len() <= 2 => {
                let sampler = (rest.len() == 2)
                    .then(|| self.convert(rest[0].clone(), &Ty::Sampler, at))
                    .transpose()?;
                self.pixel(&image, coordinates.clone(), sampler, Use::Read, at)?;
                let deps = self.deps_of(rest);
                let deps = self.both(deps, Dependencies::DATA);
                return Ok(self.any_value(Ty::Number(scalar, 4), deps));
            }
            (ImageFunction::Write(_), [coordinates, _]) => {
                self.pixel(&image, coordinates.clone(), None, Use::Write, at)?;
                return Ok(Value::void());
            }
            (ImageFunction::Format, []) => return Ok(self.any_value(Ty::INT, image.deps)),
            (ImageFunction::Size(axis), []) if axis + usize::from(is_layered) < axes => {
                (Ty::INT, axis..axis + 1)
            }
            (ImageFunction::Layers, []) if is_layered => (Ty::SIZE, axes - 1..axes),
            (ImageFunction::Dim, []) if *shape == ImageShape::Image3d => {
                (Ty::Number(Scalar::Int, 4), 0..4)
            }
            (ImageFunction::Dim, []) if axes - usize::from(is_layered) == 2 => {
                (Ty::Number(Scalar::Int, 2), 0..2)
            }
            _ => return Err(mismatch(at)),
        };
        let lanes = sizes.map(|axis| Lane::integer(self.image_size(param, axis), image.deps));
        Ok(Value {
            lanes: lanes.collect(),
            ty,
        })
    }

    fn image_size(&mut self, param: usize, axis: usize) -> Poly {
        match axis {
            3 => Poly::ZERO,
            _ => self.symbols.formulas.input(
                Step::Param(param, Property::Extent(axis)),
                Interval::new(0, i32::MAX.into()),
            ),
        }
    }

    /// Demands that coordinates lie in an image, or that the sampler sees to it.
    fn pixel(
        &mut self,
        image: &Image,
        coordinates: Value,
        sampler: Option<Value>,
        usage: Use,
        at: Token,
    ) -> Outcome<()> {
        let (scalar, _) = coordinates.ty.as_number().ok_or(mismatch(at))?;
        if !self.state.is_live {
            return Ok(());
        }
        let name: std::rc::Rc<str> = (*self.contract.params[image.param].name).into();
        let (confinement, mut deps) = match sampler.as_ref().map(|sampler| &sampler.lanes[0]) {
            Some(Lane {
                known: Known::Sampler(confinement),
                deps,
            }) => (confinement.clone(), self.both(image.deps, *deps)),
            _ => (Poly::ZERO, image.deps),
        };
        let mut claims = Vec::new();
        if sampler.is_some() && is_float(scalar) {
            claims.push(Claim::Confined(confinement));
        } else if confinement.as_int() != Some(2) {
            let lanes = image.axes.next_power_of_two() as u8;
            for (axis, (coordinate, more)) in self
                .ints(coordinates, Scalar::Int, lanes, at)?
                .into_iter()
                .enumerate()
                .take(image.axes)
            {
                let (size, excuse) = (self.image_size(image.param, axis), &confinement - 1);
                claims.push(Claim::Pixel {
                    name: name.clone(),
                    coordinate,
                    axis,
                    size,
                    excuse,
                    usage,
                });
                deps = self.both(deps, more);
            }
        }
        let operands = deps;
        for claim in claims {
            let obligation = self.oblige(claim, at, operands);
            deps = self.both(deps, obligation);
        }
        self.demand(DemandKind::Access(image.call), deps);
        Ok(())
    }
}
