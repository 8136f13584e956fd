"""The benchmark's tables, built once and restored for each test."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from support.cli import REPO
from support.delta import DeltaTable
from support.iceberg import IcebergTable
from support.table import Table

# `tiny` still has more commits than Iceberg's metadata log holds.
SMALL_SCALE = {"tiny": 0.015, "stream": 0.02, "partitioned": 0.02, "million": 0.25}


class Workloads:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def _restore(self, table_format: str, name: str, full: bool) -> Path:
        scale = 1 if full else SMALL_SCALE[name]
        # An Iceberg table records where it was built, so every copy goes back to that place.
        root = self._folder / f"{table_format}-{name}-{scale}"
        original = root.with_name(root.name + ".orig")
        shutil.rmtree(root, ignore_errors=True)
        if not original.exists():
            script = REPO / "bench/make_table.py"
            subprocess.run([sys.executable, script, table_format, name, root, f"--scale={scale}"], check=True)
            root.rename(original)
        # `million` is made of links, and is too large without.
        return shutil.copytree(original, root, copy_function=os.link if name == "million" else shutil.copy2)

    def delta(self, name: str, full: bool = False) -> DeltaTable:
        return DeltaTable(self._restore("delta", name, full))

    def iceberg(self, name: str, full: bool = False) -> IcebergTable:
        return IcebergTable(self._restore("iceberg", name, full))

    def table(self, table_format: str, name: str, full: bool = False) -> Table:
        return self.delta(name, full) if table_format == "delta" else self.iceberg(name, full)
