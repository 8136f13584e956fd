"""One timed run of dredge or of a peer, on a freshly restored table."""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum, auto
from pathlib import Path

from spark import Job, Spark
from support.cli import BINARY
from tables import Subject

HERE = Path(__file__).resolve().parent


class WrongResult(Exception):
    """A contender failed or changed the rows, so its time means nothing."""


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_bytes: int | None = None
    # The share of the processor time that dredge spent on one thread, which it logs with --verbose.
    alone: float | None = None


@dataclass(frozen=True)
class Track:
    """What every contender of a run shares."""

    threads: int
    spark: Spark
    binary: Path = BINARY


class Output(Enum):
    table = auto()
    loose_files = auto()
    nothing = auto()


@dataclass(frozen=True)
class Contender:
    name: str
    run: Callable[[Subject, Track], Timing]
    output: Output = Output.table
    # Untimed runs before the timed ones.
    warm_ups: int = 0
    # False for what is shown beside the peers, and is none.
    is_peer: bool = True
    deletes_files: bool = True


def timed(*command: object, stdin: str = "") -> tuple[Timing, str]:
    """Also gives what the command printed."""
    launcher = [sys.executable, "-S", str(HERE / "timed.py")]
    result = subprocess.run([*launcher, *map(str, command)], input=stdin, capture_output=True, text=True)
    if result.returncode != 0:
        raise WrongResult(f"it exited with {result.returncode}: {result.stderr.strip()}")
    *printed, seconds, peak = result.stdout.rsplit(maxsplit=2)
    used = re.search(r"processor: (\S+) s in all, (\S+) s on one thread", result.stderr)
    alone = float(used[2]) / float(used[1]) if used else None
    return Timing(float(seconds), int(peak), alone), "".join(printed)


def _flushed(timing: Timing) -> Timing:
    start = time.perf_counter()
    os.sync()
    return replace(timing, seconds=timing.seconds + time.perf_counter() - start)


def _in_python(job: str, subject: Subject, track: Track, folder: Path, stdin: str = "") -> Timing:
    arguments = (job, track.threads, subject.codec, folder)
    timing, seconds = timed(sys.executable, HERE / "peers.py", *arguments, stdin=stdin)
    return Timing(float(seconds), timing.peak_bytes)


def dredge(command: str, *flags: str) -> Contender:
    def run(subject: Subject, track: Track) -> Timing:
        # The flag also limits the threads that only wait for the disk, which the peers have too.
        threads = () if track.threads == os.process_cpu_count() else ("--parallelism", track.threads)
        return _flushed(timed(track.binary, command, subject.root, *flags, *threads)[0])

    return Contender(
        " ".join(["dredge", command, *(f for f in flags if f == "--dry-run")]), run, is_peer=False
    )


def baseline(ours: Contender, binary: Path) -> Contender:
    """The same command, run by another build of dredge."""
    name = ours.name.replace("dredge", "baseline")
    return replace(ours, name=name, run=lambda s, track: ours.run(s, replace(track, binary=binary)))


def spark(job: Job, name: str = "Spark") -> Contender:
    def run(subject: Subject, track: Track) -> Timing:
        track.spark.forget()
        start = time.perf_counter()
        job(track.spark, subject.table)
        return _flushed(Timing(time.perf_counter() - start, track.spark.peak_bytes()))

    return Contender(name, run, warm_ups=1, is_peer=name == "Spark")


def delta_rs(job: str) -> Contender:
    return Contender("delta-rs", lambda s, track: _in_python(f"delta-rs.{job}", s, track, s.root))


def pyiceberg(job: str) -> Contender:
    return Contender(
        "PyIceberg", lambda s, track: _in_python(f"pyiceberg.{job}", s, track, s.root), deletes_files=False
    )


def _duckdb(job: str) -> Callable[[Subject, Track], Timing]:
    def run(subject: Subject, track: Track) -> Timing:
        partitions = subject.table.partitions().items()
        files = {f"day={key[0]}" if key else "all": sorted(map(str, paths)) for key, paths in partitions}
        return _in_python(f"duckdb.{job}", subject, track, subject.scratch, json.dumps(files))

    return run


def duckdb_sort(column: str) -> Contender:
    return Contender("DuckDB", _duckdb(f"V1.{column}"), Output.loose_files)


def _cat(subject: Subject, _: Track) -> Timing:
    paths = sorted(subject.table.live_files())
    return Timing(
        timed("sh", "-c", 'cat "$@" >"$0" && sync "$0"', subject.scratch / "all", *paths)[0].seconds
    )


def _import_and_load(subject: Subject, _: Track) -> Timing:
    program = "import deltalake, sys; deltalake.DeltaTable(sys.argv[1])"
    return timed(sys.executable, "-c", program, subject.root)[0]


DUCKDB = Contender("DuckDB", _duckdb("V1"), Output.loose_files)
DUCKDB_V2 = Contender("DuckDB, v2 encodings", _duckdb("V2"), Output.loose_files, is_peer=False)
CAT = Contender("cat", _cat, Output.nothing, is_peer=False)
DELTA_RS_START = Contender("delta-rs", _import_and_load)
