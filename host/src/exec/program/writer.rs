//! Writes instructions. runtime/library/program.h says what each does with its three fields.

use crate::model::api::Api;
use crate::model::calls::Variables;

const INSTRUCTION_SIZE: usize = 16;
/// In the `small` field of an instruction that loads or stores an integer.
pub const IS_SIGNED: usize = 0x100;

/// The same list as `enum operation`.
#[derive(Clone, Copy)]
pub enum Operation {
    Begin,
    Step,
    End,
    Number,
    Variable,
    Symbol,
    Blob,
    Literal,
    Make,
    Argument,
    Add,
    Load,
    Follow,
    HeapCopy,
    Stream,
    Store,
    StoreReal,
    Copy,
    Fill,
    Pop,
    Call,
    RequireOpen,
    RequireNotOpen,
    RequireUsable,
    RequireNotNull,
    RequireAtMost,
    HoldsPointer,
    Open,
    Close,
    AnswerInteger,
    AnswerReal,
    AnswerPointer,
    AnswerBytes,
    FailStub,
    FailAllocation,
    Overwrite,
    StopAfter,
    GiveStdin,
    ReportInteger,
    ReportSign,
    ReportReal,
    ReportPointer,
    ReportEqual,
    ReportText,
    ReportBytes,
    ReportStream,
    ReportFileText,
    ReportFileBytes,
    ReportFileSize,
    ReportFiles,
    ReportOutput,
    ReportStubLog,
    ReportStubCalls,
    ReportStubCall,
    ReportStubCallCount,
    ReportBlocks,
    ReportExit,
    ForgetStubCalls,
    Offer,
}

/// The same list as `enum step_kind`.
#[derive(Clone, Copy)]
pub enum StepKind {
    Action,
    Check,
    NoLine,
}

pub struct Writer<'a> {
    pub api: &'a Api,
    pub variables: Variables<'a>,
    /// Whether the driver is to skip a step that no caller would take.
    pub is_guarded: bool,
    pub bytes: Vec<u8>,
}

impl Writer<'_> {
    pub fn put(&mut self, operation: Operation, small: usize, index: usize, wide: u64) {
        let mut instruction = [0; INSTRUCTION_SIZE];
        instruction[..2].copy_from_slice(&(operation as u16).to_ne_bytes());
        instruction[2..4].copy_from_slice(&(small as u16).to_ne_bytes());
        instruction[4..8].copy_from_slice(&(index as u32).to_ne_bytes());
        instruction[8..].copy_from_slice(&wide.to_ne_bytes());
        self.bytes.extend_from_slice(&instruction);
    }

    pub fn put_plain(&mut self, operation: Operation) {
        self.put(operation, 0, 0, 0);
    }

    pub fn put_indexed(&mut self, operation: Operation, index: usize) {
        self.put(operation, 0, index, 0);
    }

    pub fn put_wide(&mut self, operation: Operation, wide: u64) {
        self.put(operation, 0, 0, wide);
    }

    pub fn put_with_blob(&mut self, operation: Operation, blob: &[u8]) {
        self.put_indexed(operation, blob.len());
        self.bytes.extend_from_slice(blob);
        let end = (self.bytes.len() + 1).next_multiple_of(INSTRUCTION_SIZE);
        self.bytes.resize(end, 0);
    }

    /// Writes a step whose instructions `body` writes.
    pub fn put_step(&mut self, kind: StepKind, index: usize, body: impl FnOnce(&mut Self)) {
        self.put(Operation::Step, kind as usize, index, 0);
        let start = self.bytes.len();
        body(self);
        // Only now is it known where the next step starts, which is the header's last field.
        let next = self.bytes.len() as u64;
        self.bytes[start - size_of::<u64>()..start].copy_from_slice(&next.to_ne_bytes());
    }
}

#[test]
fn the_operations_are_those_of_the_driver() {
    let header = include_str!("../../../runtime/library/program.h");
    let (_, list) = header.split_once("enum operation {").unwrap();
    let (list, _) = list.split_once("};").unwrap();
    let is_name = |word: &&str| word.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    let first_words = list.lines().filter_map(|line| Some(line.trim().split_once(',')?.0));
    let theirs: Vec<_> = first_words.filter(is_name).map(|name| name.replace('_', "")).collect();

    let (_, list) = include_str!("writer.rs").split_once("pub enum Operation {").unwrap();
    let (list, _) = list.split_once('}').unwrap();
    let ours: Vec<_> = list.split_whitespace().map(|name| name.replace(',', "")).collect();
    assert_eq!(ours.iter().map(|name| name.to_uppercase()).collect::<Vec<_>>(), theirs);
}
