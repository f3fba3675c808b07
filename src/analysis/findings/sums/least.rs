//! The few things of many that come first in an order.

/// The `N` least of the items that were added, in order.
#[derive(Clone, Debug)]
pub struct Least<T, const N: usize>(Vec<T>);

impl<T, const N: usize> Default for Least<T, N> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Ord, const N: usize> Least<T, N> {
    #[inline]
    pub fn add(&mut self, item: T) {
        if self.0.len() == N && self.0.pop_if(|greatest| item < *greatest).is_none() {
            return;
        }
        let place = self.0.partition_point(|other| *other <= item);
        self.0.insert(place, item);
    }

    pub fn items(&self) -> &[T] {
        &self.0
    }
}
