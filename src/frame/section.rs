//! The headings that divide a dump into the logs of its containers.

use crate::base::bytes::lossy;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Heading {
    Start(String),
    End,
}

/// From `kubectl cluster-info dump`.
#[inline]
pub fn dump_heading(line: &[u8]) -> Option<Heading> {
    let inner = lossy(line.strip_prefix(b"==== ")?.trim_ascii_end().strip_suffix(b" ====")?);
    if inner.starts_with("END logs for ") {
        return Some(Heading::End);
    }
    let (container, pod) = inner.strip_prefix("START logs for container ")?.split_once(" of pod ")?;
    Some(Heading::Start(format!("{}/{container}", pod.rsplit('/').next()?)))
}

/// From `minikube logs`, and from `tail` with several files.
#[inline]
pub fn arrow_heading(line: &[u8]) -> Option<Heading> {
    let title = line.strip_prefix(b"==> ")?.trim_ascii_end().strip_suffix(b" <==")?;
    Some(Heading::Start(lossy(title)))
}

/// Older minikube starts some lines with a bullet.
#[inline]
pub fn without_bullet(line: &[u8]) -> &[u8] {
    if line == b"*" { &[] } else { line.strip_prefix(b"* ").unwrap_or(line) }
}
