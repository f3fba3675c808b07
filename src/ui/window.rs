//! Chooses the rows on screen by walking out from the cursor, so the cost is what is visible.

use std::collections::VecDeque;

use crate::base::bitmap::{Bitmap, Direction};

/// Rows kept in view beyond the cursor.
const MARGIN: usize = 2;

/// Each line on screen with its row. `top` was the first row last time, and is `None` after a jump.
pub fn visible<T>(
    shown: &Bitmap,
    cursor: usize,
    top: Option<usize>,
    height: usize,
    lines_of: impl Fn(usize) -> Vec<T>,
) -> Vec<(usize, T)> {
    let tagged = |row: usize| lines_of(row).into_iter().map(move |line| (row, line));
    let mut lines: VecDeque<(usize, T)> = tagged(cursor).collect();
    let (room, margin) = (height.saturating_sub(lines.len()), MARGIN.min(height / 4));
    let mut earlier =
        std::iter::successors(shown.step(cursor, Direction::Backward), |&row| shown.step(row, Direction::Backward))
            .peekable();
    let most_above = if top.is_some() { room.saturating_sub(margin) } else { room / 3 };
    let mut above = 0;
    while let Some(&row) = earlier.peek().filter(|&&row| above < margin || top.is_none_or(|top| row >= top)) {
        let own: Vec<_> = tagged(row).collect();
        above += own.len();
        if above > most_above {
            break;
        }
        own.into_iter().rev().for_each(|line| lines.push_front(line));
        earlier.next();
    }
    let mut later =
        std::iter::successors(shown.step(cursor, Direction::Forward), |&row| shown.step(row, Direction::Forward));
    while let Some(row) = (lines.len() < height).then(|| later.next()).flatten() {
        lines.extend(tagged(row));
    }
    while let Some(row) = (lines.len() < height).then(|| earlier.next()).flatten() {
        let own: Vec<_> = tagged(row).collect();
        own.into_iter().rev().take(height - lines.len()).for_each(|line| lines.push_front(line));
    }
    lines.into_iter().take(height).collect()
}
