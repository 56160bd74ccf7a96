// As hidden.c, for Rust, which does not record a type's `repr`.
#![no_std]

pub struct Free { pub a: u8, pub b: u32, pub c: u8 } // unpredicted
#[repr(C)]
pub struct Fixed { pub a: u8, pub b: u32, pub c: u8 } // assumed repr_c:repr::Fixed

#[no_mangle]
pub fn keep(_: &Free, _: &Fixed) {}

// Nothing tells these from a struct that rustc was free to reorder.
#[repr(C)]
pub struct Tight { pub a: u32, pub b: u8, pub c: u8 } // unpredicted
#[repr(C)]
pub struct Pair { pub a: u8, pub b: u32 } // unpredicted

#[no_mangle]
pub fn keep_too(_: &Tight, _: &Pair) {}

// This brings in a type of the standard library.
#[no_mangle]
pub fn keep_range(_: &core::ops::Range<u8>) {}
