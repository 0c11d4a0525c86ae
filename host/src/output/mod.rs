//! TODO

pub mod details;
pub mod export;
pub mod html;
pub mod import;
pub mod report;
mod templates;
pub mod testcomp;
