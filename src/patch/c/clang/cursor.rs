//! A node of the syntax tree: a declaration, a statement, an expression or a reference to a name.
//!
//! SAFETY, for the whole file: a cursor borrows its unit, and libclang answers a question that does
//! not apply to a cursor with a null cursor, an invalid type or zero.

use std::marker::PhantomData;
use std::ptr::null_mut;

use super::{File, Type, Unit, owned, sys};

#[derive(Clone, Copy)]
pub struct Cursor<'u>(sys::CXCursor, PhantomData<&'u Unit>);

/// A byte of a file. Code that a macro made lies where the macro is used.
#[derive(Clone, Copy)]
pub struct Position<'u> {
    pub file: File<'u>,
    pub offset: u32,
}

impl Position<'_> {
    pub(super) fn of(location: sys::CXSourceLocation) -> Option<Self> {
        let (mut file, mut offset) = (null_mut(), 0);
        unsafe {
            sys::clang_getFileLocation(location, &mut file, null_mut(), null_mut(), &mut offset)
        };
        (!file.is_null()).then_some(Self { file: File(file, PhantomData), offset })
    }
}

/// Defines methods that ask libclang a question whose answer is yes or no.
macro_rules! questions {
    ($($method:ident => $function:ident,)*) => {$(
        pub fn $method(self) -> bool {
            unsafe { sys::$function(self.0) != 0 }
        }
    )*};
}

