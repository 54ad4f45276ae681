//! Which bracket closes which.

use std::ops::Range;

use crate::text::{Symbol, Token};

/// How the brackets of a program pair up.
#[derive(Default)]
pub(super) struct Brackets {
    /// For each opening bracket the index of its partner, and 0 for any other token.
    closers: Vec<u32>,
    /// Those that have no partner, in order.
    strays: Vec<usize>,
}

impl Brackets {
    pub(super) fn new(tokens: &[Token]) -> Self {
        let (mut closers, mut strays) = (vec![0; tokens.len()], Vec::new());
        let (mut open, mut braces, mut index) = (Vec::<usize>::new(), 0, 0);
        while index < tokens.len() {
            match tokens[index].sym {
                Symbol::OPEN_PAREN | Symbol::OPEN_BRACKET => open.push(index),
                Symbol::OPEN_BRACE => {
                    open.push(index);
                    braces += 1;
                }
                // Braces bind tighter, so that one lost parenthesis spoils one function only.
                Symbol::CLOSE_BRACE if braces > 0 => {
                    braces -= 1;
                    while let Some(opener) = open.pop() {
                        if matches!(tokens[opener].sym, Symbol::OPEN_BRACE) {
                            closers[opener] = index as u32;
                            break;
                        }
                        strays.push(opener);
                    }
                }
                closer @ (Symbol::CLOSE_PAREN | Symbol::CLOSE_BRACKET | Symbol::CLOSE_BRACE) => {
                    let pairs = |opener: &mut usize| {
                        matches!(
                            (tokens[*opener].sym, closer),
                            (Symbol::OPEN_PAREN, Symbol::CLOSE_PAREN)
                                | (Symbol::OPEN_BRACKET, Symbol::CLOSE_BRACKET)
                        )
                    };
                    match open.pop_if(pairs) {
                        Some(opener) => closers[opener] = index as u32,
                        None => strays.push(index),
                    }
                }
                _ => {}
            }
            index += 1;
        }
        strays.append(&mut open);
        strays.sort_unstable();
        Self { closers, strays }
    }

    pub(super) fn closer(&self, open: usize) -> Option<usize> {
        self.closers
            .get(open)
            .map(|&close| close as usize)
            .filter(|&close| close != 0)
    }

    pub(super) fn first_stray(&self, tokens: Range<usize>) -> Option<usize> {
        let first = self.strays.partition_point(|&stray| stray < tokens.start);
        self.strays
            .get(first)
            .copied()
            .filter(|stray| tokens.contains(stray))
    }
}
