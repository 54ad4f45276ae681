//! The forms of annotation, and the contradictions between them.

use super::expression::{Compiler, find_member};
use super::line::KEYWORDS;
use super::order;
use super::subject::{Refusal, Subject};
use crate::contract::{Computed, Contract, Expr, MatrixParams, Role, Rounding, Supply};
use crate::number::holds;
use crate::text::{Problem, Sources, Symbol, Token};
use crate::typecheck::Constants;

/// A contract that is being annotated.
pub(super) struct Rules<'a> {
    subject: &'a Subject<'a>,
    sources: &'a Sources,
    contract: Contract,
    computed: Vec<(Computed, Token)>,
    /// The expressions of `global` and `local`, with the keyword and the first token of each.
    sizes: Vec<(&'static str, Expr, Token)>,
    /// The keywords that may stand once, and have.
    seen: Vec<&'static str>,
    /// For each parameter, the annotation that decides how it is given.
    claims: Vec<Option<&'static str>>,
}

impl<'a> Rules<'a> {
    pub(super) fn new(subject: &'a Subject<'a>, sources: &'a Sources, contract: Contract) -> Self {
        let claims = vec![None; subject.names.len()];
        Self {
            subject,
            sources,
            contract,
            computed: Vec::new(),
            sizes: Vec::new(),
            seen: Vec::new(),
            claims,
        }
    }

    pub(super) fn line(&mut self, reader: &mut Constants<'_>) -> Result<(), Refusal> {
        let word = reader.cursor.text();
        let first = reader.cursor.expect_name("an annotation")?;
        let assigns = reader.cursor.is_at(Symbol::ASSIGN);
        let is_param = self.subject.names.iter().any(|name| name == word);
        match KEYWORDS.into_iter().find(|keyword| *keyword == word) {
            _ if is_param && reader.cursor.is_at(Symbol::DOT) => {
                self.compute_member(&first, reader)?
            }
            Some(keyword) if !(assigns && is_param) => self.keyword(keyword, &first, reader)?,
            _ if word == "len" && reader.cursor.eat(Symbol::OPEN_PAREN) => {
                let (index, name) = self.parameter(reader)?;
                reader.cursor.expect(Symbol::CLOSE_PAREN)?;
                if !matches!(self.contract.params[index].role, Role::Local(_)) {
                    let problem = self.unsuited(
                        index,
                        &name,
                        "only the length of a `local` pointer can be given",
                    );
                    return Err(problem
                        .note("`requires len(…) == …` checks the length of a buffer")
                        .into());
                }
                self.compute(index, &name, reader)?;
            }
            _ if assigns && (is_param || reader.cursor.ahead(1).sym != Symbol::OPEN_BRACKET) => {
                let index = self.subject.find(&first, reader.cursor.symbols)?;
                match self.contract.params[index].role {
                    Role::Integer(_, 1) => self.compute(index, &first, reader)?,
                    Role::Local(_) => {
                        return Err(Problem::at(
                            &first,
                            format!("write `len({word}) = …` for a `local` pointer"),
                        )
                        .into());
                    }
                    _ => {
                        return Err(self
                            .unsuited(index, &first, "only an integer can be computed")
                            .into());
                    }
                }
            }
            _ if is_param => return Err(reader.cursor.expected("`=`").into()),
            _ => {
                let all = || {
                    format!(
                        "an annotation is `PARAMETER = …`, `len(PARAMETER) = …`, or starts with `{}`",
                        KEYWORDS.join("`, `")
                    )
                };
                let problem = Problem::at(&first, format!("unknown annotation `{word}`"));
                return Err(problem
                    .suggest(word, KEYWORDS.into_iter().chain(["len"]), all)
                    .into());
            }
        }
        Ok(reader.cursor.expect_end("the end of the annotation")?)
    }

