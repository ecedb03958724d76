//! What each operation promises of its result, collected so that it can be checked.
//!
//! Divides, products and partitions are built from compositions, so collecting claims where they
//! are made covers every such operation, however deep inside another it runs.

use std::cell::RefCell;

use super::{AnyLayout, Coord, Layout, Point};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Claim {
    Composition {
        outer: AnyLayout,
        inner: AnyLayout,
        result: AnyLayout,
    },
    Complement {
        layout: Layout,
        result: Layout,
    },
    /// A tile and its complement, `indices`, reach every index of `layout`.
    Division {
        layout: Layout,
        indices: Layout,
    },
    RightInverse {
        layout: AnyLayout,
        result: AnyLayout,
    },
    LeftInverse {
        layout: AnyLayout,
        result: AnyLayout,
    },
    Slice {
        layout: AnyLayout,
        coord: Coord,
        result: AnyLayout,
        offset: Point,
    },
}

thread_local! {
    static CLAIMS: RefCell<Option<Vec<Claim>>> = const { RefCell::new(None) };
}

/// Runs `work` and returns the claims that it made.
pub(crate) fn collect<T>(work: impl FnOnce() -> T) -> (T, Vec<Claim>) {
    let outer = CLAIMS.replace(Some(Vec::new()));
    let value = work();
    (value, CLAIMS.replace(outer).unwrap_or_default())
}

/// Runs scratch work, whose results are not the user's.
pub(crate) fn muted<T>(work: impl FnOnce() -> T) -> T {
    let paused = CLAIMS.take();
    let value = work();
    CLAIMS.set(paused);
    value
}

pub(super) fn make(claim: impl FnOnce() -> Claim) {
    CLAIMS.with_borrow_mut(|claims| claims.as_mut().map(|claims| claims.push(claim())));
}
