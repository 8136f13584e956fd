"""Several names, patterns and warehouse folders: each table is on its own, and one report covers all."""

from pathlib import Path

import pytest

from support.cli import FAILED, NO_HISTORY, PARTIAL, USAGE, dredge
from support.data import EVENTS, events
from support.delta import DeltaTable
from support.files import DAY, overwrite, plant, unchanged
from support.iceberg import IcebergTable

FILES = {"sales.db/orders": 3, "sales.db/orders_tmp": 2, "logs/web/clicks": 5}


@pytest.fixture
def tables(tmp_path):
    made = {}
    for (name, files), kind in zip(FILES.items(), (DeltaTable, IcebergTable, IcebergTable), strict=True):
        made[name] = kind.create(tmp_path / name, EVENTS)
        made[name].append(*(events(number) for number in range(files)))
    return made


def statuses(run, warehouse):
    return {str(Path(each["table"]).relative_to(warehouse)): each["status"] for each in run.report["tables"]}


def compacted(tables):
    return {name for name, table in tables.items() if len(table.live_files()) == 1}


def test_a_warehouse_stands_for_its_tables_and_nothing_else_in_it_is_touched(tmp_path, tables):
    rows = {name: table.rows() for name, table in tables.items()}
    stray = plant(tmp_path / "sales.db/plain/day=1/old.parquet", 100 * DAY)
    nested = DeltaTable.create(tmp_path / "sales.db/orders/inner", EVENTS)
    (tmp_path / "link").symlink_to(tmp_path / "logs")

    with unchanged(nested.root):
        run = dredge("maintain", tmp_path, "--json", *NO_HISTORY)

    assert statuses(run, tmp_path) == dict.fromkeys(FILES, "ok")
    assert compacted(tables) == FILES.keys() and stray.exists()
    assert {name: table.rows() for name, table in tables.items()} == rows


def test_a_search_finds_tables_at_any_depth_and_says_where_it_stopped(tmp_path):
    lake = tmp_path / "lake"
    found = ["a", "prod/eu/sales/2026/q1/orders", "env=prod/region=eu/orders", "env=test"]
    for name in (*found, ".Trash/1/t", ".Trash/2/t", "db/_old", "../elsewhere/t"):
        DeltaTable.create(lake / name, EVENTS)
    plant(lake / "db/_temporary/0/part", DAY)
    (lake / "db/link").symlink_to(tmp_path / "elsewhere")
    (lake / "loop").symlink_to(lake)
    expected = dict.fromkeys(found, "ok") | dict.fromkeys([".Trash", "db/_old", "db/link"], "skipped")

    for name in (lake, lake / "*"):
        assert statuses(dredge("compact", name, "--json"), lake) == expected
    for command in ("inspect", "compact"):
        assert "db/link: this is a link" in dredge(command, lake).stdout
    assert statuses(dredge("compact", lake, lake / "db/_old", "--json"), lake) == expected | {"db/_old": "ok"}
    assert statuses(dredge("compact", lake / "db/_*", "--json"), lake) == {"db/_old": "ok"}
    assert "db/_old: this folder is hidden" in dredge("compact", lake / "db", expect=FAILED).stderr


def test_a_pattern_says_which_nested_namespaces_it_leaves_out(tmp_path, tables):
    catalog = ["--catalog", "lake", "--json"]
    for name, value in (
        ("", "org.apache.iceberg.spark.SparkCatalog"),
        (".type", "hadoop"),
        (".warehouse", tmp_path),
    ):
        catalog += ["--conf", f"spark.sql.catalog.lake{name}={value}"]
    IcebergTable.create(tmp_path / "logs/top", EVENTS)

    def outcomes(*names):
        return {each["table"]: each["status"] for each in dredge("verify", *names, *catalog).report["tables"]}

    assert outcomes("logs.*") == {"logs.top": "ok", "logs.web.*": "skipped"}
    assert outcomes("logs.*", "logs.*.*") == {"logs.top": "ok", "logs.web.clicks": "ok"}


def test_one_failure_does_not_stop_the_rest(tmp_path, tables):
    broken = tables.pop("logs/web/clicks")
    overwrite(broken.commit_file(), b"{")
    arguments = ("compact", broken.root, tmp_path / "absent", tmp_path / "sales.db")

    run = dredge(*arguments, "--json", expect=PARTIAL)

    expected = {"logs/web/clicks": "failed", "absent": "failed"} | dict.fromkeys(tables, "ok")
    assert statuses(run, tmp_path) == expected
    assert compacted(tables) == tables.keys()
    assert str(broken.root) in run.stderr and "absent" in run.stderr
    assert "4 tables: 2 ok, 2 failed" in dredge(*arguments, expect=PARTIAL).stdout


@pytest.mark.parametrize(
    ("names", "exclude", "chosen"),
    [
        (["sales.db/*_tmp"], [], {"sales.db/orders_tmp"}),
        (["sales.db", "sales.db/orders"], [], {"sales.db/orders", "sales.db/orders_tmp"}),
        ([""], ["*_tmp", "*_none"], {"sales.db/orders", "logs/web/clicks"}),
        ([""], ["Orders"], {"sales.db/orders_tmp", "logs/web/clicks"}),
        ([""], ["sales.db/"], {"logs/web/clicks"}),
    ],
)
def test_patterns_and_exclusions_choose_each_table_once(tmp_path, tables, names, exclude, chosen):
    flags = [word for pattern in exclude for word in ("--exclude", pattern)]

    run = dredge("compact", *(tmp_path / name for name in names), *flags, "--json")

    assert len(run.report["tables"]) == len(chosen)
    assert compacted(tables) == chosen


@pytest.mark.parametrize(
    "spelling", ["{}/sales.db/orders", "file://{}/sales.db/orders/", "../sales.db/orders"]
)
def test_an_excluded_table_is_known_by_any_spelling(tmp_path, tables, monkeypatch, spelling):
    monkeypatch.chdir(tmp_path / "logs")

    dredge("compact", "..", "--exclude", spelling.format(tmp_path))

    assert compacted(tables) == FILES.keys() - {"sales.db/orders"}


@pytest.mark.parametrize(
    ("name", "flags", "code", "cause"),
    [
        ("sales.db/x*", [], FAILED, "no table matches"),
        ("", ["--exclude", "odrers"], USAGE, "odrers"),
        ("", ["--exclude", "*"], USAGE, "leaves no table"),
    ],
)
def test_a_choice_of_nothing_is_an_error(tmp_path, tables, name, flags, code, cause):
    with unchanged(tmp_path):
        assert dredge("maintain", tmp_path / name, *flags, "--json", expect=code).names(cause)


def test_inspect_ranks_the_tables_by_need(tmp_path, tables):
    ranked = sorted(FILES, key=FILES.get, reverse=True)

    with unchanged(tmp_path):
        assert list(statuses(dredge("inspect", tmp_path, "--json"), tmp_path)) == ranked
        lines = dredge("inspect", tmp_path).stdout.splitlines()

    assert [line.split()[0] for line in lines[2:]] == [str(tmp_path / name) for name in ranked]
    assert "5 → 1" in lines[2]
