//! The sizes past which input is refused, which bound the time, memory and stack of a reading.

/// Bytes of source, with each file counted as often as it is included.
pub(crate) const SOURCE_BYTES: usize = 16 << 20;

/// Bytes in one token.
pub(crate) const TOKEN_BYTES: usize = u16::MAX as usize;

/// Tokens in one file, and in the whole program after preprocessing.
pub(crate) const TOKENS: usize = 4_000_000;

/// Functions, variables and declarations that are not understood, at file scope.
pub(crate) const DECLARATIONS: usize = 100_000;

/// Includes within includes.
pub(crate) const INCLUDE_DEPTH: usize = 200;

/// Tokens that the expansion of macros may handle in all. A long token counts once per 16 bytes.
pub(crate) const EXPANDED_TOKENS: usize = 16_000_000;

/// The same for one use of a macro, so that one that explodes is refused early.
pub(crate) const TOKENS_PER_USE: usize = 2_000_000;

/// Levels of macro arguments, of expressions, of declarators and of types. C promises 63.
pub(crate) const NESTING: usize = 64;

/// Levels of statements, brackets and operators together within a function's body.
pub(crate) const BODY_NESTING: usize = 200;

/// Parameters of one macro or kernel.
pub(crate) const PARAMETERS: usize = 1024;

/// Forms of one overloaded function.
pub(crate) const OVERLOADS: usize = 256;

/// Bytes in one type.
pub(crate) const TYPE_BYTES: usize = i32::MAX as usize;

/// Faults shown for one program.
pub(crate) const ERRORS: usize = 50;