    fn keyword(
        &mut self,
        keyword: &'static str,
        token: &Token,
        reader: &mut Constants<'_>,
    ) -> Result<(), Refusal> {
        if matches!(keyword, "dims" | "global" | "local" | "exact") {
            if self.seen.contains(&keyword) {
                return Err(Problem::at(
                    token,
                    format!(
                        "`{}` already has a `{keyword}` annotation",
                        self.subject.name
                    ),
                )
                .into());
            }
            self.seen.push(keyword);
        }
        match keyword {
            "dims" => {
                let first = reader.cursor.peek();
                match self.expression(reader)?.constant() {
                    Some(rank @ 1..=3) => self.set_rank(rank as usize, &first)?,
                    _ => return Err(Problem::at(&first, "`dims` takes 1, 2 or 3").into()),
                }
            }
            "global" => {
                reader.cursor.expect(Symbol::ASSIGN)?;
                self.contract.global = self.shape(keyword, reader)?.into_iter().flatten().collect();
            }
            "local" => {
                reader.cursor.expect(Symbol::ASSIGN)?;
                while self.contract.local.is_empty() || reader.cursor.eat(Symbol::PIPE) {
                    let shape = self.shape(keyword, reader)?;
                    self.contract.local.to_mut().push(shape.into());
                }
            }
            "requires" => {
                let condition = self.expression(reader)?;
                self.contract.requires.to_mut().push(condition);
            }
            "exact" if self.contract.rounding.is_grouped() => {
                self.contract.rounding = Rounding::ExactGrouped
            }
            "exact" => self.contract.rounding = Rounding::ExactFree,
            "matrix" => self.matrix(reader)?,
            _ => loop {
                let (index, name) = self.parameter(reader)?;
                self.mark(keyword, index, &name)?;
                if !reader.cursor.eat(Symbol::COMMA) {
                    break;
                }
            },
        }
        Ok(())
    }

    fn parameter(&self, reader: &mut Constants<'_>) -> Result<(usize, Token), Refusal> {
        let name = reader.cursor.expect_name("the name of a parameter")?;
        Ok((self.subject.find(&name, reader.cursor.symbols)?, name))
    }

    fn expression(&self, reader: &mut Constants<'_>) -> Result<Expr, Refusal> {
        Compiler::new(reader, self.subject, &self.contract).read(self.sources)
    }

    fn unsuited(&self, index: usize, name: &Token, rule: &str) -> Problem {
        Problem::at(
            name,
            format!(
                "{rule}, and this is `{}`",
                self.contract.params[index].declaration
            ),
        )
    }

    /// Settles how a parameter is given.
    fn claim(
        &mut self,
        index: usize,
        name: &Token,
        by: &'static str,
        supply: Supply,
    ) -> Result<(), Problem> {
        let param = &mut self.contract.params.to_mut()[index];
        let earlier = self.claims[index].replace(by);
        // `static` says when an argument is given, and these two say what it is.
        let kinds = ["`optional`", "a matrix"];
        if let Some(kind) = kinds.into_iter().find(|&kind| {
            [
                [Some(kind), Some("`static`")],
                [Some("`static`"), Some(kind)],
            ]
            .contains(&[earlier, Some(by)])
        }) {
            self.claims[index] = Some(if kind == kinds[0] {
                "`static` and `optional`"
            } else {
                "a `static` matrix"
            });
            param.supply = Supply::Static;
            return Ok(());
        }
        if let Some(earlier) = earlier {
            return Err(Problem::at(
                name,
                format!("`{}` is already {earlier}", param.name),
            ));
        }
        param.supply = supply;
        Ok(())
    }

