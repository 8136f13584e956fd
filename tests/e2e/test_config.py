"""`dredge config`: what it shows, what it commits and what it refuses."""

import pytest

from support.checks import same_rows
from support.cli import REFUSED, USAGE, dredge
from support.data import EVENTS
from support.delta import DeltaTable
from support.files import unchanged
from support.iceberg import IcebergTable
from support.settings import CHECK_OFF, FILE_RETENTION, LOG_RETENTION, each, global_name, saved, settings_in


def stored(table):
    """The properties, as delta-rs or PyIceberg reads them."""
    return table.open().metadata().configuration if table.format == "delta" else table.open().properties


@pytest.fixture
def bare(create):
    return create(EVENTS)


def test_it_shows_each_value_with_its_source_and_what_it_overrode(root, tmp_path):
    table = DeltaTable.create(root, EVENTS, properties={FILE_RETENTION: "interval 2 days", "team": "risk"})
    name = global_name(FILE_RETENTION)
    flags = [*saved(tmp_path, f"{name} 14 days"), "--conf", f"{name}=3 days", "--retain", "9d"]
    with unchanged(root):
        shown = settings_in(table.run("config", *flags))
        text = dredge("config", root, *flags).stdout
    retention = shown[FILE_RETENTION]
    assert [(one["value"], one["source"]) for one in (retention, *retention["overridden"])] == [
        ("9 days", "--retain"),
        ("interval 2 days", "table"),
        ("3 days", f"--conf ({name})"),
        ("14 days", f"{flags[1]} ({name})"),
        ("interval 1 week", "default"),
    ]
    assert shown["team"] == {"name": "team", "value": "risk", "source": "table", "overridden": []}
    assert IcebergTable.retention_setting not in shown
    assert all(part in text for part in (FILE_RETENTION, "9 days", "--retain", "interval 2 days", "risk"))


def test_set_and_unset_are_one_commit_that_keeps_the_rest(table):
    table.set_properties({"old": "1", "kept": "2"})
    before, commit = stored(table), table.commit_file()
    with same_rows(table):
        run = table.run("config", *each("--set", {"note": "a=b, ü", "dredge.retain": "9d"}), "--unset", "old")
    del before["old"]
    assert stored(table) == before | {"note": "a=b, ü", "dredge.retain": "9d"}
    assert table.commit_file() != commit and run.table["written"]["commits"] == 1
    assert "unset old (was 1)" in run.table["written"]["changes"]
    assert settings_in(run)[table.retention_setting]["source"] == "table (dredge.retain)"


def test_nothing_to_change_commits_nothing(bare):
    change = ("--set", f"{bare.target_size_setting}=64MB")
    bare.run("config", *change)
    assert stored(bare)[bare.target_size_setting] == "67108864"
    with unchanged(bare.root):
        assert bare.run("config", *change, "--unset", "absent").table["written"]["commits"] == 0


def test_a_dry_run_shows_the_result_and_changes_nothing(bare):
    with unchanged(bare.root):
        run = bare.run("config", "--set", "dredge.enabled=FALSE", "--dry-run")
    assert run.table["written"]["changes"] == ["set dredge.enabled to false"]
    assert settings_in(run)["dredge.enabled"]["value"] == "false"


@pytest.mark.parametrize(
    ("typed", "written"),
    [
        ("36h", "interval 36 hours"),
        ("2 WEEKS", "interval 2 weeks"),
        ("interval 1 week 2 days", "interval 9 days"),
        ("1000d", "interval 1000 days"),
    ],
)
def test_an_interval_is_stored_as_one_term_under_sparks_name(root, typed, written):
    table = DeltaTable.create(root, EVENTS)
    table.run("config", "--set", f"{LOG_RETENTION.lower()}={typed}")
    assert stored(table) == {LOG_RETENTION: written}


def test_a_change_prints_only_what_it_changed(bare):
    flags = ("--set", "dredge.target-size=64MB")
    assert "would set dredge.target-size" in dredge("config", bare.root, *flags, "--dry-run").stdout
    text = dredge("config", bare.root, *flags).stdout
    assert "set dredge.target-size to 64" in text and len(text.splitlines()) <= 6


@pytest.mark.parametrize("flag", ["--set", "--conf"])
def test_only_a_name_that_is_alike_is_suggested(bare, flag):
    for name in ("dredge.foo", "dredge.owner", "dredge.catalog"):
        run = bare.run("config", flag, f"{name}=1", expect=USAGE)
        assert run.names("`dredge settings` lists them") and "did you mean" not in run.stderr
    for name, meant in (
        ("dredge.target", "dredge.target-size"),
        ("dredge.orphan-age", "dredge.min-orphan-age"),
    ):
        assert bare.run("config", flag, f"{name}=1", expect=USAGE).names(f"{meant}?")


def test_a_near_miss_gets_a_suggestion_and_can_be_removed_if_the_table_holds_it(bare):
    meant = bare.retention_setting
    mistyped = meant.replace("e", "", 2)
    with unchanged(bare.root):
        for flags in (("--set", f"{mistyped}=9d"), ("--unset", mistyped)):
            assert bare.run("config", *flags, expect=USAGE).names(f"did you mean {meant}?")
    bare.set_properties({mistyped: "9d"})
    bare.run("config", "--unset", mistyped)
    assert mistyped not in stored(bare)


def test_it_mends_a_table_whose_retention_is_malformed(bare):
    bare.set_properties({bare.retention_setting: "1 month"})
    assert settings_in(bare.run("config"))[bare.retention_setting]["value"] == "1 month"
    bare.run("config", "--set", f"{bare.retention_setting}=30d")
    bare.run("vacuum")


