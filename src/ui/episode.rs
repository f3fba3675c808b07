//! An episode: its line in the header, and the popup that holds it against the rest of the log.

use super::text::{StyledLine, text};
use super::theme::Theme;
use crate::analysis::contrast::Excess;
use crate::app::browse::Browse;
use crate::wording::episodes::{NO_EXCESS, excess_cells, sentence, start, times};

/// `None` where the header leads with a finding.
pub fn headline(browse: &Browse, room: usize, theme: &Theme) -> Option<StyledLine> {
    let index = browse.leading_episode()?;
    let label = format!("! episode {}/{}", index + 1, browse.episodes().len());
    let log = browse.projection.log();
    let episode = &browse.episodes()[index];
    let mut line = text(" ! ", theme.warning.bold());
    // With a window, the line above says when.
    if browse.window.is_none() {
        line.push(format!("{}  ", start(log, episode)), theme.strong);
    }
    let prose = sentence(log, episode);
    let words = prose.headline(room.saturating_sub(line.width() + label.len() + 2));
    Some(line.add(words, theme.warning.bold()).spread(text(label, theme.dim), room))
}

/// The title and lines of the popup. `excesses` is `None` while they are being counted.
pub fn popup(browse: &Browse, excesses: Option<&[Excess]>, width: usize, theme: &Theme) -> (String, Vec<StyledLine>) {
    let Some(index) = browse.chosen_episode() else {
        return ("Episode".to_owned(), vec![text("The log has grown, and this episode with it.", theme.dim)]);
    };
    let log = browse.projection.log();
    let episode = &browse.episodes()[index];
    let mut lines = text(sentence(log, episode).as_str(), theme.strong).wrapped(width, 8);
    lines.push(StyledLine::default());
    match excesses {
        None => lines.push(text("Counting…", theme.dim)),
        Some([]) => lines.extend(text(NO_EXCESS, theme.dim).wrapped(width, 2)),
        Some(excesses) => {
            lines.push(text(format!("{:<8} {:>10} {:>8}", "more of", "count", "vs rest"), theme.dim));
            for [facet, count, against, value] in excesses.iter().map(excess_cells) {
                let line = text(format!("{facet:<8} "), theme.dim)
                    .add(format!("{count:>10} "), theme.plain)
                    .add(format!("{against:>8}  "), theme.accent)
                    .add(value, theme.plain);
                lines.push(line.fitted(width));
            }
        }
    }
    (format!("Episode {}/{}  {}", index + 1, browse.episodes().len(), times(log, episode.span)), lines)
}
