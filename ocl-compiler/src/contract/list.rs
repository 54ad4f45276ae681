//! Strings and lists that borrow where they were unpacked, and own where the compiler made them.

use std::borrow::Cow;

/// A string in a contract.
pub type Text = Cow<'static, str>;

/// A list in a contract.
pub type List<T> = Cow<'static, [T]>;
