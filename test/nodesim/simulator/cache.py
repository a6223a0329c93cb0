"""Folders that are built once and then shared by all runs of one user."""
from __future__ import annotations

import hashlib
import os

TYPE_CHECKING = False  # importing typing would slow each start
if TYPE_CHECKING:
    from collections.abc import Callable


def read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def outer_uid() -> int:
    """Under `unshare -r` every user is root, but cannot use root's cache."""
    try:
        _, outer, count = map(int, read("/proc/self/uid_map").split())
    except (OSError, ValueError):
        return os.getuid()
    return outer if count == 1 else os.getuid()


def home() -> str:
    path = os.path.abspath(f"{os.environ.get('TMPDIR') or '/tmp'}/nodesim-{outer_uid()}")
    os.makedirs(path, 0o755, exist_ok=True)
    # A library is loaded from here.
    if os.lstat(path).st_uid != os.getuid():
        raise PermissionError(f"{path} belongs to another user; set TMPDIR")
    return path


def built(kind: str, source: bytes, build: Callable[[str], None]) -> str:
    """The folder that build() fills, once for each source."""
    place = f"{home()}/{kind}-{hashlib.sha256(source).hexdigest()[:16]}"
    if not os.path.exists(place):
        build_once(place, build)
    return place


def build_once(place: str, build: Callable[[str], None]) -> None:
    import fcntl
    import shutil

    # The lock saves double work; the rename hides a half-built folder.
    with open(f"{place}.lock", "wb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if os.path.exists(place):
            return
        draft = f"{place}.draft"
        shutil.rmtree(draft, ignore_errors=True)
        umask = os.umask(0o022)
        try:
            os.mkdir(draft)
            build(draft)
            os.rename(draft, place)
        finally:
            os.umask(umask)
            shutil.rmtree(draft, ignore_errors=True)
