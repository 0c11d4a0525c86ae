//! Tests of functions, which a model reads and writes as code.

use anyhow::Result;
use serde::Serialize;
use serde_json::Value as Json;

use super::code_reply::pieces_of_code;
use super::reply::Proposal;
use crate::frontend::source_index::QuotedGap;
use crate::frontend::test_code::{Declaration, LONGEST_CODE, Mistake, ReadTest, TestCode};
use crate::model::goal::Goal;
use crate::model::input::Input;
use crate::search::corpus::{Corpus, CorpusEntry};
use crate::services::llm::schema::{list, list_of_one_to, object, plain};
use crate::services::llm::without_thinking;
use crate::sys::text::with_line_feeds;

const MOST_EXAMPLES: usize = 5;
const EARLIER_TESTS_SHOWN: usize = 10;
/// In bytes.
const LONGEST_EXAMPLE: usize = 2500;
const MOST_TESTS_IN_A_REPLY: usize = 200;
const MOST_MISTAKES_SHOWN: usize = 5;

pub struct CodeForm<'a> {
    code: Box<dyn TestCode + 'a>,
    pub declarations: Vec<Declaration>,
}

/// A test with statements that could not be read. Prompt templates use the names of these fields.
#[derive(Clone, Default, Serialize)]
pub struct UnreadTest {
    pub code: String,
    pub mistakes: Vec<Mistake>,
}

/// The JSON schema of a reply with up to `count` tests. A count of 0 leaves the number to the model.
pub fn schema(count: usize) -> Json {
    let test = object([("code", plain("string"))]);
    object([("tests", if count == 0 { list(test) } else { list_of_one_to(count, test) })])
}

impl<'a> CodeForm<'a> {
    pub fn new(code: Box<dyn TestCode + 'a>) -> Result<Self> {
        Ok(Self { declarations: code.declarations()?, code })
    }

    /// A few tests from the corpus, as code: those that get to the first gaps, or else those that
    /// reach the most. Each gap is told the number of the one that gets to it.
    ///
    /// Which results mean failure is inferred, so a call is marked as failed only if that is what the
    /// prompt is about.
    pub fn examples(
        &self,
        gaps: &mut [QuotedGap],
        corpus: &Corpus,
        marks_failures: bool,
    ) -> Result<Vec<String>> {
        let mut entries: Vec<&CorpusEntry> = Vec::new();
        for gap in gaps.iter() {
            if entries.len() < MOST_EXAMPLES && !entries.iter().any(|entry| gets_to(entry, gap)) {
                entries.extend(smallest_reaching(gap, corpus).filter(|entry| !entry.is_white_box));
            }
        }
        if entries.len() < MOST_EXAMPLES {
            let is_other =
                |entry: &&CorpusEntry| entries.iter().all(|known| known.input != entry.input);
            let sound = corpus.entries.iter().map(|entry| &**entry).filter(|entry| !entry.doubtful);
            let widest = sound
                .filter(is_other)
                .max_by_key(|entry| entry.goals.as_ref().map(|goals| goals.len()));
            entries.extend(widest);
        }

        let mut tests = Vec::new();
        for entry in &entries {
            tests.push((&entry.input, if marks_failures { &entry.outcomes[..] } else { &[] }));
        }
        let mut written: Vec<_> = self.code.write(&tests)?.into_iter().zip(entries).collect();
        written.retain(|(code, _)| is_fit_to_show(code));
        for gap in gaps {
            let index = written.iter().position(|(_, entry)| gets_to(entry, gap));
            gap.reached_by = index.map(|index| (index + 1).to_string());
        }
        Ok(written.into_iter().map(|(code, _)| code).collect())
    }

    /// The latest of the model's own tests, as they were understood.
    pub fn earlier(&self, proposals: &[Proposal]) -> Result<Vec<String>> {
        let latest = proposals.iter().rev().take(EARLIER_TESTS_SHOWN);
        let tests: Vec<(&Input, &[_])> =
            latest.map(|proposal| (&proposal.input, &[][..])).collect();
        let mut written = self.code.write(&tests)?;
        written.retain(|code| is_fit_to_show(code));
        Ok(written)
    }

    /// The tests in a reply. One that has mistakes is in both lists if a part of it could be read.
    pub fn read(&self, reply: &str) -> Result<(Vec<Proposal>, Vec<UnreadTest>)> {
        let reply = &String::from_utf8_lossy(&with_line_feeds(reply.as_bytes())).into_owned();
        let mut pieces = pieces_of_code(reply);
        // A reply of another form counts only if it holds calls. Otherwise it is prose, with nothing to mend.
        let is_bare = pieces.is_empty();
        if is_bare {
            pieces.push(without_thinking(reply).into());
        }
        let mut unread = Vec::new();
        for (nth, piece) in std::mem::take(&mut pieces).into_iter().enumerate() {
            if nth == MOST_TESTS_IN_A_REPLY {
                let reason = format!("a reply may have at most {MOST_TESTS_IN_A_REPLY} tests");
                unread.push(UnreadTest {
                    code: String::new(),
                    mistakes: vec![Mistake::new(&piece, reason)],
                });
                break;
            } else if piece.len() > LONGEST_CODE {
                let reason = format!("the code of a test may have at most {LONGEST_CODE} bytes");
                unread.push(UnreadTest {
                    code: String::new(),
                    mistakes: vec![Mistake::new(&piece, reason)],
                });
            } else {
                pieces.push(piece);
            }
        }

        let mut proposals = Vec::new();
        let read = self.code.read(&pieces.iter().map(String::as_str).collect::<Vec<_>>())?;
        for (code, ReadTest { inputs, mut mistakes }) in pieces.into_iter().zip(read) {
            if is_bare && inputs.is_empty() {
                return Ok((Vec::new(), Vec::new()));
            }
            proposals.extend(inputs.into_iter().map(|input| Proposal { input, prediction: None }));
            mistakes.truncate(MOST_MISTAKES_SHOWN);
            if !mistakes.is_empty() {
                unread.push(UnreadTest { code, mistakes });
            }
        }
        Ok((proposals, unread))
    }
}

fn is_fit_to_show(code: &str) -> bool {
    (1..=LONGEST_EXAMPLE).contains(&code.len())
}

fn gets_to(entry: &CorpusEntry, condition: &QuotedGap) -> bool {
    let (Some(goals), Some(branch)) = (&entry.goals, condition.taken_branch) else { return false };
    goals.contains(Goal::Branch(branch))
}

/// It is white-box only if no other gets there.
pub fn smallest_reaching<'c>(condition: &QuotedGap, corpus: &'c Corpus) -> Option<&'c CorpusEntry> {
    let reaching = corpus.entries.iter().filter(|entry| gets_to(entry, condition));
    reaching.min_by_key(|entry| (entry.is_white_box, entry.input.size())).map(|entry| &**entry)
}