    /// `in`, `static` or `optional`.
    fn mark(&mut self, keyword: &str, index: usize, name: &Token) -> Result<(), Problem> {
        match (keyword, &mut self.contract.params.to_mut()[index].role) {
            ("static", _) => self.claim(index, name, "`static`", Supply::Static),
            ("in", Role::Buffer { written, .. }) => {
                *written = false;
                Ok(())
            }
            ("optional", Role::Buffer { optional, .. }) => {
                *optional = true;
                self.claim(index, name, "`optional`", Supply::Caller)
            }
            _ => Err(self.unsuited(
                index,
                name,
                &format!("`{keyword}` takes a `global` or `constant` pointer"),
            )),
        }
    }

    /// `p.n = …`, after its `p`.
    fn compute_member(&mut self, first: &Token, reader: &mut Constants<'_>) -> Result<(), Refusal> {
        let symbols = reader.cursor.symbols;
        let (mut path, mut last) = (
            self.subject.names[self.subject.find(first, symbols)?].clone(),
            *first,
        );
        while reader.cursor.eat(Symbol::DOT) {
            last = reader.cursor.expect_name("a member")?;
            path.extend([".", symbols.text(last.sym)]);
        }
        let index = find_member(&self.contract, &path, &last)?;
        if self.contract.input(index).0 != path {
            return Err(Problem::at(
                &last,
                format!("only an integer can be computed, and `{path}` is none"),
            )
            .into());
        }
        if self
            .computed
            .iter()
            .any(|(computed, _)| computed.param == index)
        {
            return Err(Problem::at(&last, format!("`{path}` is already computed")).into());
        }
        self.compute(index, &last, reader)
    }

    fn compute(
        &mut self,
        param: usize,
        name: &Token,
        reader: &mut Constants<'_>,
    ) -> Result<(), Refusal> {
        reader.cursor.expect(Symbol::ASSIGN)?;
        let first = reader.cursor.peek();
        let value = self.expression(reader)?;
        let fits = |number| {
            if let Role::Integer(scalar, _) = self.contract.input(param).1 {
                holds(scalar, number)
            } else {
                number >= 0
            }
        };
        if let Some(number) = value.constant().filter(|&number| !fits(number)) {
            return Err(Problem::at(
                &first,
                format!(
                    "{number} does not fit `{}`",
                    self.contract.declaration(param)
                ),
            )
            .into());
        }
        if param < self.contract.params.len() {
            self.claim(param, name, "computed", Supply::Computed)?;
        }
        self.computed.push((
            Computed {
                param,
                value,
                late: false,
            },
            *name,
        ));
        Ok(())
    }

    /// `[a, b]`, for `global` or for `local`.
    fn shape(
        &mut self,
        keyword: &'static str,
        reader: &mut Constants<'_>,
    ) -> Result<Vec<Option<Expr>>, Refusal> {
        let (open, is_local) = (reader.cursor.peek(), keyword == "local");
        reader.cursor.expect(Symbol::OPEN_BRACKET)?;
        let mut axes = Vec::new();
        while axes.is_empty()
            || (reader.cursor.eat(Symbol::COMMA) && !reader.cursor.is_at(Symbol::CLOSE_BRACKET))
        {
            let first = reader.cursor.peek();
            let refuse = |message: String| Err(Problem::at(&first, message).into());
            if axes.len() == 3 {
                return refuse("a launch has at most 3 dimensions".into());
            }
            let required = self
                .contract
                .required_local
                .filter(|_| is_local)
                .map(|sizes| sizes[axes.len()] as i128);
            if reader.cursor.eat(Symbol::UNDERSCORE) {
                if !is_local {
                    return refuse("only a local size can be left to the library with `_`".into());
                }
                axes.push(required.map(Expr::of_constant));
                continue;
            }
            let size = self.expression(reader)?;
            match (size.constant(), required) {
                (Some(size), _) if size < i128::from(is_local) => {
                    return refuse(format!("a {keyword} size cannot be {size}"));
                }
                (Some(size), Some(required)) if size != required => {
                    return refuse(format!(
                        "this local size is {size}, but `reqd_work_group_size` says {required}"
                    ));
                }
                _ => self.sizes.push((keyword, size.clone(), first)),
            }
            axes.push(Some(size));
        }
        if !reader.cursor.eat(Symbol::CLOSE_BRACKET) {
            return Err(reader.cursor.expected("`,` or `]`").into());
        }
        self.set_rank(axes.len(), &open)?;
        Ok(axes)
    }

