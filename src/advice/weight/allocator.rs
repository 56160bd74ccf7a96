//! What an object costs when it is allocated alone. docs/advice.md gives the source of each table.

use crate::abi::Target;
use crate::model::{Program, RecordId, TypeExpr, TypeId};
use crate::schema::AllocatorKind;

const PAGE: u64 = 4096;
const KIB: u64 = 1024;

/// glibc maps a chunk of this size by itself, until the program has freed such a one.
const GLIBC_MAPPED: u64 = 128 * KIB;

/// The classes of gperftools above 512 bytes. Past the last, it takes whole pages of 8 KiB.
#[rustfmt::skip]
const TCMALLOC: [u64; 36] = [
    576, 640, 704, 768, 896, 1024, 1152, 1280, 1408, 1536, 1792, 2048, 2304, 2560, 2816, 3072, 3328,
    4096, 4608, 5120, 6144, 6656, 8192, 9216, 10240, 12288, 13312, 16384, 20480, 24576, 26624,
    32768, 40960, 49152, 57344, 65536,
];

/// Past the last, Go takes whole pages of 8 KiB.
#[rustfmt::skip]
pub const GO_CLASSES: [u64; 67] = [
    8, 16, 24, 32, 48, 64, 80, 96, 112, 128, 144, 160, 176, 192, 208, 224, 240, 256, 288, 320, 352,
    384, 416, 448, 480, 512, 576, 640, 704, 768, 896, 1024, 1152, 1280, 1408, 1536, 1792, 2048,
    2304, 2688, 3072, 3200, 3456, 4096, 4864, 5376, 6144, 6528, 6784, 6912, 8192, 9472, 9728,
    10240, 10880, 12288, 13568, 14336, 16384, 18432, 19072, 20480, 21760, 24576, 27264, 28672,
    32768,
];

/// musl's classes, in units of 16 bytes. Past the last, it maps whole pages.
#[rustfmt::skip]
pub const MUSL_CLASSES: [u64; 48] = [
    1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 15, 18, 20, 25, 31, 36, 42, 50, 63, 72, 84, 102, 127, 146,
    170, 204, 255, 292, 340, 409, 511, 584, 682, 818, 1023, 1169, 1364, 1637, 2047, 2340, 2730,
    3276, 4095, 4680, 5460, 6552, 8191,
];

/// Past the last, the kernel's classes are powers of two.
const KMALLOC: [u64; 8] = [8, 16, 32, 64, 96, 128, 192, 256];

/// The size classes of one allocator on one target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Allocator {
    pub kind: AllocatorKind,
    /// Bytes in a pointer.
    word: u64,
    /// What glibc aligns a chunk to.
    chunk_align: u64,
    /// The step between jemalloc's smallest classes.
    quantum: u64,
    /// Go puts a header before an object of more than 512 bytes.
    has_header: bool,
}

impl Allocator {
    pub fn new(kind: AllocatorKind, target: &Target) -> Self {
        let word = u64::from(target.pointer);
        // A 32-bit target with a wide `long double`, such as x86, has chunks aligned to 16 too.
        let chunk_align = if target.long_double > 8 { 16 } else { 2 * word };
        Self { kind, word, chunk_align, quantum: 16, has_header: false }
    }

    /// jemalloc can be built with smaller steps, as Redis builds it.
    pub fn with_quantum(self, quantum: u64) -> Self {
        Self { quantum, ..self }
    }

    /// The classes for one type's objects. Since Go 1.22, those that hold a pointer have a header.
    pub fn for_record(self, program: &Program, id: RecordId) -> Self {
        let is_new_go =
            self.kind == AllocatorKind::Go && program[id].declaration.dialect.version >= 22;
        Self { has_header: is_new_go && holds_pointer(program, id), ..self }
    }

    /// The bytes that one object of `size` takes, the allocator's header included.
    pub fn cost(&self, size: u64) -> u64 {
        let request = size.max(1);
        match self.kind {
            AllocatorKind::None => size,
            AllocatorKind::Glibc => self.glibc(request),
            AllocatorKind::Jemalloc => four_per_doubling(request, self.quantum),
            AllocatorKind::Musl => from_table(&MUSL_CLASSES, (request + 4).div_ceil(16))
                .map_or((request + 20).next_multiple_of(PAGE), |units| 16 * units),
            AllocatorKind::Mimalloc => self.mimalloc(request),
            AllocatorKind::Tcmalloc => tcmalloc(request),
            AllocatorKind::Windows => self.windows(request),
            AllocatorKind::Go if size == 0 => 0,
            AllocatorKind::Go => {
                let header =
                    if self.has_header && size > 8 * self.word * self.word { 8 } else { 0 };
                from_table(&GO_CLASSES, size + header).unwrap_or(size.next_multiple_of(2 * PAGE))
            }
            AllocatorKind::Kmalloc => {
                from_table(&KMALLOC, request).unwrap_or(request.next_power_of_two())
            }
        }
    }

    /// The largest size that costs less than `size` does.
    pub fn next_class_at(&self, size: u64) -> Option<u64> {
        let cost = self.cost(size);
        let (mut cheaper, mut as_dear) = (0, size);
        while as_dear - cheaper > 1 {
            let middle = cheaper.midpoint(as_dear);
            if self.cost(middle) < cost { cheaper = middle } else { as_dear = middle }
        }
        (cheaper > 0).then_some(cheaper)
    }