/// Defines methods that lead to another cursor, if there is one.
macro_rules! links {
    ($($(#[$comment:meta])* $method:ident => $function:ident,)*) => {$(
        $(#[$comment])*
        pub fn $method(self) -> Option<Self> {
            Self::valid(unsafe { sys::$function(self.0) })
        }
    )*};
}

impl<'u> Cursor<'u> {
    pub(super) fn new(raw: sys::CXCursor) -> Self {
        Self(raw, PhantomData)
    }

    pub(super) fn valid(raw: sys::CXCursor) -> Option<Self> {
        let is_invalid =
            (sys::CXCursor_InvalidFile..=sys::CXCursor_InvalidCode).contains(&raw.kind);
        (!is_invalid).then(|| Self::new(raw))
    }

    questions! {
        is_definition => clang_isCursorDefinition,
        is_anonymous_record => clang_Cursor_isAnonymousRecordDecl,
        is_inline => clang_Cursor_isFunctionInlined,
        is_variadic => clang_Cursor_isVariadic,
        is_virtual => clang_CXXMethod_isVirtual,
        is_pure_virtual => clang_CXXMethod_isPureVirtual,
        is_static_method => clang_CXXMethod_isStatic,
        is_defaulted => clang_CXXMethod_isDefaulted,
        is_deleted => clang_CXXMethod_isDeleted,
        has_attributes => clang_Cursor_hasAttrs,
    }

    links! {
        /// The declaration that an expression or a reference names.
        referenced => clang_getCursorReferenced,
        definition => clang_getCursorDefinition,
        /// The class, function or namespace that a declaration belongs to.
        owner => clang_getCursorSemanticParent,
        /// The template that a declaration was instantiated from.
        template => clang_getSpecializedCursorTemplate,
        initialiser => clang_Cursor_getVarDeclInitializer,
    }

    pub fn kind(self) -> sys::CXCursorKind {
        self.0.kind
    }

    pub fn is(self, kind: sys::CXCursorKind) -> bool {
        self.0.kind == kind
    }

    /// The declaration that it names, if it is an expression or a reference of this kind.
    pub fn named_by(self, kind: sys::CXCursorKind) -> Option<Self> {
        self.is(kind).then(|| self.referenced())?
    }

    /// The operand of `&operand`.
    pub fn addressed(self) -> Option<Self> {
        (self.unary_operator() == sys::CXUnaryOperator_AddrOf).then(|| self.operands().pop())?
    }

    /// The record that a declaration is a member of.
    pub fn class(self) -> Option<Self> {
        self.owner().filter(|owner| owner.is_record())
    }

    /// All that a declaration lies in, innermost first.
    pub fn owners(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.owner(), |inner| inner.owner())
    }

    /// Whether it declares something of this kind, or a template of one.
    pub fn declares(self, kind: sys::CXCursorKind) -> bool {
        self.is(kind) || unsafe { sys::clang_getTemplateCursorKind(self.0) } == kind
    }

    pub fn children_of(self, kind: sys::CXCursorKind) -> Vec<Self> {
        self.children().into_iter().filter(|child| child.is(kind)).collect()
    }

    pub fn is_statement(self) -> bool {
        !self.is_expression() && unsafe { sys::clang_isStatement(self.0.kind) != 0 }
    }

    pub fn is_expression(self) -> bool {
        // libclang numbers `__builtin_bit_cast` among the statements.
        self.is(sys::CXCursor_BuiltinBitCastExpr)
            || unsafe { sys::clang_isExpression(self.0.kind) != 0 }
    }

    pub fn is_declaration(self) -> bool {
        unsafe { sys::clang_isDeclaration(self.0.kind) != 0 }
    }

    pub fn is_function(self) -> bool {
        let special = sys::CXCursor_Constructor..=sys::CXCursor_ConversionFunction;
        let others =
            [sys::CXCursor_FunctionDecl, sys::CXCursor_CXXMethod, sys::CXCursor_FunctionTemplate];
        special.contains(&self.kind()) || others.contains(&self.kind())
    }

    /// Whether it declares a struct, a union, a class, or a template of one.
    pub fn is_record(self) -> bool {
        let kinds = [sys::CXCursor_StructDecl, sys::CXCursor_UnionDecl, sys::CXCursor_ClassDecl];
        kinds.contains(&self.kind()) || self.is_class_template()
    }

    pub fn is_class_template(self) -> bool {
        self.is(sys::CXCursor_ClassTemplate)
            || self.is(sys::CXCursor_ClassTemplatePartialSpecialization)
    }

    /// Tells declarations, or expressions, apart for as long as their unit lives.
    pub fn identity(self) -> usize {
        self.0.data[usize::from(self.is_expression())].addr()
    }

    /// The first declaration of the same thing.
    pub fn canonical(self) -> Self {
        Self::new(unsafe { sys::clang_getCanonicalCursor(self.0) })
    }

    pub fn children(self) -> Vec<Self> {
        extern "C" fn add(
            child: sys::CXCursor,
            _: sys::CXCursor,
            children: sys::CXClientData,
        ) -> sys::CXChildVisitResult {
            unsafe { &mut *children.cast::<Vec<Cursor>>() }.push(Cursor::new(child));
            sys::CXChildVisit_Continue
        }
        let mut children = Vec::new();
        unsafe { sys::clang_visitChildren(self.0, add, (&raw mut children).cast()) };
        children
    }

    /// The children that are expressions.
    pub fn operands(self) -> Vec<Self> {
        self.children().into_iter().filter(|child| child.is_expression()).collect()
    }

    /// A call's arguments, or a function's parameters.
    pub fn arguments(self) -> Vec<Self> {
        let count = unsafe { sys::clang_Cursor_getNumArguments(self.0) }.max(0).unsigned_abs();
        let argument = |index| Self::new(unsafe { sys::clang_Cursor_getArgument(self.0, index) });
        (0..count).map(argument).collect()
    }

    /// The methods of direct bases that this method overrides.
    pub fn overridden(self) -> Vec<Self> {
        let (mut start, mut count) = (null_mut(), 0);
        unsafe {
            sys::clang_getOverriddenCursors(self.0, &mut start, &mut count);
            let methods = (0..count as usize).map(|index| Self::new(*start.add(index))).collect();
            if !start.is_null() {
                sys::clang_disposeOverriddenCursors(start);
            }
            methods
        }
    }

    pub fn name(self) -> String {
        owned(unsafe { sys::clang_getCursorSpelling(self.0) })
    }

    /// The name with a function's parameters and template arguments.
    pub fn display_name(self) -> String {
        owned(unsafe { sys::clang_getCursorDisplayName(self.0) })
    }

    /// A name that is the same for one declared thing in every unit.
    pub fn global_name(self) -> String {
        owned(unsafe { sys::clang_getCursorUSR(self.0) })
    }

    /// A declaration as clang prints it, with its attributes and without its body or its value.
    pub fn printed(self) -> String {
        unsafe {
            let policy = sys::clang_getCursorPrintingPolicy(self.0);
            for property in
                [sys::CXPrintingPolicy_TerseOutput, sys::CXPrintingPolicy_SuppressInitializers]
            {
                sys::clang_PrintingPolicy_setProperty(policy, property, 1);
            }
            let text = owned(sys::clang_getCursorPrettyPrinted(self.0, policy));
            sys::clang_PrintingPolicy_dispose(policy);
            text
        }
    }

    /// Its type, without typedefs.
    pub fn ty(self) -> Type<'u> {
        self.written_type().canonical()
    }

    pub fn written_type(self) -> Type<'u> {
        Type::new(unsafe { sys::clang_getCursorType(self.0) })
    }

    /// Whether other units can name it.
    pub fn is_external(self) -> bool {
        unsafe { sys::clang_getCursorLinkage(self.0) == sys::CXLinkage_External }
    }

    /// Whether a variable has static or thread storage.
    pub fn is_static_variable(self) -> bool {
        unsafe { sys::clang_Cursor_hasVarDeclGlobalStorage(self.0) == 1 }
    }

    pub fn is_declared_extern(self) -> bool {
        unsafe { sys::clang_Cursor_hasVarDeclExternalStorage(self.0) == 1 }
    }

    pub fn access(self) -> sys::CX_CXXAccessSpecifier {
        unsafe { sys::clang_getCXXAccessSpecifier(self.0) }
    }

    pub fn bit_offset(self) -> u64 {
        unsafe { sys::clang_Cursor_getOffsetOfField(self.0) }.try_into().unwrap_or(0)
    }

    /// The width is zero where it depends on a template's argument.
    pub fn bit_width(self) -> Option<u32> {
        let width = || unsafe { sys::clang_getFieldDeclBitWidth(self.0) }.try_into().unwrap_or(0);
        (unsafe { sys::clang_Cursor_isBitField(self.0) } != 0).then(width)
    }

    pub fn binary_operator(self) -> sys::CXBinaryOperatorKind {
        unsafe { sys::clang_getCursorBinaryOperatorKind(self.0) }
    }

    pub fn unary_operator(self) -> sys::CXUnaryOperatorKind {
        unsafe { sys::clang_getCursorUnaryOperatorKind(self.0) }
    }

    pub fn enumerator_value(self) -> i64 {
        unsafe { sys::clang_getEnumConstantDeclValue(self.0) }
    }

    /// The value of a constant integer expression.
    pub fn constant(self) -> Option<i64> {
        unsafe {
            let result = sys::clang_Cursor_Evaluate(self.0);
            if result.is_null() {
                return None;
            }
            let is_integer = sys::clang_EvalResult_getKind(result) == sys::CXEval_Int;
            let value = is_integer.then(|| sys::clang_EvalResult_getAsLongLong(result));
            sys::clang_EvalResult_dispose(result);
            value
        }
    }

    /// Where a declaration's name is, or the token that stands for an expression.
    pub fn position(self) -> Option<Position<'u>> {
        Position::of(unsafe { sys::clang_getCursorLocation(self.0) })
    }

    pub fn start(self) -> Option<Position<'u>> {
        Position::of(unsafe { sys::clang_getRangeStart(sys::clang_getCursorExtent(self.0)) })
    }

    /// Just past its last token.
    pub fn end(self) -> Option<Position<'u>> {
        Position::of(unsafe { sys::clang_getRangeEnd(sys::clang_getCursorExtent(self.0)) })
    }
}
