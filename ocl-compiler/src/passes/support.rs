//! The types, functions and macros that rewritten code uses, each written once if it is used.

use std::collections::HashSet;

/// Definitions, each after those that it uses.
#[derive(Default)]
pub(crate) struct Support {
    names: HashSet<String>,
    pub(crate) text: String,
}

impl Support {
    pub(super) fn has(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    /// Makes sure of a definition, in which `$` stands for its name, and returns that name.
    pub(super) fn need(
        &mut self,
        name: impl Into<String>,
        definition: impl FnOnce(&mut Self) -> String,
    ) -> String {
        let name = name.into();
        if self.names.insert(name.clone()) {
            let text = definition(self).replace('$', &name);
            self.text.extend([&text, "\n"]);
        }
        name
    }

    /// A macro that passes a value through a function under a condition, and is nothing otherwise.
    /// `parts` gives what goes before that function, and its result, in which `v` is the value.
    pub(super) fn filter(
        &mut self,
        name: String,
        (ty, condition): (&str, &str),
        parts: impl FnOnce(&mut Self) -> (&'static str, String),
    ) -> String {
        let function = name.to_lowercase();
        self.need(name, |support| {
            let (before, result) = parts(support);
            format!(
                "#if {condition}\n{before}\
                 static inline __attribute__((always_inline)) {ty} {function}({ty} v) {{ return {result}; }}\n\
                 #define $ {function}\n#else\n#define $\n#endif"
            )
        })
    }

    /// An effect past which the optimiser merges nothing, under a condition.
    pub(super) fn fence(&mut self, name: &str, condition: &str) -> String {
        self.need(name, |_| {
            format!("#if {condition}\n#define $ ({{ __asm__ volatile(\"\"); }})\n#else\n#define $ (void)0\n#endif")
        })
    }

    /// As [`need`](Self::need), for a function that is given from its result type on.
    pub(super) fn function(
        &mut self,
        name: impl Into<String>,
        definition: impl FnOnce(&mut Self) -> String,
    ) -> String {
        self.need(name, |support| {
            format!(
                "static inline __attribute__((always_inline)) {}",
                definition(support)
            )
        })
    }
}
