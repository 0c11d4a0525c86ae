//! Makes code that does what csmith's never does.
//!
//! It overflows, reads variables that were never set and past the ends of arrays, loops as often as
//! an input says, and uses switches, unions, the heap, recursion and function pointers. It never
//! writes out of bounds, since a proof assumes that. Its values stay small, so that many branches
//! are only just feasible or only just infeasible.

use fastrand::Rng;

use super::Generated;

const FUNCTIONS: usize = 3;

const DECLARATIONS: &str = "\
#include <stdlib.h>
#include <string.h>
long __VERIFIER_nondet_long(void);
struct record { unsigned low : 3; int middle : 5; unsigned char byte; short pair[2]; int whole; int *link; };
union word { unsigned all; unsigned char bytes[4]; short halves[2]; };
int shared = 1;
static int first, second = 2, table[4] = {3, 0, -1, 7};
static unsigned count = 5;
static signed char tiny = -2;
static unsigned short narrow;
static long wide = 4;
static _Bool flag;
static double real = 0.5;
static const unsigned char steps[4] = {1, 2, 4, 200};
static char text[6] = \"ab\";
static struct record one = {1, -2, 3, {4, 5}, 6, &first}, other = {.link = &second}, *record = &one;
static union word word;
static int *pointer = &second;
static int (*handler)(int, int *);
";

/// In each of these, `#` stands for an expression.
const PLACES: &[&str] = &[
    "first",
    "second",
    "shared",
    "count",
    "tiny",
    "narrow",
    "wide",
    "flag",
    "value",
    "local",
    "local",
    "unset",
    "*pointer",
    "*given",
    "table[# & 3]",
    "table[1]",
    "own[# & 1]",
    "one.low",
    "one.middle",
    "one.whole",
    "other.byte",
    "record->whole",
    "record->middle",
    "record->pair[# & 1]",
    "*record->link",
    "word.all",
    "word.bytes[# & 3]",
    "word.halves[1]",
    "text[# & 3]",
    "calls",
    "((unsigned char *)pointer)[# & 3]",
];

const READS: &[&str] = &[
    "steps[# & 3]",
    "steps[# & 7]",
    "table[# & 7]",
    "own[# & 3]",
    "strlen(text)",
    "strcmp(text, \"ab\")",
    "memcmp(&one, &other, 4)",
    "(pointer == given)",
    "(record->link != &first)",
    "(real > 1.5)",
    "(int)real",
    "abs(#)",
];

const OPERATIONS: &[&str] = &[
    "(# + #)",
    "(# - #)",
    "(# * 3)",
    "(# * #)",
    "(# / 2)",
    "(# % 5)",
    "(# / (# | 2))",
    "(# & 7)",
    "(# & #)",
    "(# | #)",
    "(# ^ #)",
    "(# << 2)",
    "(# >> 1)",
    "(# << (# & 63))",
    "(# >> (# & 7))",
    "-(#)",
    "~#",
    "!#",
    "(unsigned char)#",
    "(short)#",
    "(unsigned)#",
    "(long)#",
    "(# < #)",
    "(# ? # : #)",
];

const CONSTANTS: &[&str] = &[
    "0",
    "0",
    "1",
    "1",
    "2",
    "3",
    "4",
    "5",
    "7",
    "-1",
    "-2",
    "127",
    "255",
    "2u",
    "65535",
    "2147483647",
    "(-2147483647 - 1)",
    "4294967295u",
];

/// Each of these points to an `int` that outlives the call.
const TARGETS: &[&str] = &[
    "&first",
    "&second",
    "&shared",
    "&table[# & 3]",
    "&one.whole",
    "&record->whole",
    "record->link",
];

const OTHER_STATEMENTS: &[&str] = &[
    "record = # ? &one : &other;",
    "other = one;",
    "*record = other;",
    "memcpy(&word, &table[1], sizeof word);",
    "memmove(table, table + 1, (# & 3) * sizeof(int));",
    "memset(own, #, sizeof own);",
    "memset(table, 0, # & 15);",
    "strcpy(text, # ? \"abc\" : \"\");",
    "real = real * 2 + #;",
    "{ int *block = calloc(2, sizeof *block); if (block) { block[# & 1] = #; pointer = block; } }",
    "{ int *block = malloc(2 * sizeof *block); if (block) { block[0] = #; local = block[# & 1]; free(block); } }",
];

/// A third of the seeds give a library, and a third a program that loops for ever.
pub fn program(seed: u64) -> Generated {
    let is_library = seed.is_multiple_of(3);
    let mut writer = Writer { rng: Rng::with_seed(seed), function: 0, loops: 0, is_library };
    let mut source = DECLARATIONS.to_owned();
    for function in 0..FUNCTIONS {
        writer.function = function;
        source += &writer.function();
    }
    let last = FUNCTIONS - 1;
    let step = format!("int step(int value, int *given) {{\nreturn f{last}(value, given);\n}}\n");
    let call = "step(__VERIFIER_nondet_long(), &held);";
    let turns = match seed % 3 {
        0 => format!("for (;;) {{\nheld = shared;\nshared = __VERIFIER_nondet_long();\n{call}\n}}"),
        1 => format!("for (;;)\n{call}"),
        _ => call.to_owned(),
    };
    let main = format!("int main(void) {{\nint held = 0;\n{turns}\nreturn 0;\n}}\n");
    if is_library {
        let declarations =
            "extern int shared;\nint step(int, int *);\nlong __VERIFIER_nondet_long(void);\n";
        let caller = Some(format!("{declarations}{main}"));
        Generated { source: source + &step, caller, flags: Vec::new() }
    } else {
        Generated { source: source + &step + &main, caller: None, flags: Vec::new() }
    }
}

