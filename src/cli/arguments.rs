//! The commands and flags. Scripts rely on these names: add, but never rename.

use std::path::PathBuf;

use bytesize::ByteSize;
use clap::{Args, Parser, Subcommand, ValueEnum};

use super::remote::RemoteFlags;
use crate::analysis::statistics::Key;
use crate::limits;
use crate::query::Query;
use crate::query::window::{AskedWindow, Bound};
use crate::report::conditions::{Condition, Regression};
use crate::time::zone::Zone;
use crate::ui::theme::Palette;

const EXAMPLES: &str = "\
Examples:
  klogscope demo                                 look around a bundled sample
  klogscope apiserver.log etcd.log               several logs on one timeline
  kubectl -n kube-system logs -f POD | klogscope
  klogscope --follow /var/log/pods/kube-system_kube-apiserver-*
  klogscope compare good.log slow.log
  klogscope report --fail-if 'ready>10s' apiserver.log
  klogscope events --filter 'dur>1s agent:helm' bundle.tar.gz

Exit status: 0 success, 1 a --fail-if condition holds, 2 bad usage or input not read in full.";

/// A timeline viewer for kube-apiserver logs: boot phases, slow requests and webhook errors
#[derive(Debug, Parser)]
#[command(name = "klogscope", version, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub input: Logs,
    /// Keep reading as files grow, rotate or are truncated
    #[arg(short, long)]
    pub follow: bool,
    /// Start with this filter
    #[arg(long, value_name = "QUERY", allow_hyphen_values = true)]
    pub filter: Option<Query>,
    #[command(flatten)]
    pub reading: Reading,
    #[command(flatten)]
    pub remote: RemoteFlags,
    #[command(flatten)]
    pub looks: Looks,
}

impl Cli {
    /// The paths that the command names; `None` if it reads none of the user's logs.
    pub fn paths(&self) -> Option<&[PathBuf]> {
        match &self.command {
            None => Some(&self.input.logs),
            Some(
                Command::Report { input, .. }
                | Command::Events { input, .. }
                | Command::Stats(Stats { input, .. })
                | Command::Export { input, .. }
                | Command::Notes { input, .. },
            ) => Some(&input.logs),
            Some(Command::Compare { boots, .. }) => Some(boots),
            Some(Command::Demo { .. } | Command::Completions { .. }) => None,
        }
    }

    /// Whether standard output, if it is a terminal, gets the viewer.
    pub fn is_for_viewer(&self) -> bool {
        match &self.command {
            None | Some(Command::Demo { .. }) => true,
            Some(Command::Compare { format, fail_if, .. }) => format.is_none() && fail_if.is_empty(),
            Some(_) => false,
        }
    }
}

