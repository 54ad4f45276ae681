//! What an item reaches: the functions, variables and types that it uses, and so on.

use std::collections::{BTreeSet, HashSet};

use super::syntax::ItemId;
use super::typing::Typing;
use crate::text::Symbol;

impl Typing {
    /// The items that declare these ordinary names, and all that those reach, in source order.
    /// `more` gives the names in an item that typing did not see.
    pub(crate) fn reach(
        &self,
        names: impl IntoIterator<Item = Symbol>,
        more: impl Fn(ItemId) -> Vec<Symbol>,
    ) -> BTreeSet<ItemId> {
        let mut pending: Vec<_> = names.into_iter().map(|name| (name, false)).collect();
        let (mut seen, mut reached) = (HashSet::new(), BTreeSet::new());
        while let Some((name, is_tag)) = pending.pop() {
            let items = &self.declared_by.get(name)[usize::from(is_tag)];
            if items.is_empty() || !seen.insert((name, is_tag)) {
                continue;
            }
            for &item in items.iter().filter(|&&item| reached.insert(item)) {
                pending.extend(&self.items[item.0].uses);
                pending.extend(
                    more(item)
                        .into_iter()
                        .flat_map(|name| [(name, false), (name, true)]),
                );
            }
        }
        reached
    }

    /// For each item, `own` of it joined with `own` of all that it reaches. `absorb` says whether it
    /// added anything, which it may do only a few times for one item.
    pub(crate) fn gather<T: Clone + Default>(
        &self,
        own: impl Fn(ItemId) -> T,
        absorb: impl Fn(&mut T, &T) -> bool,
    ) -> Vec<T> {
        let count = self.items.len();
        let mut values: Vec<T> = (0..count).map(|item| own(ItemId(item))).collect();
        let mut users = vec![Vec::new(); count];
        // A name is a node between its users and its declarations, so that many of each stay cheap.
        let mut names = std::collections::HashMap::new();
        for (user, facts) in self.items.iter().enumerate() {
            for &(name, is_tag) in &facts.uses {
                let node = *names.entry((name, is_tag)).or_insert_with(|| {
                    for item in &self.declared_by.get(name)[usize::from(is_tag)] {
                        users[item.0].push(values.len());
                    }
                    values.push(T::default());
                    users.push(Vec::new());
                    values.len() - 1
                });
                users[node].push(user);
            }
        }
        let mut changed: std::collections::VecDeque<usize> = (0..count).collect();
        while let Some(node) = changed.pop_front() {
            let value = values[node].clone();
            for &user in &users[node] {
                if absorb(&mut values[user], &value) {
                    changed.push_back(user);
                }
            }
        }
        values.truncate(count);
        values
    }
}
