"""The site's own SQLite database, which also holds its outbox."""

import os
import sqlite3

from simgraph_client import SqliteOutbox

_SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS users (handle TEXT PRIMARY KEY);
CREATE TABLE IF NOT EXISTS posts (id TEXT PRIMARY KEY, author TEXT NOT NULL, text TEXT NOT NULL);
-- A like, a retweet, a view or a follow. The target is a post's id or a handle.
CREATE TABLE IF NOT EXISTS acts (user TEXT, type TEXT, target TEXT, UNIQUE (user, type, target));
"""


def connect() -> sqlite3.Connection:
    """Open the file that SITE_DB names, and make its tables if they are missing."""
    db = sqlite3.connect(os.environ.get("SITE_DB", "site.db"), timeout=30)
    db.row_factory = sqlite3.Row
    db.executescript(_SCHEMA)
    SqliteOutbox(db).create()
    return db
