//! What a typed kernel takes for a parameter that is passed by value.

/// A `T`, or the lanes of a vector `T`. Generated code takes values through it, so that a type error can name the parameter.
pub trait ValueOf<T> {
    /// The value.
    fn get(self) -> T;
}

impl<T> ValueOf<T> for T {
    #[inline]
    fn get(self) -> T {
        self
    }
}
