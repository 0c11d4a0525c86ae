"""A search worker. It speaks the protocol of runtime/worker/wire.h."""

from __future__ import annotations

import mmap
import os
import resource
import struct
import sys
import zlib
from collections.abc import Mapping
from itertools import chain
from operator import gt, mul

from . import probes
from .comparisons import Log
from .running import DOUBTFUL, Limits, Outcome, Runner
from .streams import Supply
from .subject import Subject
from .world import set_environment

LAYOUT, COMMAND, INPUT = struct.Struct("=48x4I"), struct.Struct("=4I4Q8x"), struct.Struct("=3I2HI12x")
RESULTS, RECORD, WORD = struct.Struct("=2I8x"), struct.Struct("=3BxI2Q9I12x"), struct.Struct("=I")
WANT_COUNTERS, WANT_READS, WANT_COMPARISONS, DISTURB, WANT_OUTPUT, FORK = 1, 2, 4, 8, 16, 32
ALL_COUNTERS = 4
KILLED = 0xFFFFFFFF
# A value takes 8 bytes and a flag. No Python subject reads any.
VALUE_SIZE = 9
STEPS_PER_TICK = 50
HEAP_ROOM = 256 << 20
# Counted work beside the steps, in about nanoseconds.
RUN_WORK, SCRIPT_WORK, OBSERVED_WORK, SLOW_WORK = 15_000, 40_000, 100_000, 250_000_000
BYTE_WORK, TICK_WORK, COUNTER_WORK, ENTRY_WORK = 50, 400, 300, 2500


