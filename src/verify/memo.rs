//! Answers that many stories of one spec share.

use std::hash::Hash;
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;

pub struct Memo<K, V>(Mutex<FxHashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Memo(Mutex::default())
    }
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    /// Two threads may both compute a value, so that neither waits.
    pub fn get(&self, key: K, compute: impl FnOnce() -> V) -> V {
        let table = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = table().get(&key).cloned();
        known.unwrap_or_else(|| {
            let value = compute();
            table().insert(key, value.clone());
            value
        })
    }
}
