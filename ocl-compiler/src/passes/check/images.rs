//! The tests of image coordinates, and what a sampler spares of them.

use super::instrumenter::Argument::{Code, Text};
use super::instrumenter::{Instrumenter, Outcome};
use super::library::{self, STATE};
use crate::ImageShape;
use crate::contract::{SiteKind, Use};
use crate::flow::{confinement, sampler_parameter};
use crate::text::Problem;
use crate::tree::{ExprId, ExprKind, ImageFunction, Signature, Ty};

/// The name of the variable that says how far the sampler parameter of this name confines coordinates.
pub(super) fn confinement_of(name: &str) -> String {
    format!("ocl_ext_confinement_{name}")
}

impl Instrumenter<'_, '_> {
    /// 2 if a sampler clamps, 1 if it repeats normalised coordinates, or else 0: a number, or a variable.
    pub(super) fn confinement(&self, sampler: ExprId) -> String {
        let program = self.checks.program;
        match sampler_parameter(program, sampler).and_then(|id| program.typing.declared(id)) {
            Some(parameter) => confinement_of(program.text(&parameter.at)),
            None => confinement(program, sampler).to_string(),
        }
    }

    /// Gives the coordinates of a read or a write their tests.
    pub(super) fn pixel(
        &mut self,
        call: ExprId,
        function: ImageFunction,
        form: &Signature,
        arguments: &mut [ExprId],
    ) -> Outcome<()> {
        let (program, has_sampler) = (
            self.checks.program,
            form.params.iter().any(|param| param.ty == Ty::Sampler),
        );
        let (usage, position) = match function {
            ImageFunction::Read(_) => (Use::Read, 1 + usize::from(has_sampler)),
            ImageFunction::Write(_) => (Use::Write, 1),
            _ => return Ok(()),
        };
        let confinement = if has_sampler {
            self.confinement(arguments[1])
        } else {
            "0".into()
        };
        let (access, coordinates) = (self.access(call, usage), &form.params[position].ty);
        let (&Ty::Image(shape, _), true) =
            (&form.params[0].ty, access.is_tested && confinement != "2")
        else {
            return Ok(());
        };
        let image = &program.tree[program.tree.without_parens(arguments[0])];
        let (ExprKind::Name, name) = (&image.kind, program.text(&image.at)) else {
            return Err(Problem::at(
                &image.at,
                "the analysis cannot tell which image this is",
            ));
        };
        let extents: &[&str] = match shape {
            ImageShape::Image1d | ImageShape::Image1dBuffer => &["width"],
            ImageShape::Image1dArray => &["width", "array_size"],
            ImageShape::Image2d => &["width", "height"],
            ImageShape::Image2dArray => &["width", "height", "array_size"],
            ImageShape::Image3d => &["width", "height", "depth"],
        };
        let mut first = 0;
        for axis in 0..extents.len() {
            first = self.site(
                access,
                SiteKind::Pixel {
                    name: name.to_owned().into(),
                    axis,
                },
            )? - axis as u32;
        }
        let function = self.checks.support.function(format!("ocl_ext_pixel_{coordinates}_{}", extents.len()), |support| {
            let (state, note, axes) = (library::state_parameter(support), library::note(support), 0..extents.len());
            let params: String = axes.clone().map(|axis| format!(", uint extent{axis}")).collect();
            let tests = axes.map(|axis| {
                let c = if coordinates.is_vector() { format!("c.s{axis}") } else { "c".into() };
                let (inside, whole) = match coordinates.has_integer_lanes() {
                    true => (format!("(confinement == 2) | ((uint){c} < extent{axis})"), c.clone()),
                    false => ("confinement != 0".into(), format!("(int)fmin(fmax({c}, -1e9f), 1e9f)")),
                };
                format!("ok = {inside}; {note}({STATE}, ok, site + {axis}, 0, (ulong)extent{axis} << 32 | (uint){whole}); {c} = ok ? {c} : 0; ")
            });
            format!("{coordinates} $({state}, {coordinates} c, uint confinement, uint site{params}) {{ bool ok; {}return c; }}", tests.collect::<String>())
        });
        if !coordinates.has_integer_lanes() && confinement == "0" {
            let problem = Problem::at(
                &access.at,
                "the coordinates are floats, and the sampler neither clamps nor repeats them",
            );
            return Err(problem.note("use `CLK_ADDRESS_CLAMP_TO_EDGE`, or integer coordinates"));
        }
        let extents: String = extents
            .iter()
            .map(|extent| format!(", get_image_{extent}({name})"))
            .collect();
        let rest = format!("{confinement}, {first}{extents}");
        arguments[position] = self.call(
            &function,
            &[Text(&STATE), Code(arguments[position]), Text(&rest)],
            &access.at,
        );
        Ok(())
    }
}
