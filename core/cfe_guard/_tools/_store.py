"""Outcomes saved as they come, in one SQLite file."""

import sqlite3
import threading
from pathlib import Path

from cfe_guard._files import InputError

DEFAULT_STORE = Path(".cfe-guard", "results.sqlite3")
SCHEMA_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"cfeg")


class Store:
    """JSON texts by the hash of what produced them. Threads and processes can share one.

    Each `put` is a transaction of its own, so a kill loses nothing that had finished.
    With no path the store is temporary.
    """

    def __init__(self, path: Path | None) -> None:
        self._lock = threading.Lock()
        try:
            if path is not None:
                _make_folder(path.parent)
            self._db = sqlite3.connect(
                path or "", timeout=60, isolation_level=None, check_same_thread=False
            )
        except (OSError, sqlite3.Error) as error:
            raise InputError(path or "", None, f"results can't be saved there: {error}") from error
        try:
            self._prepare()
        except sqlite3.Error as error:
            self._db.close()
            raise InputError(
                path or "", None, f"not usable as a store of results: {error}"
            ) from error

    def _prepare(self) -> None:
        owner, version, tables = self._db.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) "
            "FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if tables and owner != _APPLICATION_ID:
            raise sqlite3.Error("it belongs to another program")
        if version > SCHEMA_VERSION:
            raise sqlite3.Error("it comes from a newer cfe-guard")
        self._db.executescript(
            f"""
            PRAGMA journal_mode = WAL;
            PRAGMA synchronous = NORMAL;
            PRAGMA application_id = {_APPLICATION_ID};
            PRAGMA user_version = {SCHEMA_VERSION};
            CREATE TABLE IF NOT EXISTS outcomes (key BLOB PRIMARY KEY, json TEXT NOT NULL);
            """
        )

    def get(self, key: bytes) -> str | None:
        with self._lock:
            row = self._db.execute("SELECT json FROM outcomes WHERE key = ?", (key,)).fetchone()
        return row[0] if row else None

    def put(self, key: bytes, text: str) -> None:
        with self._lock:
            self._db.execute("INSERT OR REPLACE INTO outcomes VALUES (?, ?)", (key, text))

    def close(self) -> None:
        with self._lock:
            self._db.close()


def _make_folder(folder: Path) -> None:
    if not folder.is_dir():
        folder.mkdir(parents=True, exist_ok=True)
        if folder.name == DEFAULT_STORE.parent.name:
            # Saved results quote references, which an organiser may be keeping secret.
            (folder / ".gitignore").write_text("*\n")