    /// The largest size up to `at_most` that costs no more than `size` does.
    pub fn largest_like(&self, size: u64, at_most: u64) -> u64 {
        let mut classes =
            std::iter::successors(Some(at_most), |&larger| self.next_class_at(larger));
        if self.kind == AllocatorKind::None {
            return size;
        }
        classes.find(|&class| self.cost(class) <= self.cost(size)).unwrap_or(size)
    }

    fn glibc(&self, request: u64) -> u64 {
        let chunk = (request + self.word).max(4 * self.word).next_multiple_of(self.chunk_align);
        if chunk < GLIBC_MAPPED { chunk } else { (chunk + self.word).next_multiple_of(PAGE) }
    }

    fn mimalloc(&self, request: u64) -> u64 {
        if request <= self.word {
            self.word
        } else if request <= 128 * KIB {
            four_per_doubling(request, 16)
        } else if request <= 512 * KIB {
            request.next_multiple_of(64 * KIB)
        } else {
            request.next_multiple_of(512 * KIB)
        }
    }

    /// The NT heap puts 8 bytes before each block. Up to 16 KiB, its low-fragmentation front end
    /// has 32 buckets of one granule each, and then 16 for each doubling.
    fn windows(&self, request: u64) -> u64 {
        let (granule, block) = (2 * self.word, request + 8);
        let step = if request <= 16 * KIB { block.next_power_of_two() / 32 } else { 0 };
        block.max(2 * granule).next_multiple_of(step.max(granule))
    }
}

fn from_table(classes: &[u64], request: u64) -> Option<u64> {
    classes.get(classes.partition_point(|&class| class < request)).copied()
}

fn holds_pointer(program: &Program, id: RecordId) -> bool {
    fn is_or_holds_one(program: &Program, ty: &TypeExpr, outer: RecordId) -> bool {
        match ty {
            TypeExpr::Pointer(..) | TypeExpr::Function { .. } => true,
            TypeExpr::Typedef(typedef) => is_or_holds_one(program, &typedef.1, outer),
            TypeExpr::Array { element, .. } => is_or_holds_one(program, element, outer),
            // A record comes after all that it holds by value, so this ends.
            TypeExpr::Named(name) => {
                matches!(name.id(), Some(TypeId::Record(id)) if id < outer && holds_pointer(program, id))
            }
            _ => false,
        }
    }
    program[id].members.iter().any(|member| is_or_holds_one(program, &member.ty, id))
}

fn four_per_doubling(request: u64, quantum: u64) -> u64 {
    if request <= 8 {
        8
    } else {
        request.next_multiple_of((request.next_power_of_two() / 8).max(quantum))
    }
}

fn tcmalloc(request: u64) -> u64 {
    match request {
        ..=8 => 8,
        9..=256 => request.next_multiple_of(16),
        257..=512 => request.next_multiple_of(32),
        _ => from_table(&TCMALLOC, request).unwrap_or(request.next_multiple_of(2 * PAGE)),
    }
}

#[cfg(test)]
mod tests {
    use clap::ValueEnum;

    use super::*;

    fn on(triple: &str, kind: AllocatorKind) -> Allocator {
        Allocator::new(kind, Target::from_triple(triple).unwrap())
    }

    #[test]
    fn every_request_costs_what_the_real_allocator_gave() {
        let recorded = include_str!("../../../testbins/advice/prebuilt/size-classes.txt");
        assert_eq!(recorded.lines().count(), 5);
        for (name, classes) in recorded.lines().filter_map(|line| line.split_once(' ')) {
            let kind = AllocatorKind::from_str(name, false).unwrap();
            let allocator = on("x86_64-linux-gnu", kind);
            let header = if kind == AllocatorKind::Glibc { 8 } else { 0 };
            let mut smaller = 0;
            for usable in classes.split(' ').map(|class| class.parse::<u64>().unwrap()) {
                for request in smaller + 1..=usable {
                    assert_eq!(allocator.cost(request), usable + header, "{name}: {request}");
                }
                assert_eq!(allocator.next_class_at(usable).unwrap_or(0), smaller, "{name}");
                smaller = usable;
            }
            assert!(smaller >= 64 * KIB);
        }
    }

    #[test]
    fn the_other_allocators_follow_their_documents() {
        let costs =
            |allocator: Allocator| [1, 24, 65, 97, 200, 1100].map(|size| allocator.cost(size));
        let on_64_bits = |kind| costs(on("x86_64-linux-gnu", kind));
        assert_eq!(on_64_bits(AllocatorKind::Kmalloc), [8, 32, 96, 128, 256, 2048]);
        assert_eq!(on_64_bits(AllocatorKind::Windows), [32, 32, 80, 112, 208, 1152]);
        assert_eq!(on_64_bits(AllocatorKind::None), [1, 24, 65, 97, 200, 1100]);
        assert_eq!(costs(on("i686-linux-gnu", AllocatorKind::Glibc)), [16, 32, 80, 112, 208, 1104]);
    }
}