struct Writer {
    rng: Rng,
    /// The number of the function that it is in. That calls only those with lower numbers, and itself.
    function: usize,
    /// How many loops it is in.
    loops: usize,
    is_library: bool,
}

impl Writer {
    fn function(&mut self) -> String {
        let head = format!("static int f{}(int value, int *given)", self.function);
        let start = self.pick(CONSTANTS, 0);
        let locals =
            format!("static int calls, depth;\nint local = {start}, unset, own[2] = {{1, 2}};");
        let body: String = (0..self.rng.usize(3..7)).map(|_| self.statement(2)).collect();
        let ending = self.statement(1);
        let result = self.expression(1);
        format!("{head} {{\n{locals}\n{body}end:\n{ending}return {result};\n}}\n")
    }

    /// One of the patterns, with an expression in place of each `#`.
    fn pick(&mut self, patterns: &[&str], depth: usize) -> String {
        let mut parts = self.rng.choice(patterns).unwrap().split('#');
        let mut text = parts.next().unwrap().to_owned();
        for part in parts {
            text += &self.expression(depth);
            text += part;
        }
        text
    }

    fn expression(&mut self, depth: usize) -> String {
        match self.rng.usize(..10) {
            0..4 if depth > 0 => self.pick(OPERATIONS, depth - 1),
            4 if depth > 0 => self.pick(READS, 0),
            0 | 5 | 6 => self.pick(CONSTANTS, 0),
            1 => "value".into(),
            _ => self.pick(PLACES, 0),
        }
    }

    fn condition(&mut self, depth: usize) -> String {
        if depth > 0 && self.rng.usize(..4) == 0 {
            let operator = self.pick(&["&&", "||"], 0);
            return format!(
                "({} {operator} {})",
                self.condition(depth - 1),
                self.condition(depth - 1)
            );
        }
        let relation = self.pick(&["==", "==", "!=", "<", "<=", ">", ">="], 0);
        let right = if self.rng.bool() { self.pick(CONSTANTS, 0) } else { self.expression(1) };
        format!("({} {relation} {right})", self.expression(1))
    }

    fn block(&mut self, depth: usize) -> String {
        let statements: String = (0..self.rng.usize(1..4)).map(|_| self.statement(depth)).collect();
        format!("{{\n{statements}}}")
    }

    fn statement(&mut self, depth: usize) -> String {
        let statement = match self.rng.usize(..20) {
            0..3 if depth > 0 => format!("if {} {}", self.condition(2), self.block(depth - 1)),
            3 | 4 if depth > 0 => {
                let condition = self.condition(2);
                format!("if {condition} {} else {}", self.block(depth - 1), self.block(depth - 1))
            }
            5 | 6 if depth > 0 => self.repeat(depth - 1),
            7 if depth > 0 => self.switch(depth - 1),
            8 if self.loops > 0 => {
                format!(
                    "if {} {};",
                    self.condition(1),
                    self.pick(&["break", "continue", "goto end"], 0)
                )
            }
            9 | 10 => self.call(),
            11 => format!(
                "{} = {};",
                self.pick(&["pointer", "given", "record->link"], 0),
                self.pick(TARGETS, 0)
            ),
            12 => self.pick(OTHER_STATEMENTS, 0),
            13 if !self.is_library => {
                format!("{} = __VERIFIER_nondet_long();", self.pick(PLACES, 0))
            }
            14 => format!("({}){};", self.pick(PLACES, 0), self.pick(&["++", "--", " += 2"], 0)),
            _ => format!("{} = {};", self.pick(PLACES, 0), self.expression(2)),
        };
        statement + "\n"
    }

    fn repeat(&mut self, depth: usize) -> String {
        let turn = format!("turn{}", self.loops);
        let bound = self.pick(&["3", "20", "(value & 7)", "(# & 3)", "(value & 127)"], 0);
        self.loops += 1;
        let body = self.block(depth);
        self.loops -= 1;
        let late_turn = self.pick(&["2", "6", "19", "20", "100"], 0);
        let late = format!("if ({turn} == {late_turn}) {}", self.statement(0));
        format!("for (int {turn} = 0; {turn} < {bound}; {turn}++) {{\n{late}{body}\n}}")
    }

    fn switch(&mut self, depth: usize) -> String {
        let mut text = format!("switch ({}) {{\n", self.expression(1));
        for label in ["case 0", "case 1", "case 3 ... 5", "case 7: case 100", "default"] {
            if self.rng.bool() {
                let end = self.pick(&["break;", "break;", ""], 0);
                text += &format!("{label}: {} {end}\n", self.block(depth));
            }
        }
        text + "}"
    }

    fn call(&mut self) -> String {
        let target = if self.rng.bool() {
            self.pick(TARGETS, 0)
        } else {
            self.pick(&["&local", "own", "given"], 0)
        };
        let arguments = format!("({}, {target})", self.expression(1));
        let callee = self.rng.usize(..=self.function);
        if callee == self.function {
            return format!(
                "if (depth < 2 && value > 4) {{ depth++; local = f{callee}{arguments}; depth--; }}"
            );
        }
        match self.rng.usize(..4) {
            0 => "handler = f0;".into(),
            1 => format!("if (handler) local = handler{arguments};"),
            _ => format!("local = f{callee}{arguments};"),
        }
    }
}
