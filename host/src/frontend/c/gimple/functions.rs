//! Splits a dump into functions, and each of those into its declarations and its blocks.

use std::collections::{HashMap, VecDeque};

use super::tokens::{Line, Lines, Token, declared_name};
use super::type_names::{layout_of, take_group};
use crate::frontend::c::dwarf::{LayoutId, Layouts};
use crate::frontend::c::symbols::COUNTERS_PREFIX;

pub struct DumpedFunction<'a> {
    /// The name of its symbol.
    pub name: &'a str,
    pub parameters: Vec<Declaration<'a>>,
    /// Its result and its variables, and those of its SSA names that belong to no variable.
    pub locals: Vec<Declaration<'a>>,
    pub blocks: Vec<DumpedBlock<'a>>,
}

pub struct Declaration<'a> {
    /// As the statements spell it, such as `countD_2741`.
    pub word: &'a str,
    pub layout: LayoutId,
    pub is_static: bool,
}

pub struct DumpedBlock<'a> {
    pub number: &'a str,
    /// Without those that raise one of gcov's counters.
    pub lines: Vec<Line<'a>>,
    /// The indices of those counters.
    pub counters: Vec<usize>,
}

/// Reads a dump's functions one at a time. What it holds beside them is skipped.
pub struct Functions<'a> {
    lines: Lines<'a>,
    /// The symbols for each name in the source, in the order of their functions. The two differ for a
    /// nested function, and for one with an `asm` label.
    symbols: HashMap<&'a str, VecDeque<&'a str>>,
}

impl<'a> Functions<'a> {
    pub fn of(dump: &'a str) -> Self {
        Self { lines: Lines::of(dump), symbols: HashMap::new() }
    }

    pub fn next(&mut self, layouts: &mut Layouts) -> Option<DumpedFunction<'a>> {
        let result = self.skip_to_function()?;
        let signature = self.lines.next()?.tokens;
        let (&Token::Word(word), rest) = signature.split_first()? else { return None };
        let name = self.take_symbol(word);
        read_function(name, (&result, rest), &mut self.lines, layouts)
    }

    /// Returns the type of its result. Before the first function, gcc announces each with a line such
    /// as `;; Function inner (inner.0, funcdef_no=3, ...)`.
    fn skip_to_function(&mut self) -> Option<Vec<Token<'a>>> {
        use Token::{Sign, Word};
        loop {
            let mut tokens = self.lines.next()?.tokens;
            if let [Sign(";"), _, Word("Function"), Word(name), Sign("("), Word(symbol), ..] =
                tokens[..]
            {
                self.symbols.entry(name).or_default().push_back(symbol.trim_start_matches('*'));
            } else if let Some(mark) = tokens.iter().position(|&token| token == Word("__GIMPLE")) {
                tokens.truncate(mark);
                return Some(tokens);
            }
        }
    }

    /// gcc 11 starts a signature with the plain name, and later versions add a number to it.
    fn take_symbol(&mut self, word: &'a str) -> &'a str {
        let name = if self.symbols.contains_key(word) {
            word
        } else {
            declared_name(word).unwrap_or(word)
        };
        self.symbols.get_mut(name).and_then(VecDeque::pop_front).unwrap_or(name)
    }
}

/// `rest` is the signature after the function's name.
fn read_function<'a>(
    name: &'a str,
    (result, mut rest): (&[Token<'a>], &[Token<'a>]),
    lines: &mut Lines<'a>,
    layouts: &mut Layouts,
) -> Option<DumpedFunction<'a>> {
    let mut function = DumpedFunction {
        name,
        parameters: parameters(take_group(&mut rest, "(", ")")?, layouts),
        locals: vec![Declaration {
            word: "<retval>",
            layout: layout_of(result, layouts),
            is_static: false,
        }],
        blocks: Vec::new(),
    };

    while let Some(line) = lines.next() {
        match (&line.tokens[..], function.blocks.last_mut()) {
            ([Token::Sign("}")], _) => break,
            (&[Token::Word("__BB"), Token::Sign("("), Token::Number(number), ..], _) => {
                function.blocks.push(DumpedBlock {
                    number,
                    lines: Vec::new(),
                    counters: Vec::new(),
                });
            }
            (tokens, None) => function.locals.extend(declaration(tokens, layouts)),
            (
                &[_, Token::Sign("="), Token::Word(array), _, Token::Number(index), ..],
                Some(block),
            ) if array.starts_with(COUNTERS_PREFIX) => {
                block.counters.extend(index.parse::<usize>());
                // The next two lines add 1, and store the sum.
                lines.nth(1);
            }
            (_, Some(block)) => block.lines.push(line),
        }
    }
    Some(function)
}

fn parameters<'a>(list: &[Token<'a>], layouts: &mut Layouts) -> Vec<Declaration<'a>> {
    let mut depth = 0;
    let separates = |token: &Token| {
        depth += i32::from(*token == Token::Sign("(")) - i32::from(*token == Token::Sign(")"));
        depth == 0 && *token == Token::Sign(",")
    };
    let each = list.split(separates).filter(|tokens| !tokens.is_empty());
    // A parameter that cannot be read still has its place among the others.
    let unknown = || Declaration { word: "", layout: Layouts::UNKNOWN, is_static: false };
    each.map(|tokens| declaration(tokens, layouts).unwrap_or_else(unknown)).collect()
}

/// Reads a declaration such as `static const char * namesD_12[2] = {...};`.
fn declaration<'a>(tokens: &[Token<'a>], layouts: &mut Layouts) -> Option<Declaration<'a>> {
    let mut tokens = tokens.split(|token| matches!(token, Token::Sign("=" | ";"))).next()?;
    // An array of variable length is followed by `[value-expr: ...]`.
    if let Some(note) = tokens.iter().position(|&token| token == Token::Word("value")) {
        tokens = &tokens[..note.saturating_sub(1)];
    }
    let mut name_end = tokens.len();
    while tokens.get(name_end.checked_sub(1)?) == Some(&Token::Sign("]")) {
        name_end = tokens[..name_end].iter().rposition(|&token| token == Token::Sign("["))?;
    }
    let (&Token::Word(word), of) = tokens[..name_end].split_last()? else { return None };
    Some(Declaration {
        word,
        layout: layout_of(&[of, &tokens[name_end..]].concat(), layouts),
        is_static: of.iter().any(|token| matches!(token, Token::Word("static" | "extern"))),
    })
}
