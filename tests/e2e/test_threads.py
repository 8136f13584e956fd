"""A run goes on when the system will not start its threads."""

import json
import subprocess

from support.cli import BINARY, NO_HISTORY


def run_without_threads(*arguments):
    """A thread's stack is as large as the limit for stacks, so none fits into the address space."""
    limits = ["prlimit", f"--stack={8 << 30}", f"--as={4 << 30}"]
    return subprocess.run([*limits, BINARY, *arguments], capture_output=True, text=True, check=True).stdout


def test_maintain_needs_no_second_thread(table):
    rows = table.rows()
    run_without_threads("maintain", table.root, *NO_HISTORY, "--parallelism", "4")
    assert (table.rows(), len(table.stored_files())) == (rows, 1)


def test_scan_needs_no_second_thread(table):
    lines = run_without_threads("scan", table.root, "--format", "jsonl", "--parallelism", "4").splitlines()
    assert sorted(json.loads(line)["id"] for line in lines) == sorted(table.read()["id"].to_pylist())
