"""What a run that nobody watches prints."""

import json
from datetime import datetime

import pytest

from support.cli import FAILED, PARTIAL, USAGE, dredge
from support.data import EVENTS, events
from support.delta import DeltaTable


def records(run):
    lines = [json.loads(line) for line in run.stderr.splitlines()]
    assert all(line.keys() == {"time", "level", "table", "event", "message"} for line in lines)
    assert all(datetime.fromisoformat(line["time"]).tzinfo for line in lines)
    return lines


def test_a_quiet_run_prints_only_errors(table, tmp_path):
    run = dredge("maintain", table.root, "--quiet")
    assert (run.stdout, run.stderr, len(table.live_files())) == ("", "", 1)
    failed = dredge("maintain", table.root, tmp_path / "nowhere", "--quiet", expect=PARTIAL)
    assert failed.stdout == ""
    assert "nowhere" in failed.stderr
    assert table.run("maintain", "--quiet").table["status"] == "ok"


def test_a_verbose_run_tells_each_decision_commit_and_step(table):
    run = table.run("maintain", "--verbose", "--log-format", "json")
    assert [line["event"] for line in records(run)] == [
        "planned",
        "committed",
        *["step"] * 4,
        "processor",
        "done",
    ]
    assert {line["table"] for line in records(run) if line["event"] != "processor"} == {run.table["table"]}
    assert "step: vacuum: " in dredge("maintain", table.root, "--verbose").stderr


def test_a_json_log_has_a_line_for_each_table_and_each_error(table, tmp_path):
    run = dredge("maintain", table.root, tmp_path / "nowhere", "--log-format", "json", expect=PARTIAL)
    assert sorted(line["level"] for line in records(run)) == ["error", "info", "info"]
    assert any("rewrote 4 files as 1" in line["message"] for line in records(run))
    quiet = dredge("maintain", tmp_path / "nowhere", "--log-format=json", "--quiet", expect=FAILED)
    assert [line["level"] for line in records(quiet)] == ["error"]


@pytest.mark.parametrize("mistake", [["--nope"], ["--quiet", "--verbose"]], ids=str)
def test_a_mistake_in_the_flags_is_logged_as_json_too(delta, mistake):
    run = dredge("maintain", delta.root, *mistake, "--log-format", "json", expect=USAGE)
    assert records(run)[0]["event"] == "usage"


@pytest.mark.parametrize("form", ["text", "json"])
def test_a_partitions_value_stays_text(root, form):
    table = DeltaTable.create(root, EVENTS, partition_by=["day"])
    table.append(*(events(number, day="a\n\x1b[31m\x9b") for number in range(2)))
    stderr = table.run("compact", "--verbose", "--log-format", form).stderr
    assert len(stderr.splitlines()) == 5
    assert not {"\x1b", "\x9b"} & set(stderr)
