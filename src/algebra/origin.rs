//! What a value was taken from, for the questions that its numbers alone do not answer.

use std::any::Any;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::panic::RefUnwindSafe;
use std::sync::Arc;

/// CuTe knows nothing of it, so it never makes two values differ. The algebra never looks inside.
#[derive(Clone, Default)]
pub(crate) struct Origin(Option<Arc<dyn Any + Send + Sync + RefUnwindSafe>>);

impl Origin {
    pub fn new(origin: impl Any + Send + Sync + RefUnwindSafe) -> Origin {
        Origin(Some(Arc::new(origin)))
    }

    pub fn get<T: Any>(&self) -> Option<&T> {
        (self.0.as_deref()? as &dyn Any).downcast_ref()
    }
}

impl fmt::Debug for Origin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Origin").finish_non_exhaustive()
    }
}

impl PartialEq for Origin {
    fn eq(&self, _: &Origin) -> bool {
        true
    }
}

impl Eq for Origin {}

impl Hash for Origin {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}
