//! `repr(C)` structs, and what Rust does in field order.
#![allow(dead_code)]

// expect structs::Sample patched
#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq)]
struct Sample {
    /// Which sensor.
    #[allow(unused)]
    pub channel: u8,
    value: f64, // volts
    gain: u16
}

// expect structs::Key comparison
#[repr(C)]
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    major: u8,
    minor: u64,
    patch: u8,
}

struct Small(u8);
struct Large(u64);
impl Drop for Small {
    fn drop(&mut self) {
        println!("drop small {}", self.0);
    }
}
impl Drop for Large {
    fn drop(&mut self) {
        println!("drop large {}", self.0);
    }
}

// expect structs::Guarded lifetimes
#[repr(C)]
struct Guarded {
    guard: Small,
    resource: Large,
    log: Small,
}

// expect structs::Shown fields_in_order
#[repr(C)]
#[derive(Debug)]
struct Shown {
    left: u8,
    middle: u32,
    right: u8,
}

#[derive(Clone, Copy)]
struct Ticket<T>(T);
impl<T: From<u8>> Default for Ticket<T> {
    fn default() -> Self {
        static NEXT: std::sync::atomic::AtomicU8 = std::sync::atomic::AtomicU8::new(1);
        Self(NEXT.fetch_add(1, std::sync::atomic::Ordering::Relaxed).into())
    }
}
#[derive(Clone, Copy, Default)]
struct Short(Ticket<u8>);
#[derive(Clone, Copy, Default)]
struct Long(Ticket<u64>);

// expect structs::Ids side_effects
#[repr(C)]
#[derive(Default)]
struct Ids {
    first: Short,
    second: Long,
    third: Short,
}

// expect structs::Header patched
#[repr(C)]
struct Header {
    kind: u8,
    length: u64,
    flags: u8,
    items: [u64; 0],
}

// expect structs::Triple tuple_struct
#[repr(C)]
struct Triple(u8, u32, u16);

fn show() {
    println!("{:?}", Shown { left: 1, middle: 2, right: 3 });
}

fn main() {
    let sample = Sample { channel: 1, value: 2.5, gain: 3 };
    println!("{} {} {}", sample.channel, sample.value, sample.gain);
    let keys = [Key { major: 1, minor: 2, patch: 3 }, Key { major: 1, minor: 3, patch: 2 }];
    println!("{}", keys[0] < keys[1]);
    let _guarded = Guarded { guard: Small(1), resource: Large(2), log: Small(3) };
    let triple = Triple(1, 2, 3);
    println!("{}", triple.1);
    show();
    let ids = Ids::default();
    println!("{} {} {}", ids.first.0 .0, ids.second.0 .0, ids.third.0 .0);
    let header = Header { kind: 1, length: 2, flags: 3, items: [] };
    println!("{}", header.items.as_ptr() as usize - &raw const header as usize == size_of::<Header>());
}
