pub mod access;
pub mod authorities;
pub mod credentials;
pub mod dialog;
pub mod listing;
pub mod marks;
pub mod pipe;
pub mod processes;
pub mod settings;
#[path = "../../../windows-shared/mod.rs"]
mod shared;
pub mod tray;
