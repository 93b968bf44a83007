"""Another program that saves to the journal, and prints each note once the journal has said that it is saved.

writer.py NAME COUNT [PHOTO] [--die-at SQL] [--migrate] [--file-limit BYTES]
"""

import argparse
import os
import sqlite3
import sys

from fieldassist.journal import Journal, JournalError
from fieldassist.journal.migrations import MIGRATIONS

parser = argparse.ArgumentParser()
parser.add_argument("name")
parser.add_argument("count", type=int)
parser.add_argument("photo", nargs="*")
parser.add_argument("--die-at")
parser.add_argument("--migrate", action="store_true")
parser.add_argument("--file-limit", type=int)
options = parser.parse_args()
connect = sqlite3.connect


def doomed(*arguments, **settings):
    connection = connect(*arguments, **settings)
    connection.execute("PRAGMA cache_size = 1")  # so that the file itself is already half changed
    connection.set_trace_callback(lambda sql: sql.startswith(options.die_at) and os._exit(9))
    return connection


if options.die_at:
    sqlite3.connect = doomed
if options.migrate:
    MIGRATIONS[max(MIGRATIONS) + 1] = ["CREATE TABLE later AS SELECT * FROM photos", "DROP INDEX versions_by_entry"]
if options.file_limit:
    import resource

    resource.setrlimit(resource.RLIMIT_FSIZE, (options.file_limit, options.file_limit))
try:
    for count in range(options.count):
        print(Journal().observe("North", photos=options.photo, note=f"{options.name} {count}").record.note, flush=True)
except JournalError as error:
    sys.exit(str(error))
