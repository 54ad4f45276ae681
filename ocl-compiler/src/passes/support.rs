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
