"""Spark and Java's Iceberg can overwrite a commit by path, even on a local disk."""

import os
import shutil

import pytest

from support.cli import NO_LEFTOVERS, OK, PARTIAL
from support.data import events
from support.delta import DeltaTable
from support.faults import Faulty, restored, resume
from support.files import files_under
from support.rows import Rows


@pytest.mark.parametrize("moment", ["after the commit", "before the next write"])
def test_nothing_relies_on_a_commit_that_was_overwritten(table, moment, tmp_path):
    """The overwriting commit has the size and the time of ours, so only its bytes tell them apart."""
    rival = tmp_path / "rival"
    with restored(table.root):
        table.append(events(4))
        shutil.copytree(table.root, rival)
        theirs = table.commit_file()
    faulty = Faulty(table.arguments("maintain", *NO_LEFTOVERS), tmp_path / "calls")
    with restored(table.root):
        faulty.run().expect(OK)
    names = [call.name for call in faulty.calls()]
    pause = names.index("commit") + 1
    if moment == "before the next write":
        pause = next(n for n in range(pause, len(names)) if names[n] in ("commit", "create", "replace"))
    before = files_under(table.root)

    with faulty.paused(pause) as process:
        ours = theirs.stat()
        shutil.copytree(rival, table.root, dirs_exist_ok=True)
        with theirs.open("ab") as file:
            file.write(b" " * (ours.st_size - file.tell()))
        os.utime(theirs, ns=(ours.st_atime_ns, ours.st_mtime_ns))
        run = resume(process).expect(PARTIAL)

    assert run.names("overwrote") and run.names(theirs.name)
    assert before <= files_under(table.root)
    assert table.rows() == Rows.of(*map(events, range(5)))
    assert not isinstance(table, DeltaTable) or not table.checkpoints()
