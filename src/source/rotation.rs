//! Which files are pieces of one log, and in what order.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

static KUBELET: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(\d{1,9})\.log(?:\.(\d{8})-(\d{6}))?(?:\.gz)?$").expect("the pattern is valid"));
static LOGROTATE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(.+\.log)(?:\.(\d{1,4})|-(\d{8}))(?:\.gz)?$").expect("the pattern is valid"));

/// Where a file stands among the pieces of its log; older pieces are less.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Age {
    pub restart: u32,
    rotation: i64,
}

impl Age {
    pub fn is_rotated(self) -> bool {
        self.rotation != i64::MAX
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Family {
    /// The folder of one container's logs.
    Kubelet(PathBuf),
    /// The path of the current file.
    Named(PathBuf),
}

impl Family {
    pub fn path(&self) -> &Path {
        let (Self::Kubelet(path) | Self::Named(path)) = self;
        path
    }
}

pub fn place(path: &Path) -> (Family, Age) {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let number = |found: &regex::Captures<'_>, group: usize| {
        found.get(group).and_then(|digits| digits.as_str().parse::<i64>().ok())
    };
    if let Some(found) = KUBELET.captures(&name) {
        let rotation =
            number(&found, 2).zip(number(&found, 3)).map_or(i64::MAX, |(date, clock)| date * 1_000_000 + clock);
        let folder = path.parent().unwrap_or(Path::new("")).to_owned();
        return (Family::Kubelet(folder), Age { restart: number(&found, 1).unwrap_or(0) as u32, rotation });
    }
    match LOGROTATE.captures(&name) {
        Some(found) => {
            let rotation = number(&found, 2).map(|age| -age).or(number(&found, 3)).unwrap_or(0);
            (Family::Named(path.with_file_name(&found[1])), Age { restart: 0, rotation })
        }
        None => (Family::Named(path.to_owned()), Age { restart: 0, rotation: i64::MAX }),
    }
}

/// Sorts the pieces of one log. Of a piece and its compressed copy, the plain one stays.
pub fn sort<T>(pieces: &mut Vec<T>, path_of: impl Fn(&T) -> &Path) {
    pieces.sort_by_cached_key(|piece| (place(path_of(piece)).1, path_of(piece).as_os_str().len()));
    pieces.dedup_by_key(|piece| place(path_of(piece)).1);
}
