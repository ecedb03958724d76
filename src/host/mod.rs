//! The machine that cute-viz runs on: its files, its streams and its threads.

pub(crate) mod compiler;
pub(crate) mod files;
pub(crate) mod stack;
pub(crate) mod toolkit;
pub(crate) mod watch;
