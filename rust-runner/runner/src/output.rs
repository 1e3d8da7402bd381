//! What becomes of a command's output on its way to the caller.

use cw_mask::{Patterns, Secret};
use serde::Deserialize;

/// `Output` in `src/protocol/runner.ts`.
#[derive(Deserialize)]
pub struct Output {
    masks: Vec<Mask>,
    pub limit: Option<Limit>,
}

#[derive(Deserialize)]
struct Mask {
    label: String,
    exact: Vec<String>,
    wrappable: Vec<String>,
}

#[derive(Deserialize)]
pub struct Limit {
    pub bytes: usize,
    pub notice: String,
}

impl Output {
    pub fn patterns(&self) -> Patterns<'_> {
        Patterns::new(self.masks.iter().map(|Mask { label, exact, wrappable }| Secret { label, exact, wrappable }))
    }
}
