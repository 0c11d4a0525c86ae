"""A search worker. It speaks the protocol of runtime/worker/wire.h."""

from __future__ import annotations

import mmap
import os
import resource
import struct
import sys
import zlib
from operator import gt, mul

from . import probes
from .comparisons import Log
from .running import DOUBTFUL, Limits, Outcome, Runner
from .streams import LoggedSupply
from .subject import Subject
from .world import set_environment

LAYOUT, COMMAND, INPUT = struct.Struct("=48x4I"), struct.Struct("=4I4Q8x"), struct.Struct("=3I2H4I")
RESULTS, RECORD, WORD = struct.Struct("=2I8x"), struct.Struct("=3BxI2Q12I"), struct.Struct("=I")
WANT_COUNTERS, WANT_READS, WANT_COMPARISONS, DISTURB, WANT_OUTPUT, FORK = 1, 2, 4, 8, 16, 32
ALL_COUNTERS = 4
KILLED = 0xFFFFFFFF
STEPS_PER_TICK = 50
HEAP_ROOM = 256 << 20
# Counted work beside the steps, in about nanoseconds.
RUN_WORK, TICK_WORK, COUNTER_WORK, ENTRY_WORK = 60_000, 200, 100, 2000


class Worker:
    def __init__(self, build: str) -> None:
        self.socket = os.dup(0)
        self.batch = mmap.mmap(1, 0, prot=mmap.PROT_READ)
        self.results = mmap.mmap(2, 0)
        *self.tables_at, self.largest_record = LAYOUT.unpack_from(self.batch)
        self.subject, self.log = Subject(build), Log()
        probes.install(self.subject.counters, **self.log.hooks())
        self.runner = Runner(self.subject)
        self.tables: list[tuple[int, ...]] = []

    def serve(self) -> None:
        for descriptor in range(3):
            os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
        self.runner.watch()
        while os.write(self.socket, b".") and len(command := os.read(self.socket, COMMAND.size)) == COMMAND.size:
            first, end, flags, inputs_at, steps, _, output, failed_reads = COMMAND.unpack(command)
            limits = Limits(steps // STEPS_PER_TICK, output, failed_reads)
            self.tables = [struct.unpack_from(f"={self.subject.counters}I", self.batch, at) for at in self.tables_at]
            for index in range(first, end):
                if len(self.results) - RESULTS.unpack_from(self.results)[1] < self.largest_record:
                    break
                (at,) = WORD.unpack_from(self.batch, inputs_at + WORD.size * index)
                (self.run_forked if flags & FORK else self.run)(at, flags, limits)

    def run_forked(self, at: int, flags: int, limits: Limits) -> None:
        before = RESULTS.unpack_from(self.results)
        if not (child := os.fork()):
            try:
                self.runner.watch()
                self.run(at, flags, limits)
            finally:
                os._exit(0)
        _, status = os.waitpid(child, 0)
        if RESULTS.unpack_from(self.results) == before:
            self.publish_killed(Outcome(probes.CRASHED if os.WIFSIGNALED(status) else probes.UNFIT, status & 0x7F))

    def run(self, at: int, flags: int, limits: Limits) -> None:
        _, count, argument_count, _, variable_count, known_reads, *_ = INPUT.unpack_from(self.batch, at)
        at += INPUT.size
        form = "=" + "".join("qd"[is_real] for is_real in self.batch[at + 8 * count : at + 9 * count])
        values, blobs = list(struct.unpack_from(form, self.batch, at)), []
        at += 9 * count
        for _ in range(1 + argument_count + variable_count):
            (size,) = WORD.unpack_from(self.batch, at)
            blobs.append(self.batch[at + WORD.size : at + WORD.size + size])
            at += WORD.size + size + 1
        strings = [os.fsdecode(blob) for blob in blobs[1:]]
        arguments, variables = strings[:argument_count], dict(each.split("=", 1) for each in strings[argument_count:])
        self.log.clear()
        supply = LoggedSupply(values, blobs[0], variables, known_reads if flags & WANT_READS else None, self.log.notes)
        outcome = self.runner.run(supply, arguments, limits, flags & DISTURB, bool(flags & WANT_OUTPUT))
        if outcome.end == probes.EXITED:
            self.publish_run(outcome, supply, flags)
        else:
            self.publish_killed(outcome)

    def publish_killed(self, outcome: Outcome) -> None:
        place = probes.counts.index(max(probes.counts)) if outcome.end == probes.TOO_MANY_STEPS else outcome.place
        effort = RUN_WORK + (
            0 if outcome.end == probes.BLOCKED else TICK_WORK * min(outcome.ticks, self.runner.most_ticks)
        )
        self.publish((outcome.end, outcome.status, outcome.flags, place, 0, effort), (0,) * 7 + (KILLED,), b"")

    def publish_run(self, outcome: Outcome, supply: LoggedSupply, flags: int) -> None:
        counts, is_doubtful, log = probes.counts, outcome.flags & DOUBTFUL, self.log
        signature, ceilings = sum(map(mul, counts, self.tables[is_doubtful])) % 2**32, self.tables[2]
        listed = []
        if flags & WANT_COMPARISONS:
            signature = 0
        elif signature or flags & WANT_COUNTERS:
            outcome.flags |= ALL_COUNTERS
            listed = [number for pair in enumerate(counts) if pair[1] for number in pair]
        elif not is_doubtful and any(map(gt, counts, ceilings)):
            listed = [number for pair in enumerate(counts) if pair[1] > ceilings[pair[0]] for number in pair]
        entries = len(supply.kinds) + len(supply.reads) + len(log.entries)
        effort = RUN_WORK + TICK_WORK * outcome.ticks + COUNTER_WORK * len(counts) + ENTRY_WORK * entries
        sizes = (len(listed) // 2, len(supply.reads), len(log.entries), len(supply.kinds), len(log.notes))
        self.publish(
            (outcome.end, outcome.status, outcome.flags, 0, STEPS_PER_TICK * outcome.ticks, effort),
            (signature, zlib.crc32(outcome.output) if flags & WANT_OUTPUT else 0, *sizes, supply.text_used),
            b"".join([struct.pack(f"={len(listed)}I", *listed), *supply.reads, *log.entries, supply.kinds, log.notes]),
        )

    def publish(self, head: tuple[int, ...], words: tuple[int, ...], body: bytes) -> None:
        done, used = RESULTS.unpack_from(self.results)
        size, at = (RECORD.size + len(body) + 7) & -8, RESULTS.size + used
        self.results[at : at + RECORD.size + len(body)] = RECORD.pack(*head, *words, size, 0, 0, 0) + body
        RESULTS.pack_into(self.results, 0, done + 1, used + size)


def main() -> None:
    set_environment({})
    worker = Worker(sys.argv[1])
    with open("/proc/self/statm") as sizes:
        room = int(sizes.read().split()[0]) * mmap.PAGESIZE + HEAP_ROOM
    most = resource.getrlimit(resource.RLIMIT_AS)[1]
    resource.setrlimit(resource.RLIMIT_AS, (min(room, most), most))
    worker.serve()
    os._exit(0)
