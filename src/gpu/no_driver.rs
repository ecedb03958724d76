//! What stands for the driver in a build without the feature `cuda`.

use super::device::{Card, Launch, no_gpu};
use crate::hardware::TensorMap;
use crate::source::Result;

pub(crate) struct Device {
    pub card: Card,
    never: std::convert::Infallible,
}

impl Device {
    pub fn open(_ordinal: usize) -> Result<Device> {
        Err(no_gpu("this build of cute-viz lacks the feature `cuda`"))
    }

    pub(super) fn accepts(&mut self, _map: &TensorMap) -> Result<bool> {
        match self.never {}
    }

    pub(super) fn run(&mut self, _launch: &Launch) -> Result<Vec<u8>> {
        match self.never {}
    }
}
