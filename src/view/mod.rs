//! What a screen shows of a log, worked out in the background so that a frame costs only what is visible.

pub mod compared;
pub mod lanes;
pub mod marks;
pub mod panes;
pub mod projection;
pub mod rows;
pub mod selection;
pub mod worker;

/// The last result of a calculation, kept while its inputs stay the same.
struct Memo<K, V>(Option<(K, std::sync::Arc<V>)>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(None)
    }
}

impl<K: PartialEq, V> Memo<K, V> {
    fn get(&mut self, inputs: K, calculate: impl FnOnce() -> V) -> std::sync::Arc<V> {
        self.0.take_if(|(known, _)| *known != inputs);
        self.0.get_or_insert_with(|| (inputs, calculate().into())).1.clone()
    }
}

/// A shared value that equals only itself.
#[derive(Debug)]
pub struct Same<T>(pub std::sync::Arc<T>);

impl<T> Clone for Same<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> PartialEq for Same<T> {
    fn eq(&self, other: &Self) -> bool {
        std::sync::Arc::ptr_eq(&self.0, &other.0)
    }
}
