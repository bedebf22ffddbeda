"""Outcomes saved as they come, in one SQLite file."""

import secrets
import sqlite3
import threading
import warnings
from contextlib import closing, suppress
from pathlib import Path

from cfe_guard._files import InputError

DEFAULT_STORE = Path(".cfe-guard", "results.sqlite3")
SCHEMA_VERSION = 1
# SQLite keeps it in bytes 68 to 71 of the file.
_APPLICATION_ID = b"cfeg"
_SCHEMA = f"""
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    PRAGMA application_id = {int.from_bytes(_APPLICATION_ID)};
    PRAGMA user_version = {SCHEMA_VERSION};
    CREATE TABLE IF NOT EXISTS outcomes (key BLOB PRIMARY KEY, json TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS unfinished (
        command TEXT, key BLOB, json TEXT NOT NULL, PRIMARY KEY (command, key)
    );
"""
_INSERT = {
    "outcomes": "INSERT OR REPLACE INTO outcomes VALUES (?, ?)",
    "unfinished": "INSERT OR REPLACE INTO unfinished VALUES (?, ?, ?)",
}


class Store:
    """JSON texts by the hash of what produced them. Threads and processes can share one.

    A lasting text serves any later command. Any other serves only the `command` that saved it,
    until that finishes. Each `put` is a transaction of its own, so a kill loses nothing that had
    finished. With no path the store is temporary.

    Raises:
        InputError: The file can't be opened as a store. Later methods raise `sqlite3.Error`.
    """

    def __init__(self, path: Path | None, command: str) -> None:
        self._lock = threading.Lock()
        self._command, self.name = command, path or "the temporary folder"
        try:
            self._db = _open_or_rescue(path) if path else _open("")
        except (OSError, sqlite3.Error) as error:
            cause = f"not usable as a store of results: {error}. Name another with --store"
            raise InputError(self.name, None, cause) from error

    def get(self, key: bytes, *, lasting: bool) -> bytes | None:
        # As bytes, because damage inside a row needn't leave valid UTF-8.
        select = "SELECT CAST(json AS BLOB) FROM "
        if lasting:
            rows = self._run(select + "outcomes WHERE key = ?", key)
        else:
            rows = self._run(
                select + "unfinished WHERE command = ? AND key = ?", self._command, key
            )
        return rows[0][0] if rows else None

    def put(self, key: bytes, text: str, *, lasting: bool) -> None:
        if lasting:
            self._run(_INSERT["outcomes"], key, text)
        else:
            self._run(_INSERT["unfinished"], self._command, key, text)

    def is_resuming(self) -> bool:
        return bool(self._run("SELECT 1 FROM unfinished WHERE command = ? LIMIT 1", self._command))

    def forget_command(self) -> None:
        self._run("DELETE FROM unfinished WHERE command = ?", self._command)

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def _run(self, statement: str, *values: object) -> list[tuple[bytes]]:
        with self._lock:
            return self._db.execute(statement, values).fetchall()


class _Damaged(sqlite3.DatabaseError):
    """SQLite's own check found a fault."""

    sqlite_errorcode = sqlite3.SQLITE_CORRUPT


def _open(path: Path | str) -> sqlite3.Connection:
    db = sqlite3.connect(path, timeout=60, isolation_level=None, check_same_thread=False)
    try:
        owner, version, tables = db.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) "
            "FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if tables and owner != int.from_bytes(_APPLICATION_ID):
            raise sqlite3.Error("it belongs to another program")
        if version > SCHEMA_VERSION:
            raise sqlite3.Error("it comes from a newer cfe-guard")
        # Damage must show now, and not once calls have been paid for.
        if db.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
            raise _Damaged("it fails SQLite's integrity check")
        db.executescript(_SCHEMA)
    except BaseException:
        db.close()
        raise
    return db


def _open_or_rescue(path: Path) -> sqlite3.Connection:
    _make_folder(path.parent)
    try:
        return _open(path)
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) or not _is_ours(path):
            raise
        damaged = path.with_name(f"{path.name}.damaged-{secrets.token_hex(3)}")
        path.rename(damaged)
        db = _open(path)
        count = _copy_readable(damaged, db)
        warnings.warn(
            f"The store {path} is damaged ({error}). The {count:,} results that could be read are "
            f"in a new one, and the old file is kept as {damaged}.",
            stacklevel=2,
        )
        return db


def _is_ours(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(72)[68:] == _APPLICATION_ID


def _copy_readable(damaged: Path, db: sqlite3.Connection) -> int:
    """Read each table from both ends, as far as the damage allows."""
    with closing(sqlite3.connect(damaged)) as old:
        # This makes SQLite read a file that has been cut short.
        old.execute("PRAGMA writable_schema = ON")
        for table, insert in _INSERT.items():
            for order in ("ASC", "DESC"):
                with suppress(sqlite3.DatabaseError):
                    db.executemany(
                        insert, old.execute(f"SELECT * FROM {table} ORDER BY rowid {order}")
                    )
    return sum(db.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in _INSERT)


def _make_folder(folder: Path) -> None:
    if not folder.is_dir():
        folder.mkdir(parents=True, exist_ok=True)
        if folder.name == DEFAULT_STORE.parent.name:
            # Saved results quote references, which an organiser may be keeping secret.
            (folder / ".gitignore").write_text("*\n")
