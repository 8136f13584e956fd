"""The kinds of target. Each is a ratio within one run, or a bound on memory."""

import statistics
from collections.abc import Iterator
from dataclasses import dataclass

from race import Result, Series

MIB = 2**20


@dataclass(frozen=True)
class Verdict:
    case: str
    target: str
    measured: str
    met: bool


def _at_most(result: Result, bound: float, ratio: float, what: str) -> Verdict:
    return Verdict(result.case.name, f"at most {bound:g}× {what}", f"{ratio:.2f}×", ratio <= bound)


def faster(result: Result, times: float, than: str | None = None, ours: Series | None = None) -> Verdict:
    """Than the fastest peer, unless one is named."""
    rival = result.of(than) if than else min(result.peers, key=lambda series: series.median)
    name = than or f"the fastest peer, {rival.contender.name}"
    ratio = rival.median / (ours or result.dredge).median
    subject = f"`{ours.contender.name}` " if ours else ""
    return Verdict(
        result.case.name, f"{subject}{times:g}× as fast as {name}", f"{ratio:.2f}×", ratio >= times
    )


def near_the_floor(result: Result, times: float) -> Verdict:
    return _at_most(result, times, result.dredge.median / result.of("cat").median, "the time of `cat`")


def faster_or_at_the_floor(result: Result, times: float, than: str | None = None) -> Verdict:
    """Nothing can be much quicker than copying the bytes, so coming near that also counts."""
    lead, floor = faster(result, times, than), near_the_floor(result, 1.5)
    return floor if floor.met and not lead.met else lead


def within(result: Result, mebibytes: int) -> Verdict:
    ours = (series for series in result.series if series.contender.name.startswith("dredge"))
    peak = max(series.peak_bytes for series in ours) / MIB
    return Verdict(result.case.name, f"within {mebibytes:,} MiB", f"{peak:,.0f} MiB", peak <= mebibytes)


def good_output(result: Result) -> Iterator[Verdict]:
    """Its size, and how quickly it is read if that was timed."""

    def size(series: Series) -> int:
        assert series.output
        return series.output.size

    yield _at_most(result, 1.05, size(result.dredge) / min(map(size, result.peers)), "the smallest output")
    for query in result.case.queries:
        best = min(series.read_median(query) for series in result.peers)
        yield _at_most(result, 1.1, result.dredge.read_median(query) / best, f"the quickest {query}")


def keeps_pace(result: Result, times: float) -> Iterator[Verdict]:
    """Each of dredge's series is followed by the baseline's."""
    for ours, theirs in zip(result.series[::2], result.series[1::2], strict=True):
        yield _at_most(result, times, ours.median / theirs.median, f"the time of `{theirs.contender.name}`")


def shares_its_work(result: Result) -> Verdict:
    alone = statistics.median(t.alone for t in result.dredge.timings if t.alone is not None)
    return Verdict(result.case.name, "under 3% on one thread", f"{alone:.1%}", alone < 0.03)


def scales(small: Result, large: Result) -> Verdict:
    return _at_most(large, 12, large.dredge.median / small.dredge.median, "the time of a tenth")
