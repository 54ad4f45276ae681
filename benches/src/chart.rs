//! The ratios that have a target, as bars on a logarithmic axis.

use std::path::Path;

use anyhow::Result;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::report::Report;

const MET: RGBColor = RGBColor(0x2a, 0x78, 0xb5);
const MISSED: RGBColor = RGBColor(0xd9, 0x5f, 0x02);

pub fn draw(report: &Report, path: &Path) -> Result<()> {
    let rows = Vec::from_iter(report.rows.iter().filter(|row| row.target.is_some()));
    let count = rows.len() as f64;
    let page = SVGBackend::new(path, (960, 90 + 15 * rows.len() as u32)).into_drawing_area();
    page.fill(&WHITE)?;
    let most = rows.iter().map(|row| row.speedup[2]).fold(4.0, f64::max);
    let least = rows.iter().map(|row| row.speedup[0]).fold(0.5, f64::min);
    let mut chart = ChartBuilder::on(&page)
        .caption(&report.device, ("sans-serif", 20))
        .margin(10)
        .margin_left(480)
        .x_label_area_size(36)
        .build_cartesian_2d((least..2.0 * most).log_scale(), count.max(1.0)..0.0)?;
    chart
        .configure_mesh()
        .disable_y_mesh()
        .light_line_style(TRANSPARENT)
        .x_label_formatter(&|ratio| format!("{ratio}×"))
        .x_desc("The peer's time over ours. A tick marks the target, and orange a miss.")
        .draw()?;

    let text = |side| TextStyle::from(("sans-serif", 13)).pos(Pos::new(side, VPos::Center));
    for (index, row) in rows.iter().enumerate() {
        let (top, [low, median, high]) = (index as f64, row.speedup);
        let (middle, target) = (top + 0.5, row.target.unwrap_or(1.0));
        let colour = if row.misses() { MISSED } else { MET };
        let bar = [(1.0, top + 0.15), (median, top + 0.85)];
        chart.draw_series([Rectangle::new(bar, colour.filled())])?;
        let spread = [(low, middle), (high, middle)];
        let tick = [(target, top), (target, top + 1.0)];
        chart.draw_series([spread, tick].map(|line| PathElement::new(line, BLACK)))?;

        let (x, y) = chart.backend_coord(&(high.max(target).max(1.0), middle));
        let figure = TextStyle::color(&text(HPos::Left), &colour);
        page.draw_text(&format!("{median:.2}"), &figure, (x + 5, y))?;
        let label = format!("{}: {} against {}", row.work, row.ours, row.peer);
        page.draw_text(&label, &text(HPos::Right), (470, y))?;
    }
    Ok(page.present()?)
}
