//! Sizes for the configuration of a flash chip or a disk that agree with each other.
//!
//! A file system that checks none of them mounts with any sizes, and then cannot store a single file.

use super::builder::Builder;
use crate::model::api::{Geometry, Slot};

#[derive(Clone, Copy)]
pub struct Layout {
    page_size: i128,
    block_size: i128,
    block_count: i128,
}

impl Layout {
    pub fn size_of(self, part: Geometry) -> i128 {
        match part {
            Geometry::Page => self.page_size,
            Geometry::Block => self.block_size,
            Geometry::BlockCount => self.block_count,
            Geometry::Device => self.block_size * self.block_count,
        }
    }
}

impl Builder<'_> {
    /// Mostly gives a layout if these members describe a device. It is a small one, which is quick
    /// to fill.
    pub fn device_layout(&mut self, members: &[Slot]) -> Option<Layout> {
        let parts = members.iter().filter_map(|member| self.api.usages[member.id].geometry);
        let parts: Vec<_> = parts.collect();
        if parts.len() < 2 || !parts.contains(&Geometry::Block) || self.rng.one_in(4) {
            return None;
        }
        // A library that asserts what it needs leads the search to the smallest device that works.
        let mut asserted = self.api.assertions.iter().flat_map(|assertion| &assertion.slots);
        if asserted.any(|&slot| self.api.usages[slot].geometry == Some(Geometry::Block)) {
            return None;
        }
        let page_size = self.rng.one_of([32, 64, 128, 256]);
        let block_size = page_size * self.rng.one_of([4, 8, 16]);
        Some(Layout { page_size, block_size, block_count: self.rng.one_of([4, 8, 16]) })
    }
}
