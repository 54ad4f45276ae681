//! Puts a program's source together from the files in `kernels/`.

use std::fmt::Display;

use ocl_core_ext::{Element, Source};

use crate::number::{Encoding, Number};
use crate::tiling::Tiling;

macro_rules! files {
    ($($name:ident = $path:literal;)*) => {$(
        const $name: File = File(concat!("kernels/", $path), include_str!(concat!("../kernels/", $path)));
    )*};
}

/// A path and its text.
#[derive(Clone, Copy)]
struct File(&'static str, &'static str);

files! {
    TILE = "tile.cl";
    ORDER = "order.cl";
    TERMS = "terms.cl";
    REDUCE = "reduce.cl";
    WORDS = "words.cl";
    PREFIX = "group/prefix.cl";
    GROUP_REDUCE = "group/reduce.cl";
    GROUP_SCAN = "group/scan.cl";
    GROUP_SELECT = "group/select.cl";
    GROUP_SORT = "group/sort.cl";
    VECTOR = "serial/vector.cl";
    SERIAL_REDUCE = "serial/reduce.cl";
    SERIAL_SCAN = "serial/scan.cl";
    SERIAL_SELECT = "serial/select.cl";
    SERIAL_SORT = "serial/sort.cl";
}

/// What a reduction combines; see `kernels/terms.cl`.
#[derive(Clone, Copy, PartialEq)]
pub enum Terms {
    Sum,
    Least,
    Expression,
}

impl Terms {
    /// The name of its kernel, which errors and profiles show.
    pub fn kernel(self) -> &'static str {
        match self {
            Self::Sum => "sum",
            Self::Least => "least_key",
            Self::Expression => "reduce",
        }
    }

    fn flag(self) -> &'static str {
        match self {
            Self::Sum => "SUM",
            Self::Least => "LEAST",
            Self::Expression => "EXPRESSION",
        }
    }
}

/// How an element is moved without being looked at; see `kernels/words.cl`.
#[derive(Clone, Copy, PartialEq)]
pub struct Words {
    pub size: usize,
    pub count: usize,
}

impl Words {
    /// Nothing to move.
    pub const NONE: Self = Self { size: 1, count: 0 };

    /// The widest words that the element's alignment allows.
    pub fn of<T: Element>() -> Self {
        let size = align_of::<T>().min(16);
        Self {
            size,
            count: size_of::<T>() / size,
        }
    }

    fn name(self) -> &'static str {
        ["uchar", "ushort", "uint", "ulong", "uint4"][self.size.ilog2() as usize]
    }
}

/// A source in the making. What it starts with comes before all macros, so a user's expression sees none.
pub struct Recipe {
    start: Source,
    tiling: Tiling,
    macros: String,
}

impl Recipe {
    pub fn new(start: Source, tiling: Tiling) -> Self {
        let macros = String::new();
        Self {
            start,
            tiling,
            macros,
        }
        .define("GROUP", tiling.group)
        .define("ITEMS", tiling.items)
    }

    pub fn reduce<T: Number>(self, terms: Terms) -> Source {
        let recipe = self.terms::<T>(terms);
        match terms {
            Terms::Least => recipe.finish(
                &[ORDER, TERMS, SERIAL_REDUCE, REDUCE],
                &[ORDER, TERMS, GROUP_REDUCE, REDUCE],
            ),
            _ => recipe.finish(
                &[TERMS, VECTOR, SERIAL_REDUCE, REDUCE],
                &[TERMS, GROUP_REDUCE, REDUCE],
            ),
        }
    }

    /// A reduction by `Terms::Sum`, and `dot_product` beside it.
    pub fn sum<T: Number>(self) -> Source {
        self.define("DOT", 1).reduce::<T>(Terms::Sum)
    }

    pub fn scan<T: Number>(self) -> Source {
        let recipe = self.terms::<T>(Terms::Sum).define("PREFIX", T::CL_NAME);
        recipe.finish(
            &[TERMS, VECTOR, SERIAL_REDUCE, REDUCE, SERIAL_SCAN],
            &[TERMS, PREFIX, GROUP_REDUCE, REDUCE, GROUP_SCAN],
        )
    }

    pub fn select(self, element: &str, words: Words) -> Source {
        let recipe = self.words(words).define("T", element);
        (recipe.define("PREFIX", "uint"))
            .finish(&[WORDS, SERIAL_SELECT], &[WORDS, PREFIX, GROUP_SELECT])
    }

    pub fn sort<K: Number>(self, values: Words, counted: usize, has_pairs: bool) -> Source {
        let fits = u8::from(values.size <= size_of::<K>());
        let recipe = (self.words(values).define("T", K::CL_NAME)).define("WORD_FITS_KEY", fits);
        let recipe = (recipe.define("COUNTED", counted))
            .define("PAIRS", u8::from(has_pairs))
            .define("PAIR", format_args!("{}2", K::CL_NAME));
        recipe.define("PREFIX", "uint").finish(
            &[ORDER, WORDS, SERIAL_SORT],
            &[ORDER, WORDS, PREFIX, GROUP_SORT],
        )
    }

    fn terms<T: Number>(self, terms: Terms) -> Self {
        let recipe = (self.define("T", T::CL_NAME))
            .define("REDUCE", terms.kernel())
            .define(terms.flag(), 1);
        match (T::ENCODING, terms) {
            (Encoding::Float(_), Terms::Sum) => recipe.define("ROUNDS", 1),
            _ => recipe,
        }
    }

    fn words(self, words: Words) -> Self {
        self.define("WORD", words.name())
            .define("WORDS", words.count)
    }

    fn define(mut self, name: &str, value: impl Display) -> Self {
        self.macros += &format!("#define {name} {value}\n");
        self
    }

    fn finish(self, serial: &[File], group: &[File]) -> Source {
        let mut source = self.start;
        source.append_source(&Source::named("<macros>", self.macros));
        let files = if self.tiling.is_serial() {
            serial
        } else {
            group
        };
        for &File(path, text) in [TILE].iter().chain(files) {
            source.append_source(&Source::named(path, text));
        }
        source
    }
}