class Worker:
    def __init__(self, build: str) -> None:
        self.socket = os.dup(0)
        self.batch = mmap.mmap(1, 0, prot=mmap.PROT_READ)
        self.results = mmap.mmap(2, 0)
        *tables_at, self.largest_record = LAYOUT.unpack_from(self.batch)
        self.subject, self.log = Subject(build), Log()
        # The weights for sound runs, those for doubtful ones, and the ceilings. covhound changes them between commands.
        tables = [memoryview(self.batch)[at : at + WORD.size * self.subject.counters].cast("I") for at in tables_at]
        *self.weights, self.ceilings = (table.__getitem__ for table in tables)
        probes.install(**self.log.hooks())
        self.runner = Runner(self.subject)
        # How many records have been written for the current command, and their size.
        self.done, self.used = 0, 0
        # The share that the import has in a signature, for each table of weights.
        self.of_import: dict[tuple[int, int], int] = {}

    def serve(self) -> None:
        for descriptor in range(3):
            os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
        if not self.subject.is_script:
            self.runner.prepare_modules()
        limit_heap()
        self.runner.watch()
        while os.write(self.socket, b".") and len(command := os.read(self.socket, COMMAND.size)) == COMMAND.size:
            first, end, flags, inputs_at, steps, _, output, failed_reads = COMMAND.unpack(command)
            self.runner.limits = Limits(steps // STEPS_PER_TICK, output, failed_reads)
            self.of_import.clear()
            offsets = struct.unpack_from(f"={end - first}I", self.batch, inputs_at + WORD.size * first)
            self.run_batch(offsets, flags)
            while self.runner.must_repeat_batch():
                self.run_batch(offsets, flags)

    def run_batch(self, offsets: tuple[int, ...], flags: int) -> None:
        self.done, self.used = 0, 0
        RESULTS.pack_into(self.results, 0, 0, 0)
        run, room = self.run_forked if flags & FORK else self.run, len(self.results) - self.largest_record
        for at in offsets:
            if self.used > room:
                break
            run(at, flags)

    def run_forked(self, at: int, flags: int) -> None:
        if not (child := os.fork()):
            try:
                self.runner.watch()
                self.run(at, flags)
            finally:
                os._exit(0)
        _, status = os.waitpid(child, 0)
        done_before, (self.done, self.used) = self.done, RESULTS.unpack_from(self.results)
        if self.done == done_before:
            outcome = Outcome()
            outcome.end, outcome.status = probes.CRASHED if os.WIFSIGNALED(status) else probes.UNFIT, status & 0x7F
            self.publish_killed(outcome)

    def run(self, at: int, flags: int) -> None:
        batch = self.batch
        size, values, argument_count, file_count, variable_count, known_reads = INPUT.unpack_from(batch, at)
        end, blobs = at + INPUT.size + size, []
        at += INPUT.size + VALUE_SIZE * values
        for _ in range(1 + argument_count + variable_count + 2 * file_count):
            (size,) = WORD.unpack_from(batch, at)
            blobs.append(batch[at + WORD.size : at + WORD.size + size])
            at += WORD.size + size + 1
        program = batch[(at + 7) & -8 : end]
        arguments: list[str] = []
        variables: dict[str, str] = {}
        if argument_count or variable_count:
            strings = [os.fsdecode(blob) for blob in blobs[1 : 1 + argument_count + variable_count]]
            arguments = strings[:argument_count]
            variables = dict(each.split("=", 1) for each in strings[argument_count:])
        if flags & WANT_COMPARISONS:
            self.log.start(zlib.crc32(program + blobs[0]))
        elif self.log.notes:
            self.log.notes = bytearray()
        supply = Supply(blobs[0], variables, known_reads if flags & WANT_READS else None, self.log.notes)
        outcome = self.runner.run(supply, arguments, program, flags & DISTURB, bool(flags & WANT_OUTPUT))
        if outcome.end == probes.EXITED:
            self.publish_run(outcome, supply, flags, BYTE_WORK * len(program))
        else:
            self.publish_killed(outcome)

    def publish_killed(self, outcome: Outcome) -> None:
        place = outcome.place
        if outcome.end == probes.TOO_MANY_STEPS:
            place = max(probes.counts, key=probes.counts.__getitem__, default=0)
        ticks = 0 if outcome.end == probes.BLOCKED else min(outcome.ticks, self.runner.limits.ticks)
        effort = 2 * RUN_WORK + TICK_WORK * ticks + SLOW_WORK * outcome.was_slow
        head = (outcome.end, outcome.status, outcome.flags, place, 0, effort)
        self.publish(head + (0,) * 7 + (KILLED,), b"")

    def signature(self, counts: Mapping[int, int], is_doubtful: int) -> int:
        return int(sum(map(mul, counts.values(), map(self.weights[is_doubtful], counts))))

    def publish_run(self, outcome: Outcome, supply: Supply, flags: int, effort: int) -> None:
        counts: dict[int, int] = probes.counts
        is_doubtful, log, loaded = outcome.flags & DOUBTFUL, self.log, self.runner.loaded
        effort += TICK_WORK * outcome.ticks + COUNTER_WORK * len(counts)
        effort += RUN_WORK + (0 if loaded else SCRIPT_WORK) + (OBSERVED_WORK if flags & WANT_OUTPUT else 0)
        if is_doubtful:
            # A test of last resort is worth having for a branch or a line, but for nothing less.
            counts = {counter: counts[counter] for counter in counts.keys() - self.subject.extra_counters}
        signature = self.signature(counts, is_doubtful)
        if loaded:
            key = (id(loaded) if loaded is self.runner.first_loaded else self.done, is_doubtful)
            if key not in self.of_import:
                self.of_import[key] = self.signature(loaded.counts, is_doubtful)
            signature += self.of_import[key]
        signature %= 2**32

        listed: list[tuple[int, int]] = []
        if flags & WANT_COMPARISONS:
            signature = 0
        elif signature or flags & WANT_COUNTERS:
            outcome.flags |= ALL_COUNTERS
            listed = sorted({**loaded.counts, **counts}.items() if loaded else counts.items())
        elif not is_doubtful and any(map(gt, counts.values(), map(self.ceilings, counts))):
            listed = sorted(pair for pair in counts.items() if pair[1] > self.ceilings(pair[0]))

        body = outcome.steps
        if listed or supply.reads or log.entries or log.notes:
            effort += ENTRY_WORK * (len(supply.reads) + len(log.entries))
            packed = struct.pack(f"={2 * len(listed)}I", *chain.from_iterable(listed))
            body = b"".join([packed, *supply.reads, *log.entries, outcome.steps, log.notes])
        output_hash = zlib.crc32(outcome.output) if flags & WANT_OUTPUT else 0
        head = (outcome.end, outcome.status, outcome.flags, 0, STEPS_PER_TICK * outcome.ticks, effort)
        sizes = (len(listed), len(supply.reads), len(log.entries), len(outcome.steps), len(log.notes))
        self.publish((*head, signature, output_hash, *sizes, supply.text_used), body)

    def publish(self, fields: tuple[int, ...], body: bytes | bytearray) -> None:
        size, at = (RECORD.size + len(body) + 7) & -8, RESULTS.size + self.used
        self.results[at : at + RECORD.size + len(body)] = RECORD.pack(*fields, size) + body
        self.done += 1
        self.used += size
        RESULTS.pack_into(self.results, 0, self.done, self.used)


def limit_heap() -> None:
    """The room is counted from now on, since a large dependency takes more than that as it is imported."""
    with open("/proc/self/statm") as sizes:
        room = int(sizes.read().split()[0]) * mmap.PAGESIZE + HEAP_ROOM
    most = resource.getrlimit(resource.RLIMIT_AS)[1]
    resource.setrlimit(resource.RLIMIT_AS, (min(room, most), most))


def main() -> None:
    set_environment({})
    Worker(sys.argv[1]).serve()
    os._exit(0)