#[derive(Debug, Args)]
pub struct Logs {
    /// Files, folders, archives, or - for standard input
    #[arg(value_name = "LOG")]
    pub logs: Vec<PathBuf>,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Reading")]
pub struct Reading {
    /// The year of the first record, which klog omits
    #[arg(long, global = true, value_name = "YYYY", value_parser = clap::value_parser!(i32).range(1970..=9999))]
    pub year: Option<i32>,
    /// The zone of klog's clock: UTC, +02:00 or Europe/Berlin
    #[arg(long, global = true, value_name = "ZONE", allow_hyphen_values = true)]
    pub tz: Option<Zone>,
    /// Start the window here: 09:30, 2026-04-20T09:30:00, an offset such as +10s, or 2h before the end (of a cluster or a store: before now)
    #[arg(long, global = true, value_name = "TIME", allow_hyphen_values = true)]
    pub since: Option<Bound>,
    /// End the window just before this time
    #[arg(long, global = true, value_name = "TIME", allow_hyphen_values = true)]
    pub until: Option<Bound>,
    /// Add the milestone rules in this TOML file
    #[arg(long, global = true, value_name = "FILE")]
    pub milestones: Vec<PathBuf>,
    /// Add the trouble rules in this TOML file
    #[arg(long, global = true, value_name = "FILE")]
    pub rules: Vec<PathBuf>,
    /// In folders and archives, read every component's log
    #[arg(long, global = true)]
    pub all: bool,
    /// The most temporary disk space to use
    #[arg(long, global = true, value_name = "SIZE", default_value_t = ByteSize(limits::SPOOL_BYTES))]
    pub max_spool: ByteSize,
    /// Threads for loading [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u8).range(1..))]
    pub threads: Option<u8>,
}

impl Reading {
    pub fn window(&self) -> AskedWindow {
        AskedWindow { since: self.since, until: self.until }
    }
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Viewer")]
pub struct Looks {
    /// Colours [default: auto, or none if NO_COLOR is set]
    #[arg(long, global = true, value_enum)]
    pub theme: Option<Palette>,
    /// Draw with ASCII only [default: if the locale names another character set than UTF-8]
    #[arg(long, global = true)]
    pub ascii: bool,
    /// Use the mouse wheel, clicks and drags, at the cost of the terminal's text selection
    #[arg(long, global = true)]
    pub mouse: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Markdown,
    Json,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum EventFormat {
    Text,
    /// Text, with a heading at each change of source
    Sections,
    Json,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum StatsFormat {
    Text,
    Markdown,
    Json,
    Csv,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum ExportFormat {
    Perfetto,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum NoteFormat {
    Markdown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Demo {
    /// A healthy boot beside a slow one
    Compare,
    /// A server that lost its etcd
    Broken,
    /// A made-up day of audit events, with three incidents
    Incident,
}

#[derive(Clone, Copy, Debug, Args)]
pub struct Top {
    /// Entries in each ranked list; 0 means all
    #[arg(long, value_name = "N", default_value_t = Top::DEFAULT.top)]
    top: usize,
}

impl Top {
    pub const DEFAULT: Self = Self { top: 20 };

    pub fn limit(self) -> usize {
        if self.top == 0 { usize::MAX } else { self.top }
    }
}

#[derive(Debug, Args)]
pub struct Stats {
    /// What to group by; commas join several
    #[arg(long, value_enum, value_name = "KEY", value_delimiter = ',', default_value = "client")]
    pub by: Vec<Key>,
    /// Only the requests that match
    #[arg(long, value_name = "QUERY", allow_hyphen_values = true)]
    pub filter: Option<Query>,
    #[arg(long, value_enum, default_value = "text")]
    pub format: StatsFormat,
    /// How many groups to print; 0 means all [default: 20, but all in JSON and CSV]
    #[arg(long, value_name = "N")]
    pub top: Option<usize>,
    #[command(flatten)]
    pub input: Logs,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Print findings, troubles, boots, slow requests, stalls and webhook failures
    #[command(after_help = "Example:\n  klogscope report --format markdown --fail-if 'fatal>0' apiserver.log")]
    Report {
        #[arg(long, value_enum, default_value = "text")]
        format: Format,
        #[command(flatten)]
        top: Top,
        /// Exit 1 if problems>N, ready>5s, slowest>2s, stalled>3s, slow-requests>N, webhook-failures>N or fatal>N
        #[arg(long, value_name = "CONDITION")]
        fail_if: Vec<Condition>,
        /// Count and list only the events and slow requests that match
        #[arg(long, value_name = "QUERY", allow_hyphen_values = true)]
        filter: Option<Query>,
        #[command(flatten)]
        input: Logs,
    },
    /// Print events without their wrappers
    #[command(after_help = "Example:\n  klogscope events --filter 'level:error !lease' --format json apiserver.log")]
    Events {
        #[arg(long, value_enum, default_value = "text")]
        format: EventFormat,
        /// Only the events that match
        #[arg(long, value_name = "QUERY", allow_hyphen_values = true)]
        filter: Option<Query>,
        /// Print how many there are
        #[arg(long)]
        count: bool,
        /// Keep printing events as they arrive
        #[arg(short, long, conflicts_with = "count")]
        follow: bool,
        #[command(flatten)]
        input: Logs,
    },
    /// Count requests, errors and latencies by user, client, resource and more
    #[command(after_help = "Example:\n  klogscope stats --by user,verb --filter 'resource:pods' audit.log")]
    Stats(Stats),
    /// Set two boots side by side, or the last against several
    #[command(
        after_help = "Examples:\n  klogscope compare good.log slow.log\n  klogscope compare 'journal.log#1' 'journal.log#3' --format json"
    )]
    Compare {
        /// Print the comparison instead of opening the viewer
        #[arg(long, value_enum)]
        format: Option<Format>,
        #[command(flatten)]
        top: Top,
        /// Exit 1 if B's ready time is later by more than this: regression>20%
        #[arg(long, value_name = "CONDITION")]
        fail_if: Vec<Regression>,
        /// Logs, each meaning its last boot, or LOG#N for its Nth. One alone means its last two
        #[arg(value_name = "BOOT")]
        boots: Vec<PathBuf>,
    },
    /// Write phases, requests and webhook failures as a trace for Perfetto
    #[command(after_help = "Example:\n  klogscope export --format perfetto apiserver.log > trace.json")]
    Export {
        #[arg(long, value_enum, default_value = "perfetto")]
        format: ExportFormat,
        #[command(flatten)]
        input: Logs,
    },
    /// Print the findings and your bookmarks as a note, with the lines that they rest on
    #[command(after_help = "Example:\n  klogscope notes apiserver.log > note.md")]
    Notes {
        #[arg(long, value_enum, default_value = "markdown")]
        format: NoteFormat,
        #[command(flatten)]
        input: Logs,
    },
    /// Open a bundled recording of a slow boot
    Demo { which: Option<Demo> },
    /// Print a shell completion script
    Completions { shell: clap_complete::Shell },
}
