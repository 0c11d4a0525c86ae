//! Parses one statement of the dump. A statement that does not fit gives `None`.

use super::tokens::{Token, declared_name};
use super::type_names::take_group;

type Tokens<'t> = &'t [Token<'t>];

#[derive(Clone, Debug)]
pub enum Operand<'t> {
    /// An SSA name, such as `count_5`. `is_initial` says that nothing has assigned to it.
    Name {
        name: &'t str,
        is_initial: bool,
    },
    /// `suffix` is the `ul` of `5ul`, and `of` the type that is spelled before some numbers.
    Integer {
        value: i128,
        suffix: &'t str,
        of: Tokens<'t>,
    },
    Real {
        is_negative: bool,
        digits: &'t str,
    },
    Address(Reference<'t>),
    Memory(Reference<'t>),
}

/// A place in memory, such as `p_1->items[i_2].size`.
#[derive(Clone, Debug)]
pub struct Reference<'t> {
    pub base: Base<'t>,
    pub path: Vec<Step<'t>>,
}

#[derive(Clone, Debug)]
pub enum Base<'t> {
    /// A variable or a function, with the number of its declaration.
    Declared(&'t str),
    Text(&'t str),
    /// What lies at an offset from a pointer. With no type, it has the one that the pointer implies.
    Pointed {
        pointer: Box<Operand<'t>>,
        offset: i128,
        of: Option<Tokens<'t>>,
    },
}

#[derive(Clone, Debug)]
pub enum Step<'t> {
    /// The name is empty for an unnamed struct or union.
    Member(&'t str),
    Index(Operand<'t>),
}

#[derive(Debug)]
pub enum Expression<'t> {
    Plain(Operand<'t>),
    Cast(Tokens<'t>, Operand<'t>),
    Unary(&'t str, Operand<'t>),
    /// The operator is also one such as `__MIN`, or `r>>` for a rotation.
    Binary(String, Operand<'t>, Operand<'t>),
    /// The value that comes from each block.
    Phi(Vec<(&'t str, Operand<'t>)>),
    Call(Callee<'t>, Vec<Operand<'t>>),
    Zeros,
    /// The end of a variable's life.
    Clobber,
}

#[derive(Debug)]
pub enum Callee<'t> {
    /// One of gcc's own, such as `.VA_ARG`.
    Internal(&'t str),
    Operand(Operand<'t>),
}

/// The cases that lead to a label. The default has no range.
pub struct Label<'t> {
    pub range: Option<(i128, i128)>,
    pub name: &'t str,
}

pub enum Statement<'t> {
    /// `to` is `None` for a call whose result is not used.
    Assign {
        to: Option<Operand<'t>>,
        from: Expression<'t>,
        is_volatile: bool,
    },
    /// The two `goto`s that follow it belong to it.
    If(String, Operand<'t>, Operand<'t>),
    Else,
    Goto(&'t str),
    Switch(Operand<'t>, Vec<Label<'t>>),
    Label(&'t str),
    Return(Option<Operand<'t>>),
}

/// `is_ssa_name` says whether a word that looks like a declaration is really an SSA name. That of a
/// variable `portD` looks so.
pub fn parse<'t>(tokens: Tokens<'t>, is_ssa_name: &dyn Fn(&str) -> bool) -> Option<Statement<'t>> {
    let mut parser = Parser { rest: tokens, is_ssa_name };
    let statement = parser.statement()?;
    parser.eat(";");
    parser.rest.is_empty().then_some(statement)
}

struct Parser<'t, 'f> {
    rest: Tokens<'t>,
    is_ssa_name: &'f dyn Fn(&str) -> bool,
}

impl<'t> Parser<'t, '_> {
    fn next(&mut self) -> Option<Token<'t>> {
        self.rest.split_off_first().copied()
    }

    fn eat(&mut self, text: &str) -> bool {
        let is_next =
            matches!(self.rest, [Token::Sign(next) | Token::Word(next), ..] if *next == text);
        if is_next {
            self.next();
        }
        is_next
    }

    fn expect(&mut self, text: &str) -> Option<()> {
        self.eat(text).then_some(())
    }

    fn word(&mut self) -> Option<&'t str> {
        match self.next()? {
            Token::Word(word) => Some(word),
            _ => None,
        }
    }

    fn parenthesized(&mut self) -> Option<Tokens<'t>> {
        take_group(&mut self.rest, "(", ")")
    }

    fn statement(&mut self) -> Option<Statement<'t>> {
        if let [Token::Word(label), Token::Sign(":")] = *self.rest {
            self.rest = &[];
            return Some(Statement::Label(label));
        }
        if self.eat("if") {
            self.expect("(")?;
            let (left, operator, right) = (self.operand()?, self.operator()?, self.operand()?);
            self.expect(")")?;
            Some(Statement::If(operator, left, right))
        } else if self.eat("else") {
            Some(Statement::Else)
        } else if self.eat("goto") {
            let block = self.word()?.strip_prefix("__BB")?;
            // A probability may follow.
            self.parenthesized();
            Some(Statement::Goto(block))
        } else if self.eat("switch") {
            self.switch()
        } else if self.eat("return") {
            let has_value = self.rest.len() > 1;
            Some(Statement::Return(if has_value { Some(self.operand()?) } else { None }))
        } else {
            self.assignment()
        }
    }

    fn switch(&mut self) -> Option<Statement<'t>> {
        self.expect("(")?;
        let value = self.operand()?;
        self.expect(")")?;
        self.expect("{")?;
        let mut labels = Vec::new();
        while !self.eat("}") {
            let mut range = None;
            if !self.eat("default") {
                self.expect("case")?;
                let least = self.integer()?;
                range = Some((least, if self.eat("...") { self.integer()? } else { least }));
            }
            self.expect(":")?;
            labels.push(Label { range, name: self.word()? });
            self.expect(";")?;
        }
        Some(Statement::Switch(value, labels))
    }

    fn assignment(&mut self) -> Option<Statement<'t>> {
        let is_assignment = |token: &Token| matches!(token, Token::Sign("=" | "={v}"));
        let mut to = None;
        let mut is_volatile = false;
        if self.rest.iter().any(is_assignment) {
            to = Some(self.operand()?);
            is_volatile = self.next().filter(is_assignment)? == Token::Sign("={v}");
        }
        let from = self.expression()?;
        (to.is_some() || matches!(from, Expression::Call(..))).then_some(Statement::Assign {
            to,
            from,
            is_volatile,
        })
    }

    fn expression(&mut self) -> Option<Expression<'t>> {
        use Token::{Number, Sign, Word};
        match *self.rest {
            [Word("_Literal"), .., Sign("{"), Sign("}"), Sign(";")] => {
                self.rest = &[];
                Some(Expression::Zeros)
            }
            [Word("_Literal"), ..] if self.rest.contains(&Word("CLOBBER")) => {
                self.rest = &[];
                Some(Expression::Clobber)
            }
            [Word("__PHI"), ..] => self.phi(),
            [Word(name @ ("__MIN" | "__MAX")), ..] => {
                self.next();
                let [left, right] = self.arguments()?.try_into().ok()?;
                Some(Expression::Binary(name.into(), left, right))
            }
            [Word(name), ..] if name.starts_with('.') => {
                self.next();
                Some(Expression::Call(Callee::Internal(name), self.arguments()?))
            }
            [Sign("-"), Number(_) | Word("Inf" | "Nan"), ..] => self.operation(),
            [Sign(operator @ ("-" | "~")), ..]
            | [Word(operator @ ("__ABS" | "__ABSU" | "__real" | "__imag")), ..] => {
                self.next();
                Some(Expression::Unary(operator, self.operand()?))
            }
            [Sign("("), ..] => Some(Expression::Cast(self.parenthesized()?, self.operand()?)),
            _ => self.operation(),
        }
    }

    /// An operand, with the operator or the arguments that may follow it.
    fn operation(&mut self) -> Option<Expression<'t>> {
        let left = self.operand()?;
        match self.rest.first()? {
            Token::Sign(";") => Some(Expression::Plain(left)),
            Token::Sign("(") => {
                let arguments = self.arguments()?;
                // gcc notes where it lets the callee write its result in place.
                if let [Token::Sign(";"), Token::Sign("["), Token::Word("return"), ..] = self.rest {
                    self.rest = &[];
                }
                Some(Expression::Call(Callee::Operand(left), arguments))
            }
            _ => Some(Expression::Binary(self.operator()?, left, self.operand()?)),
        }
    }

    fn operator(&mut self) -> Option<String> {
        match self.next()? {
            Token::Word(prefix @ ("r" | "u")) => Some(format!("{prefix}{}", self.operator()?)),
            Token::Sign(operator) | Token::Word(operator) => Some(operator.into()),
            _ => None,
        }
    }

    fn phi(&mut self) -> Option<Expression<'t>> {
        self.next();
        self.expect("(")?;
        let mut values = Vec::new();
        while !self.eat(")") {
            let block = self.word()?.strip_prefix("__BB")?;
            self.expect(":")?;
            values.push((block, self.operand()?));
            self.eat(",");
        }
        Some(Expression::Phi(values))
    }

    fn arguments(&mut self) -> Option<Vec<Operand<'t>>> {
        self.expect("(")?;
        let mut arguments = Vec::new();
        while !self.eat(")") {
            arguments.push(self.operand()?);
            self.eat(",");
        }
        Some(arguments)
    }

    fn integer(&mut self) -> Option<i128> {
        match self.operand()? {
            Operand::Integer { value, .. } => Some(value),
            _ => None,
        }
    }

    fn operand(&mut self) -> Option<Operand<'t>> {
        let of = if self.eat("_Literal") { self.parenthesized()? } else { &[] };
        let is_negative = self.eat("-");
        match *self.rest.first()? {
            Token::Number(digits) | Token::Word(digits @ ("Inf" | "Nan")) => {
                self.next();
                if digits.contains('.') || !digits.starts_with(|first: char| first.is_ascii_digit())
                {
                    return Some(Operand::Real { is_negative, digits });
                }
                let (digits, suffix) = digits.split_at(digits.trim_end_matches(['u', 'l']).len());
                // Only a type that is not modelled has larger numbers, so their value is not needed.
                let magnitude: i128 = digits.parse().unwrap_or(i128::MAX);
                let value = if is_negative { -magnitude } else { magnitude };
                Some(Operand::Integer { value, suffix, of })
            }
            _ if is_negative => None,
            Token::Sign("&") => {
                self.next();
                Some(Operand::Address(self.reference()?))
            }
            _ => match self.ssa_name() {
                Some(name) if self.rest.first() != Some(&Token::Sign("->")) => Some(name),
                Some(pointer) => Some(Operand::Memory(self.path_through(pointer)?)),
                None => Some(Operand::Memory(self.reference()?)),
            },
        }
    }

    fn ssa_name(&mut self) -> Option<Operand<'t>> {
        let Token::Word(name) = *self.rest.first()? else { return None };
        let has_version =
            name.rsplit_once('_').is_some_and(|(_, version)| version.parse::<u32>().is_ok());
        if !has_version || (declared_name(name).is_some() && !(self.is_ssa_name)(name)) {
            return None;
        }
        self.next();
        Some(Operand::Name { name, is_initial: self.eat("(D)") })
    }

    fn reference(&mut self) -> Option<Reference<'t>> {
        if let Some(pointer) = self.ssa_name() {
            return self.path_through(pointer);
        }
        let base = match self.next()? {
            Token::Word("__MEM") => self.pointed()?,
            Token::Word(name) if declared_name(name).is_some() => Base::Declared(name),
            Token::Sign(name @ "<retval>") => Base::Declared(name),
            Token::Text(text) => Base::Text(text),
            _ => return None,
        };
        self.path(base, Vec::new())
    }

    /// What follows `__MEM`, such as `<int, 8> ((char *)p_1 + _Literal (char *) 4)`.
    fn pointed(&mut self) -> Option<Base<'t>> {
        let of = match take_group(&mut self.rest, "<", ">")? {
            [of @ .., Token::Sign(","), Token::Number(_alignment)] => of,
            of => of,
        };
        self.expect("(")?;
        self.parenthesized();
        let pointer = Box::new(self.operand()?);
        let offset = if self.eat("+") { self.integer()? } else { 0 };
        self.expect(")")?;
        Some(Base::Pointed { pointer, offset, of: Some(of) })
    }

    fn path_through(&mut self, pointer: Operand<'t>) -> Option<Reference<'t>> {
        self.expect("->")?;
        let member = Step::Member(declared_name(self.word()?)?);
        self.path(Base::Pointed { pointer: Box::new(pointer), offset: 0, of: None }, vec![member])
    }

    fn path(&mut self, base: Base<'t>, mut path: Vec<Step<'t>>) -> Option<Reference<'t>> {
        loop {
            if self.eat(".") {
                path.push(Step::Member(declared_name(self.word()?)?));
            } else if self.eat("[") {
                path.push(Step::Index(self.operand()?));
                self.expect("]")?;
            } else {
                return Some(Reference { base, path });
            }
        }
    }
}
