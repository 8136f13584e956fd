"""A secret that lands in the wrong place on the command line is shown in no message and no report."""

import pytest

from support.cli import dredge
from support.data import EVENTS, events
from support.delta import DeltaTable

SLIPS = [
    "jdbc:postgresql://127.0.0.1:1/db?user=me&password=hunter2",
    "jdbc:postgresql://me:hunter2@127.0.0.1:1/db",
    "postgresql://me:hun/hunter2@127.0.0.1:1/db",
    "me:hunter2@127.0.0.1:1/db",
    "fs.s3a.secret.key=hun/ter hunter2",
    "dredge.catalog.credential=id:hunter2",
    "AWS_SECRET_ACCESS_KEY=hun/hunter2",
    "password=hunter2",
]

PLACES = [
    "SLIP",
    "inspect SLIP",
    "inspect TABLE SLIP",
    "inspect TABLE SLIP --retain never",
    "inspect TABLE --exclude SLIP",
    "inspect TABLE --retain SLIP",
    "inspect TABLE --properties-file SLIP",
    "history SLIP",
    "history SLIP TABLE",
    "scan SLIP --output out.csv --json",
    "scan SLIP --json",
    "append TABLE SLIP",
    "create SLIP --table-format delta --schema a:int",
    "create new --table-format delta --like SLIP",
    "config TABLE --unset SLIP --dry-run",
]


@pytest.mark.parametrize("slip", SLIPS)
def test_a_misplaced_secret_is_not_shown(tmp_path, monkeypatch, slip):
    monkeypatch.chdir(tmp_path)
    DeltaTable.create(tmp_path / "table", EVENTS).append(events(0))
    for place in PLACES:
        words = [{"SLIP": slip, "TABLE": "table"}.get(word, word) for word in place.split()]
        for shape in ([], ["--json"]):
            run = dredge(*words, *shape, expect=range(8))
            assert "hunter2" not in run.stdout + run.stderr, words


def test_a_table_in_a_folder_that_looks_like_a_secret_is_maintained(tmp_path):
    table = DeltaTable.create(tmp_path / "token=7", EVENTS)
    table.append(events(0), events(1))
    assert dredge("compact", table.root, "--json").table["table"] == str(table.root)
    assert len(table.live_files()) == 1
