"""A file tree that is described in memory and then saved."""
import contextlib
import os
from typing import Any

Json = dict[str, Any]


class Tree:
    """Paths are absolute, as the simulated node sees them."""

    def __init__(self) -> None:
        self.folders: set[str] = set()
        self.files: dict[str, bytes] = {}
        self.links: dict[str, str] = {}

    def folder(self, path: str) -> None:
        while path and path not in self.folders:
            self.folders.add(path)
            path = path.rpartition("/")[0]

    def file(self, path: str, data: bytes = b"") -> None:
        self.folder(path.rpartition("/")[0])
        self.files[path] = data

    def put(self, folder: str, /, **values: object) -> None:
        """One file of one line for each keyword."""
        self.folder(folder)
        for name, value in values.items():
            self.files[f"{folder}/{name}"] = f"{value}\n".encode(errors="surrogateescape")

    def link(self, path: str, target: str) -> None:
        parent = path.rpartition("/")[0]
        self.folder(parent)
        # As in sysfs, a link ends in its target's name even where that lies above it.
        above, _, name = target.rpartition("/")
        self.links.setdefault(path, f"{os.path.relpath(above, parent)}/{name}")

    def save(self, root: str) -> None:
        for path in sorted(self.folders):
            os.mkdir(root + path)
        for path, target in self.links.items():
            os.symlink(target, root + path)
        # Most files repeat, and a hard link costs neither an inode nor a block.
        saved: dict[bytes, str] = {}
        for path, data in self.files.items():
            if data in saved:
                with contextlib.suppress(OSError):  # too many links, or none allowed
                    os.link(saved[data], root + path)
                    continue
            saved[data] = root + path
            with open(root + path, "wb") as file:
                file.write(data)
