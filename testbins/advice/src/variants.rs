//! Built as it is, and with `--cfg after`, which makes the edits that are advised.
#![no_std]
extern crate alloc;

pub enum Event {
    Quit,
    Key(u32),
    Move(u64),
    #[cfg(not(after))]
    Frame([u64; 32]),
    #[cfg(after)]
    Frame(alloc::boxed::Box<[u64; 32]>),
}

#[unsafe(no_mangle)]
pub fn keep(_: &Event) {}
