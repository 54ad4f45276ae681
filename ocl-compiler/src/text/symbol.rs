//! Spellings as small numbers, so that later stages compare and index without hashing.

use std::sync::OnceLock;

/// The spelling of a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Symbol(pub(crate) u32);

macro_rules! known_symbols {
    ($($name:ident $text:literal)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Known { $($name),* }

        impl Symbol {
            $(pub(crate) const $name: Self = Self(Known::$name as u32);)*
        }

        const KNOWN: &[&str] = &[$($text),*];
    };
}

known_symbols! {
    EMPTY "" OPEN_PAREN "(" CLOSE_PAREN ")" OPEN_BRACKET "[" CLOSE_BRACKET "]" OPEN_BRACE "{"
    CLOSE_BRACE "}" COMMA "," SEMICOLON ";" COLON ":" QUESTION "?" DOT "." ARROW "->" ELLIPSIS "..."
    HASH "#" PASTE "##" ASSIGN "=" PLUS "+" MINUS "-" STAR "*" SLASH "/" PERCENT "%" AMP "&" PIPE "|"
    CARET "^" TILDE "~" BANG "!" SHL "<<" SHR ">>" LT "<" LE "<=" GT ">" GE ">=" EQ "==" NE "!="
    AND "&&" OR "||" ZERO "0" ONE "1" UNDERSCORE "_"
    IF "if" IFDEF "ifdef" IFNDEF "ifndef" ELIF "elif" ELSE "else" ENDIF "endif" DEFINE "define"
    UNDEF "undef" INCLUDE "include" PRAGMA "pragma" LINE "line" ERROR "error" DEFINED "defined"
    VA_ARGS "__VA_ARGS__" VA_OPT "__VA_OPT__" HAS_INCLUDE "__has_include" LINE_MACRO "__LINE__"
    FILE_MACRO "__FILE__" COUNTER_MACRO "__COUNTER__" PRAGMA_OPERATOR "_Pragma"
    KERNEL "kernel" KERNEL_RESERVED "__kernel" LOCAL "local" LOCAL_RESERVED "__local"
    UNION "union" ENUM "enum" VOID "void" SIZEOF "sizeof" TRUE "true" FALSE "false"
    INCREMENT "++" DECREMENT "--" ADD_ASSIGN "+=" SUB_ASSIGN "-=" MUL_ASSIGN "*=" DIV_ASSIGN "/="
    REM_ASSIGN "%=" SHL_ASSIGN "<<=" SHR_ASSIGN ">>=" AND_ASSIGN "&=" OR_ASSIGN "|=" XOR_ASSIGN "^="
    FOR "for" WHILE "while" DO "do" SWITCH "switch" CASE "case" DEFAULT "default" GOTO "goto"
    BREAK "break" CONTINUE "continue" RETURN "return" EXTENSION "__extension__"
}

/// Every spelling of one program.
#[derive(Clone)]
pub(crate) struct Symbols {
    text: String,
    /// Where each spelling starts in `text`, and where the last one ends.
    starts: Vec<u32>,
    /// An open-addressed table of `(hash, symbol + 1)`. The standard map is several times slower
    /// in the unoptimised build that macros get.
    slots: Vec<(u32, u32)>,
}

impl Symbols {
    pub(crate) fn new() -> Self {
        static BASE: OnceLock<Symbols> = OnceLock::new();
        let base = BASE.get_or_init(|| {
            let mut base = Self {
                text: String::new(),
                starts: vec![0],
                slots: vec![(0, 0); 512],
            };
            for text in KNOWN {
                base.intern(text);
            }
            base
        });
        base.clone()
    }

    pub(crate) fn text(&self, symbol: Symbol) -> &str {
        let index = symbol.0 as usize;
        &self.text[self.starts[index] as usize..self.starts[index + 1] as usize]
    }

    /// The symbol of a spelling that the program has.
    pub(crate) fn find(&self, text: &str) -> Option<Symbol> {
        let entry = self.slots[self.slot(text, hash(text))].1;
        entry.checked_sub(1).map(Symbol)
    }

    pub(crate) fn intern(&mut self, text: &str) -> Symbol {
        let hash = hash(text);
        let slot = self.slot(text, hash);
        let entry = self.slots[slot].1;
        if entry != 0 {
            return Symbol(entry - 1);
        }
        let count = self.starts.len();
        self.text.push_str(text);
        self.starts.push(self.text.len() as u32);
        self.slots[slot] = (hash, count as u32);
        if count * 2 > self.slots.len() {
            self.grow();
        }
        Symbol(count as u32 - 1)
    }

    fn slot(&self, text: &str, hash: u32) -> usize {
        let slots = self.slots.as_slice();
        let mask = slots.len() - 1;
        let mut slot = hash as usize & mask;
        loop {
            let (found, entry) = slots[slot];
            if entry == 0 || (found == hash && self.text(Symbol(entry - 1)) == text) {
                return slot;
            }
            slot = (slot + 1) & mask;
        }
    }

    fn grow(&mut self) {
        let mask = self.slots.len() * 2 - 1;
        let old = std::mem::replace(&mut self.slots, vec![(0, 0); mask + 1]);
        for (hash, entry) in old.into_iter().filter(|(_, entry)| *entry != 0) {
            let mut slot = hash as usize & mask;
            while self.slots[slot].1 != 0 {
                slot = (slot + 1) & mask;
            }
            self.slots[slot] = (hash, entry);
        }
    }
}

/// FNV-1a, with the high bits folded down because the table takes the low ones.
fn hash(text: &str) -> u32 {
    let bytes = text.as_bytes();
    let (mut hash, mut index) = (0x811c_9dc5_u64, 0);
    while index < bytes.len() {
        hash = ((hash ^ bytes[index] as u64) * 0x0100_0193) & 0xffff_ffff;
        index += 1;
    }
    (hash ^ (hash >> 15)) as u32
}

/// A value for every symbol, which is the default until it is set.
#[derive(Clone, Debug, Default)]
pub(crate) struct SymbolMap<T> {
    values: Vec<T>,
    unset: T,
}

impl<T: Default> SymbolMap<T> {
    pub(crate) fn get(&self, symbol: Symbol) -> &T {
        let (values, index) = (self.values.as_slice(), symbol.0 as usize);
        if index < values.len() {
            &values[index]
        } else {
            &self.unset
        }
    }

    pub(crate) fn get_mut(&mut self, symbol: Symbol) -> &mut T {
        let index = symbol.0 as usize;
        if index >= self.values.len() {
            self.values.resize_with(index + 1, T::default);
        }
        &mut self.values[index]
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (Symbol, &T)> {
        (0..).map(Symbol).zip(&self.values)
    }
}