    fn set_rank(&mut self, rank: usize, place: &Token) -> Result<(), Problem> {
        let has = format!(
            "this has {rank} dimension{}",
            if rank == 1 { "" } else { "s" }
        );
        match (
            *self.contract.rank.get_or_insert(rank),
            self.contract.required_local,
        ) {
            (earlier, _) if earlier != rank => Err(Problem::at(
                place,
                format!("{has}, but the annotation before it has {earlier}"),
            )),
            (_, Some(required @ [x, y, z])) if required[rank..].iter().any(|&size| size != 1) => {
                Err(Problem::at(
                    place,
                    format!("{has}, but `reqd_work_group_size` is ({x}, {y}, {z})"),
                ))
            }
            _ => Ok(()),
        }
    }

    fn matrix(&mut self, reader: &mut Constants<'_>) -> Result<(), Refusal> {
        let (pointer, name) = self.parameter(reader)?;
        if !matches!(self.contract.params[pointer].role, Role::Buffer { .. }) {
            return Err(self
                .unsuited(
                    pointer,
                    &name,
                    "a matrix is a `global` or `constant` pointer",
                )
                .into());
        }
        self.claim(pointer, &name, "a matrix", Supply::Caller)?;
        let mut given = Vec::new();
        let has_list = reader.cursor.eat(Symbol::OPEN_PAREN);
        while has_list && !reader.cursor.eat(Symbol::CLOSE_PAREN) {
            if !given.is_empty() && !reader.cursor.eat(Symbol::COMMA) {
                return Err(reader.cursor.expected("`,` or `)`").into());
            }
            if reader.cursor.eat(Symbol::UNDERSCORE) {
                given.push(None);
                continue;
            }
            let (index, part) = self.parameter(reader)?;
            if !matches!(self.contract.params[index].role, Role::Integer(_, 1)) {
                return Err(self
                    .unsuited(index, &part, "the parts of a matrix are integers")
                    .into());
            }
            self.claim(index, &part, "part of a matrix", Supply::Matrix)?;
            given.push(Some(index));
        }
        let parts = match given[..] {
            [] => [None; 6],
            [step, offset] => [None, step, offset, None, None, None],
            [step, offset, rows, cols] => [None, step, offset, None, rows, cols],
            [slice_step, step, offset] => [slice_step, step, offset, None, None, None],
            [slice_step, step, offset, slices, rows, cols] => {
                [slice_step, step, offset, slices, rows, cols]
            }
            _ => {
                let problem = Problem::at(
                    &name,
                    format!(
                        "a matrix has 0, 2, 3, 4 or 6 parts, and this has {}",
                        given.len()
                    ),
                );
                let forms = "they are (step, offset), (step, offset, rows, cols), (slice_step, step, offset) or \
                    (slice_step, step, offset, slices, rows, cols), with `_` for one that the kernel lacks";
                return Err(problem.note(forms).into());
            }
        };
        self.contract
            .matrices
            .to_mut()
            .push(MatrixParams { pointer, parts });
        Ok(())
    }

    pub(super) fn finish(mut self) -> Result<Contract, Problem> {
        let computed = order::sort(self.computed, &self.contract)?;
        if let Some((keyword, size, first)) = self
            .sizes
            .iter()
            .find(|(_, size, _)| order::is_late(size, &computed))
        {
            return Err(Problem::at(
                first,
                format!(
                    "`{keyword}` decides the work sizes, but `{}` depends on them",
                    size.text
                ),
            ));
        }
        self.contract.computed = computed.into();
        Ok(self.contract)
    }
}
