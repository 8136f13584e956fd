"""What is measured, and what it must reach."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from contenders import CAT, DELTA_RS_START, DUCKDB, DUCKDB_V2, Contender, delta_rs, dredge, pyiceberg, spark
from race import Case, Effect, Result
from spark import Spark
from tables import Recipe, compacted, deleted_by_key, deleted_by_position, written_by_spark
from targets import Verdict, faster, good_output, near_the_floor, scales, within

FORMATS = ("delta", "iceberg")
NO_HISTORY = ("--retain", "0s", "--force")

type Judge = Callable[[Sequence[Result]], Iterator[Verdict]]


@dataclass(frozen=True)
class Suite:
    cases: Sequence[Case]
    judge: Judge
    has_executors: bool = False


def _compaction(name: str, recipe: Recipe, *more: Contender, times_reads: bool = False) -> Case:
    peers = [spark(Spark.compact), *([delta_rs("compact")] if recipe.format == "delta" else []), DUCKDB]
    contenders = [dredge("compact"), *peers, *more]
    return Case(f"{recipe.format.title()} {name}", recipe, Effect.rewrites, contenders, times_reads)


def _judge_stream(results: Sequence[Result]) -> Iterator[Verdict]:
    for result in results:
        for peer in result.peers:
            yield faster(result, 10 if peer.contender.name == "Spark" else 5, peer.contender.name)
        yield near_the_floor(result, 2.5)
        yield within(result, 512)
        yield from good_output(result)


def _judge_rewrites(times: float, than: str | None = None) -> Judge:
    def judge(results: Sequence[Result]) -> Iterator[Verdict]:
        for result in results:
            yield faster(result, times, than)
            yield within(result, 256 if result.case.recipe.workload == "tiny" else 512)
            yield from good_output(result)

    return judge


def _judge_cleanup(results: Sequence[Result]) -> Iterator[Verdict]:
    for result in results:
        for peer in result.peers:
            yield faster(result, 10 if peer.contender.name == "Spark" else 1, peer.contender.name)


def _judge_scaling(results: Sequence[Result]) -> Iterator[Verdict]:
    for small, large in zip(results[::2], results[1::2], strict=True):
        yield scales(small, large)
        yield within(large, 512)


def _judge_million(results: Sequence[Result]) -> Iterator[Verdict]:
    for result in results:
        yield from (faster(result, 1, ours=ours) for ours in result.series if not ours.contender.is_peer)
        yield within(result, 1024)


def _each(times: float, than: str | None = None) -> Judge:
    return lambda results: (faster(result, times, than) for result in results)


def _against_spark(name: str, recipe: Recipe, *flags: str) -> Case:
    contenders = [dredge("compact", *flags), spark(Spark.sort if flags else Spark.compact)]
    return Case(f"{recipe.format.title()} {name}", recipe, Effect.rewrites, contenders)


def _on_cluster(table_format: str) -> Case:
    contenders = [spark(Spark.compact_with_dredge, "dredge.spark"), spark(Spark.compact)]
    return Case(f"{table_format.title()} stream", Recipe(table_format, "stream"), Effect.rewrites, contenders)


def _cleanup(recipe: Recipe, command: str, flags: Sequence[str], *peers: Contender) -> Case:
    contenders = [dredge(command, *flags), spark(getattr(Spark, command)), *peers]
    return Case(f"{recipe.format.title()} {command}", recipe, Effect.deletes, contenders)


def _tenfold(what: str, table_format: str, workload: str, scale: float, effect: Effect) -> list[Case]:
    contender = dredge("compact") if effect == Effect.rewrites else dredge("maintain", *NO_HISTORY)
    return [
        Case(
            f"{what}: {table_format.title()} {workload} × {s:g}",
            Recipe(table_format, workload, s),
            effect,
            [contender],
        )
        for s in (scale, 10 * scale)
    ]


def _million(table_format: str, peer: Contender) -> Case:
    contenders = [dredge("inspect"), dredge("maintain", "--dry-run"), spark(Spark.survey), peer]
    return Case(
        f"{table_format.title()} million", Recipe(table_format, "million"), Effect.only_reads, contenders
    )


SUITES = {
    "stream": Suite(
        [_compaction("stream", Recipe(f, "stream"), DUCKDB_V2, CAT, times_reads=True) for f in FORMATS],
        _judge_stream,
    ),
    "writers": Suite(
        [
            *(_compaction("all dictionaries", Recipe(f, "stream", dictionary="all")) for f in FORMATS),
            _compaction("by Spark", Recipe("delta", "stream", change=written_by_spark)),
        ],
        _judge_rewrites(2.5),
    ),
    "small": Suite(
        [_compaction(name, Recipe(f, name)) for name in ("tiny", "partitioned") for f in FORMATS],
        _judge_rewrites(4),
    ),
    "deletes": Suite(
        [
            _against_spark("vectors", Recipe("delta", "stream", change=deleted_by_position)),
            _against_spark("positions", Recipe("iceberg", "stream", change=deleted_by_position)),
            _against_spark("equality", Recipe("iceberg", "stream", change=deleted_by_key)),
        ],
        _judge_rewrites(3, "Spark"),
    ),
    "sort": Suite(
        [_against_spark("sort", Recipe(f, "stream"), "--sort-by", "user_id") for f in FORMATS],
        _judge_rewrites(3, "Spark"),
    ),
    "cleanup": Suite(
        [
            _cleanup(Recipe("delta", "tiny"), "checkpoint", (), delta_rs("checkpoint")),
            _cleanup(Recipe("delta", "tiny"), "expire", (), delta_rs("expire")),
            _cleanup(Recipe("delta", "tiny", change=compacted), "vacuum", NO_HISTORY, delta_rs("vacuum")),
            _cleanup(Recipe("iceberg", "tiny"), "expire", (), pyiceberg("expire")),
            _cleanup(Recipe("iceberg", "tiny"), "vacuum", ()),
        ],
        _judge_cleanup,
    ),
    "maintain": Suite([_cleanup(Recipe("iceberg", "tiny"), "maintain", NO_HISTORY)], _judge_cleanup),
    "scaling": Suite(
        [
            *_tenfold("files", "delta", "tiny", 1, Effect.rewrites),
            *_tenfold("rows", "delta", "stream", 1, Effect.rewrites),
            *_tenfold("snapshots", "iceberg", "tiny", 0.1, Effect.deletes),
        ],
        _judge_scaling,
    ),
    "million": Suite(
        [_million("delta", delta_rs("survey")), _million("iceberg", pyiceberg("survey"))], _judge_million
    ),
    "cluster": Suite([_on_cluster(f) for f in FORMATS], _each(3, "Spark"), has_executors=True),
    "start": Suite(
        [
            Case(
                "one file",
                Recipe("delta", "tiny", 1e-5),
                Effect.only_reads,
                [dredge("inspect"), DELTA_RS_START],
            )
        ],
        _each(3, "delta-rs"),
    ),
}
