"""An output folder that never loses a user's file, and never holds half a file.

The folder's manifest lists the checksums of the files we wrote. Any other file is the user's.
"""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from mixlasso.data.names import quoted
from mixlasso.errors import InputError
from mixlasso.files import write_atomically

MANIFEST = ".mixlasso.json"
FORMAT_VERSION = 1

Checksums = dict[str, list[str]]


@dataclass(frozen=True)
class OutputFolder:
    """The folder at `path`. With `overwrite`, users' files in the way are replaced too."""

    path: Path
    overwrite: bool = False

    def check(self, names: Iterable[str]) -> None:
        """Refuse, before any work, if a file of these names could not be written."""
        self.path.mkdir(parents=True, exist_ok=True)
        with self._lock():
            self._require_ours(names, self._written())

    def publish(self, draft: Path) -> None:
        """Put every file under `draft` in place, and clear our old files from its subfolders."""
        names = [f.relative_to(draft).as_posix() for f in sorted(draft.rglob("*")) if f.is_file()]
        with self._lock(), tempfile.TemporaryDirectory(dir=self.path, prefix=".mixlasso-") as near:
            written = self._written()
            self._require_ours(names, written)
            # A rename is atomic only within one file system.
            shutil.copytree(draft, near, dirs_exist_ok=True, copy_function=shutil.copyfile)
            new = {name: [_checksum(Path(near, name))] for name in names}
            # Until the last rename, the old and the new version of a file are both ours.
            self._record(written | {name: written.get(name, []) + new[name] for name in names})
            for name in names:
                (self.path / name).parent.mkdir(exist_ok=True)
                Path(near, name).replace(self.path / name)
            for name in [name for name in written if name not in new and "/" in name]:
                if (draft / name).parent.is_dir() and self._is_ours(name, written):
                    (self.path / name).unlink(missing_ok=True)
                    del written[name]
            self._record(written | new)

    def _lock(self) -> FileLock:
        return FileLock(self.path / ".mixlasso.lock")

    def _written(self) -> Checksums:
        try:
            stored = json.loads((self.path / MANIFEST).read_text("utf-8"))
            files = stored["files"] if stored["version"] == FORMAT_VERSION else {}
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return {}
        inside = self.path.resolve()
        return {k: v for k, v in files.items() if (inside / k).resolve().is_relative_to(inside)}

    def _record(self, files: Checksums) -> None:
        stored = {"version": FORMAT_VERSION, "files": files}
        write_atomically(self.path / MANIFEST, json.dumps(stored, indent=1).encode())

    def _is_ours(self, name: str, written: Checksums) -> bool:
        path = self.path / name
        return not path.exists() or (path.is_file() and _checksum(path) in written.get(name, []))

    def _require_ours(self, names: Iterable[str], written: Checksums) -> None:
        theirs = [] if self.overwrite else [n for n in names if not self._is_ours(n, written)]
        if theirs:
            raise InputError(
                f"{quoted(theirs, 3)} in {self.path} was edited, or not written by this command. "
                "Move it, choose another folder with -o, or pass --overwrite."
            )


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
