//! Interned strings: clients, resources, webhooks and milestone ids.

use std::sync::{Arc, Mutex};

use foldhash::HashMap;

use super::bytes::at_most;
use super::parallel::lock;
use super::words;

/// Longer than any name that Kubernetes accepts.
const LONGEST_NAME: usize = 512;
const CACHED_NAMES: usize = 4096;

/// Numbers depend on thread timing, so nothing shown may be ordered by them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Name(u32);

impl Name {
    pub const NONE: Self = Self(0);

    pub fn known(self) -> Option<Self> {
        (self != Self::NONE).then_some(self)
    }
}

#[derive(Debug, Default)]
struct Table {
    texts: Vec<Arc<str>>,
    names: HashMap<Arc<str>, Name>,
}

/// Append-only, so every snapshot can share one table.
#[derive(Clone, Debug, Default)]
pub struct Names(Arc<Mutex<Table>>);

impl Names {
    pub fn text(&self, name: Name) -> Arc<str> {
        let table = lock(&self.0);
        let text = (name.0 as usize).checked_sub(1).and_then(|index| table.texts.get(index));
        text.cloned().unwrap_or_default()
    }

    fn intern(&self, text: &str) -> Name {
        let mut table = lock(&self.0);
        if let Some(&name) = table.names.get(text) {
            return name;
        }
        let text: Arc<str> = text.into();
        table.texts.push(text.clone());
        let name = Name(table.texts.len() as u32);
        table.names.insert(text, name);
        name
    }
}

type ShortText = ([u64; 2], u32);

/// One thread's way into the table, which keeps the lock off the per-line path.
pub struct Interner {
    names: Names,
    recent: HashMap<Box<[u8]>, Name>,
    /// Most names are short, and are found here without hashing or comparing their bytes.
    short: [(ShortText, Name); 256],
}

impl Interner {
    pub fn new(names: &Names) -> Self {
        Self { names: names.clone(), recent: HashMap::default(), short: [Default::default(); 256] }
    }

    #[inline]
    pub fn name(&mut self, text: &[u8]) -> Name {
        if text.len() > 16 {
            return self.look_up(text);
        }
        let key = (words::ends(text), text.len() as u32);
        let slot = ((key.0[0] ^ key.0[1].rotate_left(29)).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as usize;
        if self.short[slot].0 != key {
            self.short[slot] = (key, self.look_up(text));
        }
        self.short[slot].1
    }

    fn look_up(&mut self, text: &[u8]) -> Name {
        if text.is_empty() {
            return Name::NONE;
        }
        let text = at_most(text, LONGEST_NAME);
        if let Some(&name) = self.recent.get(text) {
            return name;
        }
        let name = self.names.intern(&String::from_utf8_lossy(text));
        if self.recent.len() < CACHED_NAMES {
            self.recent.insert(text.into(), name);
        }
        name
    }
}
