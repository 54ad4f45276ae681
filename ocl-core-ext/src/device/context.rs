//! A context, and what is cached for as long as it is in use.

use std::any::Any;
use std::sync::{Arc, Mutex, Weak};

use crate::driver::{self, lock};

/// What the queues of one context share.
///
/// A cached program keeps its context alive, and on a GPU that is hundreds of megabytes. So caches
/// hang here and not in statics, and go with the last queue of a context that `ocl` made.
pub(super) struct Context {
    pub raw: driver::Context,
    caches: Mutex<Vec<Arc<dyn Any + Send + Sync>>>,
}

impl Context {
    pub fn of(raw: driver::Context) -> Arc<Self> {
        static LIVE: Mutex<Vec<Weak<Context>>> = Mutex::new(Vec::new());
        let mut live = lock(&LIVE);
        live.retain(|context| context.strong_count() > 0);
        let known = live
            .iter()
            .filter_map(Weak::upgrade)
            .find(|context| context.raw == raw);
        known.unwrap_or_else(|| {
            let context = Arc::new(Self {
                raw,
                caches: Mutex::default(),
            });
            live.push(Arc::downgrade(&context));
            context
        })
    }

    /// Its one cache of type `T`, which must not hold a queue.
    pub fn cache<T: Any + Default + Send + Sync>(&self) -> Arc<T> {
        let mut caches = lock(&self.caches);
        let known = caches
            .iter()
            .find_map(|cache| cache.clone().downcast().ok());
        known.unwrap_or_else(|| {
            let cache = Arc::<T>::default();
            caches.push(cache.clone());
            cache
        })
    }
}
