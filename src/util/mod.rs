//! Utilities with no knowledge of the product.

pub mod choice;
pub mod files;
pub mod json;
pub mod retry;
pub mod search;
pub mod sync;
pub mod text;
