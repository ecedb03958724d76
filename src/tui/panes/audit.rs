//! The whole screen of an audit.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::{Paragraph, Widget};

use super::cells::{self, Mark};
use super::list::List;
use super::style;
use crate::query::Report;
use crate::query::audit::{Kernel, Site, Verdict};
use crate::tui::audit::Audit;
use crate::tui::keys::{self, Context};
use crate::tui::state::Tone;
use crate::tui::view::{take_bottom, take_top};
use crate::tui::viewport::{Camera, Viewport, Zoom};

/// What a heatmap takes with one column for a bank, and with two.
const HEATMAP_COLUMNS: [u16; 2] = [45, 77];

pub(in crate::tui) fn draw(state: &Audit, mut area: Rect, buffer: &mut Buffer) {
    let Audit { report, colors, .. } = state;
    let (verdict, tone) = match &state.complaint {
        Some(complaint) => (complaint, Tone::Plain),
        None => (&report.verdict, if report.is_ok() { Tone::Good } else { Tone::Bad }),
    };
    let verdict = style::span(&format!(" {verdict} "), style::toned(*colors, tone));
    style::draw_cut(&verdict.into(), take_top(&mut area, 1), buffer);
    let hint = |it: &keys::Binding| {
        Some(format!("{} {}", it.names().take(2).collect::<Vec<_>>().join(" "), it.hint?))
    };
    let hints: Vec<_> = keys::within(&[Context::Audit]).filter_map(hint).collect();
    let hints = style::span(&hints.join("   "), style::grey(*colors));
    style::draw_cut(&hints.into(), take_bottom(&mut area, 1), buffer);

    let sites: Vec<_> = report.sites().collect();
    let Some(&(kernel, site)) = sites.get(state.selected) else { return };
    let [narrow, wide] = HEATMAP_COLUMNS;
    let least = if area.width >= wide + 40 { wide } else { narrow };
    let parts = [Constraint::Fill(1), Constraint::Length(least.max(area.width / 2))];
    let [mut left, right] = Layout::horizontal(parts).spacing(1).areas(area);
    let details = details(kernel, site, left.width);
    let room = usize::from(left.height).saturating_sub(1 + sites.len().min(4));
    let lines = room.min(1 + details.len()).max(usize::from(left.height) / 2);
    let below = take_bottom(&mut left, lines);
    let line = |number: usize| {
        let site: &Site = sites[number].1;
        let tone = match site.verdict {
            Verdict::Conflicts => Tone::Bad,
            Verdict::Unknown => Tone::Plain,
            Verdict::ConflictFree => Tone::Good,
        };
        let (at, ways) = (site.at(), style::span(&site.ways(), style::toned(*colors, tone)));
        let file = at.rsplit(['/', '\\']).next().unwrap_or_default();
        Line::from_iter([
            style::plain(&format!("{file} ")),
            ways,
            style::plain(&format!(" {}", site.what())),
        ])
    };
    List::new("Sites", state.selected, sites.len()).draw(*colors, line, left, buffer);
    draw_text(state, &kernel.name, details, below, buffer);
    draw_heatmap(state, site, right, buffer);
}

fn details(kernel: &Kernel, site: &Site, width: u16) -> Vec<Line<'static>> {
    let texts =
        [format!("{}: {}", site.what(), site.judged())].into_iter().chain(kernel.details(site));
    texts.flat_map(|text| style::wrapped("".into(), &text, Style::new(), width)).collect()
}

fn draw_text(
    state: &Audit,
    title: &str,
    lines: Vec<Line<'static>>,
    mut area: Rect,
    buffer: &mut Buffer,
) {
    style::heading(state.colors, style::bold(title).into(), "", take_top(&mut area, 1), buffer);
    Paragraph::new(style::clipped(lines, area.height.into())).render(area, buffer);
}

fn draw_heatmap(state: &Audit, site: &Site, mut area: Rect, buffer: &mut Buffer) {
    let (colors, heading) = (state.colors, take_top(&mut area, 1));
    let Some(scene) = site.picture().filter(|_| !area.is_empty()) else {
        return style::heading(
            colors,
            style::bold("No addresses are known").into(),
            "",
            heading,
            buffer,
        );
    };
    let notes = scene
        .notes
        .iter()
        .flat_map(|it| style::wrapped("".into(), it, style::grey(colors), area.width));
    let mut lines = vec![cells::legend(&scene.legend, colors, area.width)];
    lines.extend(notes);
    let height = lines.len().min(usize::from(area.height) / 5);
    let below = take_bottom(&mut area, height);
    Paragraph::new(style::clipped(lines, below.height.into())).render(below, buffer);

    let zoom = if area.width >= HEATMAP_COLUMNS[1] { Zoom::Labels } else { Zoom::Pixels };
    let corner = [state.lane.min(scene.grids[0].rows.extent - 1), 0];
    let viewport = Viewport::new(
        &scene.grids[0],
        area,
        Camera { cursor: corner, origin: corner, zoom, ..Camera::default() },
        colors,
    );
    let lanes = &viewport.grid.rows.window;
    let shown = format!("lanes {}-{} by bank", lanes.start, lanes.end - 1);
    style::heading(colors, style::bold(&scene.grids[0].title).into(), &shown, heading, buffer);
    cells::draw(&viewport, colors, |_| Mark::None, buffer);
}
