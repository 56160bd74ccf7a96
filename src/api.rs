//! The library's public surface. Whatever is here is supported for good, so it stays small.

use std::path::Path;

use crate::abi::{self, Target};
use crate::load::{self, Loader};
use crate::model::{self, Compiler, Declaration, Dialect, Extent, Field, Language, ScalarKind};
use crate::query::{Query, Scan, audit};
use crate::schema::{Origin, TypeEntry};

/// What went wrong, and what to do about it.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

fn error(cause: impl ToString) -> Error {
    Error(cause.to_string())
}

/// The analysed types of one file.
#[derive(Debug)]
pub struct Binary {
    types: Vec<Type>,
    damage: Vec<String>,
}

/// Reads and analyses a file or a build folder, as `padscan FILE --all` does.
pub fn open(path: impl AsRef<Path>) -> Result<Binary, Error> {
    let paths = [path.as_ref().to_owned()];
    load::thread_pool(0).map_err(error)?.install(|| {
        let scan = Scan::new(Loader::default().load(&paths).map_err(error)?);
        let findings = audit(&scan, &Query::everything(), None).map_err(error)?;
        Ok(Binary {
            types: findings.entries().map(Type).collect(),
            damage: findings.head.damage().cloned().collect(),
        })
    })
}

impl Binary {
    /// Every struct, union and class, largest saving first.
    pub fn types(&self) -> impl Iterator<Item = &Type> {
        self.types.iter()
    }

    /// One sentence for each piece that could not be read. With any, types may be missing.
    pub fn damage(&self) -> &[String] {
        &self.damage
    }
}

/// One analysed type. It serialises to an entry of the JSON report, which has every detail.
#[derive(Debug, serde::Serialize)]
pub struct Type(TypeEntry);

impl Type {
    /// Qualified, with its template arguments.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Its `sizeof`.
    pub fn size(&self) -> u64 {
        self.0.size
    }

    /// Bits that hold nothing, those inside its bases and members included.
    pub fn padding_bits(&self) -> u64 {
        self.0.bits.padding()
    }

    /// Whether it seems to come from the system, the standard library or the compiler.
    pub fn is_system(&self) -> bool {
        self.0.origin != Origin::User
    }

    /// `match`, `assumed`, `incomplete`, `mismatch` or `unpredicted`.
    pub fn verdict(&self) -> &str {
        self.0.verdict.status.name()
    }

    /// A smaller size that reordering its members and bases reaches.
    pub fn advised_size(&self) -> Option<u64> {
        Some(self.0.advice.as_ref()?.size)
    }
}

/// A C type, whose size and alignment follow the target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is the C type of that name")]
pub enum Scalar {
    Char,
    Short,
    Int,
    Long,
    LongLong,
    Float,
    Double,
    LongDouble,
    Pointer,
}

/// Where the rules put a struct's members, in bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Layout {
    /// The struct's `sizeof`.
    pub size: u64,
    /// The struct's alignment as a member.
    pub align: u64,
    /// One for each member.
    pub offsets: Vec<u64>,
}

/// Lays out a C struct for a target triple. Each member is a type and a number of elements.
///
/// ```
/// use padscan::Scalar::{Char, Double};
///
/// let members = [(Char, 1), (Double, 2)];
/// assert_eq!(padscan::lay_out("x86_64-linux-gnu", &members).unwrap().offsets, [0, 8]);
/// assert_eq!(padscan::lay_out("i686-linux-gnu", &members).unwrap().offsets, [0, 4]);
/// ```
pub fn lay_out(triple: &str, members: &[(Scalar, u64)]) -> Result<Layout, Error> {
    let target = Target::from_triple(triple)
        .ok_or_else(|| error(format!("there are no rules for the target `{triple}`")))?;
    let field = |(position, &(scalar, count))| {
        let (kind, size) = match scalar {
            Scalar::Char => (ScalarKind::Fixed, 1),
            Scalar::Short => (ScalarKind::Fixed, 2),
            Scalar::LongLong => (ScalarKind::Fixed, 8),
            Scalar::Int => (ScalarKind::Int, target.int),
            Scalar::Long => (ScalarKind::Long, target.long),
            Scalar::Float => (ScalarKind::Float, 4),
            Scalar::Double => (ScalarKind::Double, target.double),
            Scalar::LongDouble => (ScalarKind::LongDouble, target.long_double),
            Scalar::Pointer => (ScalarKind::Pointer, target.pointer),
        };
        Field::new(
            position,
            model::Type { extent: Extent::Array(count), ..model::Type::scalar(kind, size) },
        )
    };
    let mut declaration = Declaration::new(
        Dialect::new(Language::C, target.usual_compiler.unwrap_or(Compiler::Gcc)),
        false,
    );
    declaration.fields = members.iter().enumerate().map(field).collect();
    let layout = abi::lay_out(&declaration, target, &Vec::new()).map_err(error)?;
    let offsets = layout.fields.iter().map(abi::Placement::offset).collect();
    Ok(Layout { size: layout.size, align: layout.align.into(), offsets })
}
