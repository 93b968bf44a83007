"""The journal's schema, as numbered steps. A released step is never edited: add the next one."""

APPLICATION_ID = 0x46414A4C  # "FAJL", which tells a journal from any other SQLite file


def _forbid(table: str, change: str) -> str:
    refusal = "SELECT RAISE(ABORT, 'the journal keeps what was saved')"
    return f"CREATE TRIGGER {table}_refuse_{change.lower()} BEFORE {change} ON {table} BEGIN {refusal}; END"


MIGRATIONS: dict[int, list[str]] = {
    1: [
        f"PRAGMA application_id = {APPLICATION_ID}",
        "CREATE TABLE identity (laptop TEXT NOT NULL)",
        "INSERT INTO identity VALUES (lower(hex(randomblob(8))))",
        # All but `number` and `uid` repeat the newest version, for the indexes. Times are Unix seconds.
        """CREATE TABLE entries (
            number INTEGER PRIMARY KEY,
            uid TEXT NOT NULL UNIQUE,
            version INTEGER UNIQUE REFERENCES versions,
            kind TEXT,
            field TEXT,
            at INTEGER,
            struck INTEGER,
            re_entry INTEGER,
            harvest INTEGER
        )""",
        "CREATE INDEX entries_by_time ON entries (struck, at, number, kind, version)",
        "CREATE INDEX entries_by_field ON entries (struck, field, kind, at, re_entry, harvest)",
        """CREATE TABLE versions (
            id INTEGER PRIMARY KEY,
            uid TEXT NOT NULL UNIQUE,
            entry INTEGER NOT NULL REFERENCES entries,
            revision INTEGER NOT NULL,
            saved TEXT NOT NULL,
            reason TEXT NOT NULL,
            record TEXT NOT NULL,
            crc INTEGER NOT NULL
        )""",
        "CREATE INDEX versions_by_entry ON versions (entry, revision, saved, uid)",
        "CREATE TABLE photos (sha256 TEXT PRIMARY KEY, content BLOB NOT NULL)",
        # Its rowid is a version's id. The words come split and folded, so that any script can be searched.
        "CREATE VIRTUAL TABLE search USING fts5 (words, content='', tokenize='ascii')",
        _forbid("entries", "DELETE"),
        *(_forbid(table, change) for table in ("versions", "photos") for change in ("UPDATE", "DELETE")),
    ],
}
