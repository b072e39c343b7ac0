#!/usr/bin/env python3
"""Times ordinary calls of every kind beside the fastest peer that is installed, and lists those that lose, worst first.

The peers are OpenCV, NumPy, SciPy and scikit-image on the CPU, and CuPy, cuCIM and PyTorch on a GPU. The status is 1
if a call fails, or if a peer's result differs by more than the call's tolerance.
"""

import argparse
import contextlib
import functools
import json
import multiprocessing
import os
import sys
import time
import warnings
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
from peer_cases import CALLS, Call
from peer_inputs import LIBRARIES, Names, input_names, libraries
from python_peers import Table, Work, sampled

#: A peer that takes this many times as long as another is not run on the call's later inputs of that kind.
OUTCLASSED = 4


@dataclass
class Outcome:
    call: str
    input: str
    ms: float = 0
    peer: str = ""
    peer_call: str = ""
    peer_ms: float = 0
    faults: list[str] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)

    @property
    def speedup(self) -> float:
        return self.peer_ms / self.ms if self.peer else np.inf

    def __str__(self) -> str:
        times = f"{self.ms:>9.3f} {self.peer_ms:>9.3f}  {self.peer:<8}" if self.peer else f"{'no peer':^29}"
        return f"{self.speedup:>7.2f} {times} {self.input:<13}{self.call}"


def distance(found: Any, expected: Any) -> float:
    """The largest difference, less one level of integers, as a share of the largest value that is expected."""
    ours, theirs = (np.array(sampled(each), float) for each in (found, expected))
    has_size = [hasattr(each, "reshape") for each in (found, expected)]
    if all(has_size) and ours[0] != theirs[0]:
        return np.nan
    ours, theirs = ours[int(has_size[0]) :], theirs[int(has_size[1]) :]
    is_finite = np.isfinite(theirs)
    if len(ours) != len(theirs) or not np.array_equal(is_finite, np.isfinite(ours)):
        return np.nan
    apart = np.abs(ours[is_finite] - theirs[is_finite]).max()
    if 0 < apart <= 1 and "int" in str(getattr(found, "dtype", "")):
        return sys.float_info.min
    return float(apart / max(np.abs(theirs[is_finite]).max(), sys.float_info.min))


def kind_of(words: str) -> str:
    """The same peers take all planes of one type, but not all take a stack."""
    return words if words.endswith("stack") else words.partition(":")[0]


def described(error: Exception) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"


@dataclass
class Sweep:
    device: str
    table: Table
    names_of: Callable[[str], Names]
    outclassed: set[tuple[str, str]] = field(default_factory=set)

    def work(self, text: str, words: str) -> Work:
        return functools.partial(eval, compile(text, text, "eval"), self.names_of(words))

    def peers(self, call: Call, words: str) -> dict[str, str]:
        """The library of each of the peers' calls that may run here."""
        found = {}
        for text in call.peers:
            used = [
                name
                for name in compile(text, text, "eval").co_names
                if any(name in each for each in LIBRARIES.values())
            ]
            if all(name in self.names_of(words) for name in used) and (text, kind_of(words)) not in self.outclassed:
                found[text] = next(peer for name, (peer, _) in LIBRARIES[self.device].items() if name in [*used, "xp"])
        return found

    def compare(self, call: Call, outcome: Outcome) -> None:
        ours, peers = self.work(call.ours, outcome.input), self.peers(call, outcome.input)
        found, seconds = ours(), {}
        for text in peers:
            theirs, start = self.work(text, outcome.input), self.table.clock()
            try:
                expected = theirs()
                self.table.finish()
            except Exception as error:
                outcome.refusals.append(f"{text}: {described(error)}")
                continue
            first, apart = self.table.clock() - start, distance(found, expected)
            if apart <= call.tolerance:
                # A first call may compile, load code, or meet new pages.
                seconds[text] = min([first, *(self.table.once(theirs) for _ in range(1 if first > 0.1 else 2))])
            else:
                outcome.faults.append(f"{text} is apart by {apart:.2g} of {call.tolerance:g} allowed")
        if not seconds:
            return
        best = min(seconds, key=seconds.__getitem__)
        kind = kind_of(outcome.input)
        self.outclassed |= {(text, kind) for text in seconds if seconds[text] > max(OUTCLASSED * seconds[best], 0.01)}
        own, other = self.table.once(ours), seconds[best]
        if other < max(OUTCLASSED * own, 0.2):
            own, other = self.table.timed(ours, self.work(best, outcome.input))
        outcome.ms, outcome.peer, outcome.peer_call, outcome.peer_ms = own * 1e3, peers[best], best, other * 1e3

    def run(self, call: Call, words: str) -> Outcome:
        outcome = Outcome(call.ours, words)
        try:
            self.compare(call, outcome)
        except Exception as error:
            outcome.faults.append(described(error))
        return outcome


