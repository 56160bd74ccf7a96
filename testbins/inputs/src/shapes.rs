// It does without `core`, so that no library for Windows is needed.
#![feature(no_core, lang_items)]
#![no_core]
#[lang = "pointee_sized"]
trait PointeeSized {}
#[lang = "meta_sized"]
trait MetaSized: PointeeSized {}
#[lang = "sized"]
trait Sized: MetaSized {}
#[lang = "copy"]
trait Copy {}

pub enum Shape { Dot, Circle(u32), Line(u8, u64) }
pub enum Niche<'a> { Nothing, Something(&'a u8) }
pub enum Single { Only(u8, u32) }
pub enum Either<A> { Left(A), Right(Shape) }
pub struct Mixed { pub a: u8, pub b: u32, pub c: u16 }
pub struct Holder { pub shape: Shape, pub mixed: Mixed }

#[no_mangle]
pub fn touch(_: &Niche, _: &Single, _: &Either<Mixed>, _: &Holder) {}
