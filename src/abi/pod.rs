//! Whether a class is POD for the purpose of layout, which decides if its tail can be reused.

use super::layout::{Layout, Layouts, PodTraits};
use super::target::{PodRule, Target};
use crate::model::{Declaration, Dialect, Specials};

impl PodTraits {
    pub fn new(declaration: &Declaration, is_dynamic: bool, known: &impl Layouts) -> Self {
        let specials = declaration.specials;
        let traits = |id| known.layout(id).map(|layout: &Layout| layout.pod_traits);
        let mut parts = declaration.dependencies().filter_map(traits);
        let bases = declaration.bases.iter().filter_map(|base| traits(base.class.record()?));
        let first = declaration.fields.iter().find(|field| field.origin.is_some());
        let classes_with_data =
            bases.filter(|base| base.has_data).count() + usize::from(first.is_some());
        let repeats_a_base = first.is_some_and(|field| {
            declaration.bases.iter().any(|base| base.class == field.ty.element)
        });

        let lacks_default_ctor = specials.any(Specials::USER_CTOR | Specials::DEFAULTED_CTOR)
            && !specials.any(Specials::DEFAULTED_DEFAULT_CTOR);
        let does_work = Specials::USER_DEFAULT_CTOR
            | Specials::USER_COPY_CTOR
            | Specials::USER_DTOR
            | Specials::USER_COPY_ASSIGN
            | Specials::USER_MOVE_ASSIGN
            | Specials::MEMBER_INITIALISER;
        Self {
            is_trivial: !(is_dynamic || lacks_default_ctor || specials.any(does_work))
                && parts.clone().all(|part| part.is_trivial),
            is_standard_layout: !is_dynamic
                && !repeats_a_base
                && !specials.any(Specials::MIXED_ACCESS | Specials::REFERENCE_MEMBER)
                && classes_with_data <= 1
                && parts.all(|part| part.is_standard_layout),
            has_data: classes_with_data > 0,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NonPodReason {
    VirtualFunctions,
    Bases,
    NonPublicData,
    Constructor,
    Destructor,
    Assignment,
    DefaultedFunction,
    MemberInitialiser,
    ReferenceMember,
    NonPodMember,
    OverlappingMember,
    NotTrivial,
    NotStandardLayout,
}

impl NonPodReason {
    /// Completes "it is not POD: it …".
    pub fn describe(self) -> &'static str {
        match self {
            Self::VirtualFunctions => "has a vptr",
            Self::Bases => "has a base class",
            Self::NonPublicData => "has private or protected members",
            Self::Constructor => "has a constructor",
            Self::Destructor => "has a destructor",
            Self::Assignment => "has an assignment operator",
            Self::DefaultedFunction => "declares a defaulted or deleted special function",
            Self::MemberInitialiser => "has a member initialiser",
            Self::ReferenceMember => "has a reference member",
            Self::NonPodMember => "has a member that is not POD",
            Self::OverlappingMember => "has a [[no_unique_address]] member",
            Self::NotTrivial => "is not trivial",
            Self::NotStandardLayout => "is not standard-layout",
        }
    }
}

/// Why the class with this declaration and layout is not POD; none if it is.
pub fn non_pod_reason(
    declaration: &Declaration,
    layout: &Layout,
    target: &Target,
    known: &impl Layouts,
) -> Option<NonPodReason> {
    if target.pod_rule != PodRule::Cpp11 || layout.is_dynamic || !declaration.dialect.is_cpp() {
        return cpp03_reason(declaration, layout, target, known);
    }
    match layout.pod_traits {
        PodTraits { is_trivial: false, .. } => Some(NonPodReason::NotTrivial),
        PodTraits { is_standard_layout: false, .. } => Some(NonPodReason::NotStandardLayout),
        _ => None,
    }
}

pub(super) fn cpp03_reason(
    declaration: &Declaration,
    layout: &Layout,
    target: &Target,
    known: &impl Layouts,
) -> Option<NonPodReason> {
    let dialect = &declaration.dialect;
    let has = |specials| declaration.specials.any(specials);
    if !dialect.is_cpp() {
        return None;
    }
    if layout.is_dynamic {
        return Some(NonPodReason::VirtualFunctions);
    }
    let is_gcc = dialect.is_gcc();
    let is_old_clang =
        !is_gcc && (dialect.abi_version() <= 15 || target.pod_rule == PodRule::OldClang);
    let ignores_initialisers = is_gcc && dialect.abi_version() <= 11 && dialect.standard >= 2014;
    let mut classes = declaration.fields.iter().filter_map(|field| field.ty.element.record());
    let holds_non_pod = classes.any(|id| known.layout(id).is_some_and(|class| !class.is_cpp03_pod));
    let may_overlap = declaration.fields.iter().any(|field| field.no_unique_address);
    let reasons = [
        (!declaration.bases.is_empty(), NonPodReason::Bases),
        (has(Specials::NON_PUBLIC_DATA), NonPodReason::NonPublicData),
        (has(Specials::USER_CTOR), NonPodReason::Constructor),
        (has(Specials::USER_DTOR), NonPodReason::Destructor),
        (has(Specials::USER_COPY_ASSIGN), NonPodReason::Assignment),
        (has(Specials::USER_MOVE_ASSIGN) && is_old_clang, NonPodReason::Assignment),
        (has(defaulted_that_count(dialect, is_old_clang)), NonPodReason::DefaultedFunction),
        (has(Specials::REFERENCE_MEMBER), NonPodReason::ReferenceMember),
        (
            has(Specials::MEMBER_INITIALISER) && !ignores_initialisers,
            NonPodReason::MemberInitialiser,
        ),
        (holds_non_pod, NonPodReason::NonPodMember),
        (may_overlap && is_gcc, NonPodReason::OverlappingMember),
    ];
    reasons.into_iter().find_map(|(applies, reason)| applies.then_some(reason))
}

/// The functions that make a class non-POD even when they are `= default` or `= delete`.
fn defaulted_that_count(dialect: &Dialect, is_old_clang: bool) -> Specials {
    if is_old_clang {
        Specials::DEFAULTED_CTOR | Specials::DEFAULTED_DTOR | Specials::DEFAULTED_ASSIGN
    } else if !dialect.is_gcc() || dialect.version < 7 {
        Specials::NONE
    } else if dialect.standard >= 2020 && dialect.abi_version() < 16 {
        Specials::DEFAULTED_CTOR | Specials::EXPLICIT_CTOR
    } else {
        Specials::EXPLICIT_CTOR
    }
}
