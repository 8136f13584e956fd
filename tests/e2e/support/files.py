"""Looks at, ages and damages the files under a folder."""

import os
import time
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

HOUR = timedelta(hours=1)
DAY = timedelta(days=1)


def millis(span: timedelta) -> int:
    return span // timedelta(milliseconds=1)


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def files_under(root: Path) -> set[Path]:
    """Symbolic links count as files and are not followed."""
    return {folder / name for folder, _, names in root.walk() for name in names}


def contents(root: Path) -> dict[Path, tuple[int, int, int]]:
    """Each regular file's size, time and checksum."""
    return {
        path: (path.stat().st_size, path.stat().st_mtime_ns, zlib.crc32(path.read_bytes()))
        for path in files_under(root)
        if not path.is_symlink()
    }


@contextmanager
def unchanged(root: Path) -> Iterator[None]:
    before = contents(root)
    yield
    after = contents(root)
    changed = sorted(str(p.relative_to(root)) for p in before | after if before.get(p) != after.get(p))
    assert not changed, f"{len(changed)} files were added, changed or deleted: {changed[:10]}"


@contextmanager
def nothing_deleted(root: Path) -> Iterator[None]:
    before = files_under(root)
    yield
    deleted = sorted(before - files_under(root))
    assert not deleted, f"{len(deleted)} files were deleted: {deleted[:10]}"


def set_age(path: Path, age: timedelta) -> None:
    when = time.time() - age.total_seconds()
    os.utime(path, (when, when), follow_symlinks=False)


def plant(path: Path, age: timedelta, data: bytes = b"left behind") -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    set_age(path, age)
    return path


def orphan_name() -> str:
    """A name that writers of both formats give their data files."""
    return f"{uuid.uuid4()}.parquet"


def overwrite(path: Path, data: bytes) -> None:
    """Changes a file's bytes but not its time."""
    before = path.stat()
    path.write_bytes(data)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def publish(path: Path, text: str) -> None:
    """Creates `path` whole, or fails if it exists, as a commit must."""
    staged = path.with_name(f".{path.name}.staged")
    staged.write_text(text)
    try:
        path.hardlink_to(staged)
    finally:
        staged.unlink()


@contextmanager
def truncated(path: Path, keep: int | None = None) -> Iterator[None]:
    """Cuts a file, by default in half, until the block ends."""
    whole = path.read_bytes()
    overwrite(path, whole[: len(whole) // 2 if keep is None else keep])
    yield
    overwrite(path, whole)
