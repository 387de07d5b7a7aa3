//! The reference engine: every item is put in its place at once, as `_bt_doinsert` does.
//!
//! An insert descends to its leaf, adds its item there, and links in a new page if the leaf split. This
//! is the engine to read. The others are tested against it.

use crate::anatomy::Anatomy;
use crate::build::bulk_load;
use crate::engine::{Engine, Layout, Settings};
use crate::leaf;
use crate::page::{Item, PageKind};
use crate::upper::{Page, Upper};

pub struct Plain {
    settings: Settings,
    rows: u32,
    leaves: Vec<Page>,
    upper: Upper,
}

impl Plain {
    fn insert(&mut self, witness: Option<&mut Option<Anatomy>>) {
        let new = self.settings.keys.item(self.rows);
        self.rows += 1;
        if self.leaves.is_empty() {
            self.leaves.push(Page { block: self.upper.new_block(), ..Page::default() });
        }
        let link = self.leaves.len() as u32;
        let page = &mut self.leaves[self.upper.descend(&new.key, 0) as usize];
        if let Some(split) =
            leaf::insert(&self.settings, &mut page.items, page.high_key.as_ref(), new, witness).split
        {
            let high_key = page.high_key.replace(split.pivot);
            self.leaves.push(Page { block: self.upper.new_block(), items: split.right, high_key });
            self.upper.insert_pivot(&self.settings, &new, Item { link, ..split.pivot }, None);
        }
    }
}

impl Engine for Plain {
    fn new(settings: Settings, bulk_rows: u32) -> Plain {
        let mut leaves = Vec::new();
        let upper = bulk_load(&settings, bulk_rows, &mut |page| leaves.push(page));
        Plain { settings, rows: bulk_rows, leaves, upper }
    }

    fn rows(&self) -> u32 {
        self.rows
    }

    fn grow_to(&mut self, rows: u32) {
        while self.rows < rows {
            self.insert(None);
        }
    }

    fn next_split(&mut self, limit: u32) -> Option<Anatomy> {
        let mut anatomy = None;
        while anatomy.is_none() && self.rows < limit {
            self.insert(Some(&mut anatomy));
        }
        anatomy
    }

    fn layout(&self) -> Layout {
        self.upper.layout(|id| self.leaves[id as usize].stats(PageKind::Leaf))
    }
}