@pytest.mark.parametrize(
    ("kind", "flag", "change", "code"),
    [
        (DeltaTable, "--set", f"{LOG_RETENTION}=1 month", USAGE),
        (DeltaTable, "--set", "delta.checkpointInterval=0", USAGE),
        (DeltaTable, "--set", "delta.checkpointInterval=3000000000", USAGE),
        (DeltaTable, "--set", "delta.appendOnly=yes", USAGE),
        (DeltaTable, "--set", "delta.fromTheFuture=1", USAGE),
        (DeltaTable, "--set", f"{global_name(LOG_RETENTION)}=9d", USAGE),
        (DeltaTable, "--set", "spark.databricks.delta.snapshotPartitions=2", USAGE),
        (DeltaTable, "--set", "history.expire.max-snapshot-age-ms=9d", USAGE),
        (DeltaTable, "--set", f"{FILE_RETENTION}=59 minutes", REFUSED),
        (DeltaTable, "--set", "delta.columnMapping.mode=name", REFUSED),
        (DeltaTable, "--set", "delta.columnMapping.maxColumnId=9", REFUSED),
        (DeltaTable, "--set", "delta.enableRowTracking=true", REFUSED),
        (DeltaTable, "--set", "delta.constraints.positive=id > 0", REFUSED),
        (DeltaTable, "--set", "delta.feature.catalogManaged=supported", REFUSED),
        (DeltaTable, "--unset", "delta.feature.appendOnly", REFUSED),
        (IcebergTable, "--set", f"{LOG_RETENTION}=9d", USAGE),
        (IcebergTable, "--set", "write.metadata.metrics.default=truncate(0)", USAGE),
        (IcebergTable, "--set", "write.parquet.compression-codec=zip", USAGE),
        (IcebergTable, "--set", "dredge.min-orphan-age=5 minutes", REFUSED),
        (IcebergTable, "--set", "schema.name-mapping.default=[]", REFUSED),
        (IcebergTable, "--set", "current-snapshot-id=1", REFUSED),
        (IcebergTable, "--unset", "format-version", REFUSED),
    ],
)
def test_one_bad_change_is_named_and_stops_them_all(root, kind, flag, change, code):
    table = kind.create(root, EVENTS)
    with unchanged(root):
        assert table.run("config", "--set", "team=risk", flag, change, expect=code).names(
            change.split("=")[0]
        )


def test_changes_that_contradict_each_other_are_refused(bare):
    with unchanged(bare.root):
        for other in (("--unset", "dredge.retain"), ("--set", "Dredge.Retain=8d")):
            assert bare.run("config", "--set", "dredge.retain=9d", *other, expect=USAGE).names(
                "dredge.retain"
            )


def test_each_way_out_that_a_refusal_names_works(root):
    table = DeltaTable.create(root, EVENTS)
    arbitrary = "spark.databricks.delta.allowArbitraryProperties.enabled=true"
    table.run("config", "--set", f"{FILE_RETENTION}=0s", "--conf", CHECK_OFF)
    table.run("config", "--set", "dredge.retain=0s", "--force")
    table.run("config", "--set", "delta.fromTheFuture=1", "--conf", arbitrary)
    assert stored(table) == {
        FILE_RETENTION: "interval 0 seconds",
        "dredge.retain": "0s",
        "delta.fromTheFuture": "1",
    }


def test_secrets_are_never_shown(bare, tmp_path):
    properties = {
        "s3.secret-access-key": "hunter2",
        "source": "postgresql://etl:hunter2@db/lake",
        "source.url": "jdbc:mysql://db/lake?user=etl&password=hunter2",
        "options": '{"apiKey": "hunter2"}',
    }
    bare.set_properties(properties)
    flags = [
        *saved(tmp_path, "spark.hadoop.fs.s3a.secret.key hunter2\nspark.sql.catalog.lake.x hunter2"),
        *each("--conf", {"spark.hadoop.fs.s3a.secret.key": "hunter2!", "spark.hadoop.fs.s3a.x": "plain"}),
        *("--set", "s3.secret-access-key=hunter2!", "--unset", "source", "--dry-run"),
    ]
    for run in (bare.run("config"), bare.run("config", *flags), dredge("config", bare.root, *flags)):
        assert "hunter2" not in run.stdout + run.stderr
        assert "s3.secret-access-key" in run.stdout and "(hidden)" in run.stdout
    assert "plain" in bare.run("config", *flags).stdout


def test_a_secret_behind_a_blank_is_not_taken_for_a_table(bare):
    run = dredge("vacuum", bare.root, "--conf", "fs.s3a.secret.key=", "hunter2", "--json", expect=USAGE)
    assert run.names("a blank stands") and "hunter2" not in run.stdout + run.stderr


def test_a_property_cannot_drive_the_terminal(bare):
    bare.set_properties({"no\x1b[2Jte": "\x1b]0;owned\x07"})
    assert "\x1b" not in dredge("config", bare.root, "--unset", "no\x1b[2Jte", "--dry-run").stdout
    text = dredge("config", bare.root).stdout
    assert "owned" in text and "\x1b" not in text


@pytest.mark.parametrize(
    ("change", "code", "cause"),
    [
        ("history.expire.max-snapshot-age-ms=6M", USAGE, "minutes or months"),
        ("dredge.retain=90m", USAGE, "minutes or months"),
        ("history.expire.max-snapshot-age-ms=30", REFUSED, "--force"),
        ("history.expire.max-ref-age-ms=30", REFUSED, "--force"),
        ("dredge.last-positions.dredge.kafka.t={}", REFUSED, "last-positions"),
    ],
)
def test_a_slip_cannot_shorten_an_iceberg_tables_history(root, change, code, cause):
    table = IcebergTable.create(root, EVENTS)
    with unchanged(root):
        assert table.run("config", "--set", change, expect=code).names(cause)