def make_sweep(device: str, threads: int | None = None) -> Sweep:
    is_gpu = device == "gpu"
    warnings.simplefilter("ignore")
    table = Table.of_device(is_gpu)
    table.turn_seconds = 0.005 if is_gpu else 0.02
    known = libraries(device, **({} if is_gpu else {"device": "cpu", "threads": threads}))
    if threads and not is_gpu:
        with contextlib.suppress(KeyError):
            known["cv2"].setNumThreads(threads)
        table.clock = time.process_time if threads == 1 else table.clock
    return Sweep(device, table, functools.cache(functools.partial(input_names, known)))


def run_peers(cases: list[tuple[Call, str]]) -> None:
    sweep = make_sweep("gpu")
    for call, words in cases:
        for text in sweep.peers(call, words):
            with contextlib.suppress(Exception), contextlib.redirect_stdout(None):  # The case will report it.
                sweep.work(text, words)()


def compile_peers(cases: list[tuple[Call, str]], seconds: float) -> None:
    """CuPy compiles a kernel for each call and type, which outlasts the sweep unless a process on each core helps."""
    cores = len(os.sched_getaffinity(0))
    with multiprocessing.get_context("spawn").Pool(cores) as pool:
        pool.map_async(run_peers, [cases[first::cores] for first in range(cores)]).wait(seconds)


def chosen_cases(wanted: list[str]) -> list[tuple[Call, str]]:
    """Every call's first input comes before any call's second, so that a sweep that is cut short is still broad."""
    cases = [(turn, call, words) for call in CALLS for turn, words in enumerate(call.inputs.split())]
    cases.sort(key=lambda case: case[0])
    return [(call, words) for _, call, words in cases if any(text in f"{call.ours} {words}" for text in wanted)]


def report(outcomes: list[Outcome], cases: int, shows_all: bool) -> None:
    losses = [each for each in outcomes if each.speedup < 1]
    print(f"speedup {'ms':>9} {'peer ms':>9}  {'peer':<8} {'input':<13}call")
    for each in outcomes if shows_all else losses:
        print(each)
    for each in outcomes:
        for line in each.faults:
            print(f"FAILED {each.call} of {each.input}: {line}")
        for line in [] if each.peer else each.refusals:
            print(f"No peer for {each.call} of {each.input}: {line}")
    compared = sum(bool(each.peer) for each in outcomes)
    print(f"{len(outcomes)} of {cases} cases ran, {compared} had a peer, and {len(losses)} lost.")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=LIBRARIES)
    parser.add_argument(
        "--only", nargs="+", default=[""], metavar="TEXT", help="cases whose call and input have a text"
    )
    parser.add_argument("--seconds", type=float, help="start no case after this long (default: 85 on a GPU)")
    parser.add_argument(
        "--threads", type=int, help="for both sides. With 1, times are CPU time, which load hardly moves"
    )
    parser.add_argument("--all", action="store_true", help="list the cases that win too")
    parser.add_argument("--json", action="store_true", help="print every case as JSON")
    arguments = parser.parse_args()
    is_gpu, start = arguments.device == "gpu", time.monotonic()
    seconds = arguments.seconds or (85 if is_gpu else np.inf)
    cases = chosen_cases(arguments.only)
    if is_gpu:
        compile_peers(cases, seconds / 2)
    sweep = make_sweep(arguments.device, arguments.threads)

    with contextlib.redirect_stdout(sys.stderr):  # Some peers print.
        outcomes = [sweep.run(*case) for case in cases if time.monotonic() < start + seconds]
    outcomes.sort(key=lambda each: each.speedup)
    if arguments.json:
        print(json.dumps([asdict(each) for each in outcomes], indent=1))
    else:
        report(outcomes, len(cases), arguments.all)
    return 1 if any(each.faults for each in outcomes) else 0


if __name__ == "__main__":
    sys.exit(main())
