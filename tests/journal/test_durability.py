"""Nothing saved is lost: to a kill, a full disk, two writers, a migration, an older release, or damage."""

import random
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from fieldassist.journal import Damaged, Journal, JournalError, Query, back_up, check, restore
from fieldassist.journal.database import Database
from fieldassist.journal.migrations import MIGRATIONS

NEXT = max(MIGRATIONS) + 1


def writer(*arguments):
    command = [sys.executable, Path(__file__).with_name("writer.py"), *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def notes(journal):
    check(journal.database)
    return [entry.record.note for entry in journal.all(Query())]


@pytest.fixture
def large(photo):
    return photo("large.png", noise=400)


def test_writers_killed_at_random_lose_nothing_that_they_said_was_saved(journal, photo):
    saved, chance = [], random.Random(0)
    for turn in range(3):
        writers = [writer(f"{turn}{name}", 10**6, photo()) for name in "ab"]
        saved += [each.stdout.readline().strip() for each in writers]
        for each in writers:
            time.sleep(chance.uniform(0, 0.1))
            each.kill()
            saved += each.stdout.read().splitlines()
            assert each.communicate()[1] == ""
        assert set(saved) <= set(notes(journal))


@pytest.mark.parametrize("statement", ["INSERT INTO versions", "COMMIT"])
def test_a_kill_with_the_file_half_written_leaves_no_half_entry(journal, large, statement):
    journal.observe("North", note="before")
    size = journal.database.path.stat().st_size
    doomed = writer("doomed", 1, large, "--die-at", statement)
    assert doomed.communicate() == ("", "") and doomed.returncode == 9
    assert journal.database.path.stat().st_size > size
    assert notes(journal) == ["before"] and journal.database.path.stat().st_size == size


def test_programs_and_threads_that_make_the_journal_at_once_all_get_their_entries_in(journal):
    writers = [writer(name, 40) for name in "ab"]
    with ThreadPoolExecutor(4) as threads:
        own = list(threads.map(lambda count: journal.observe("North", note=f"c {count}").record.note, range(40)))
    said = [note for each in writers for note in each.communicate()[0].splitlines()]
    assert len(said) == 80 and sorted(notes(journal)) == sorted(said + own)


def test_two_corrections_at_once_both_count(journal):
    journal.observe("North")
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(lambda change: journal.correct(1, **change), [{"note": "rust"}, {"severity": "low"}]))
    assert (journal.entry(1).record.note, journal.entry(1).record.severity) == ("rust", "low")


def test_a_long_export_does_not_keep_others_from_saving(journal):
    journal.observe("North")
    next(exporting := journal.all(Query()))
    with Database(journal.database.path, patience=0).writing() as connection:
        connection.execute("UPDATE identity SET laptop = 'free'")
    assert list(exporting) == []


def test_a_full_disk_refuses_the_entry_and_keeps_the_rest(journal, large, monkeypatch, tmp_path):
    journal.observe("North", note="before")
    connect = sqlite3.connect

    def cramped(*arguments, **settings):
        (connection := connect(*arguments, **settings)).execute("PRAGMA max_page_count = 1")
        return connection

    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", cramped)
        with pytest.raises(JournalError, match=r"Nothing was saved.*disk is full"):
            journal.observe("North", photos=[large])
        assert notes(journal) == ["before"]
    journal.observe("North", photos=[large], note="after")
    assert notes(journal) == ["before", "after"]


@pytest.mark.skipif(sys.platform == "win32", reason="it has no limit on a file's size")
@pytest.mark.parametrize("extra", [[], ["--migrate"]])
def test_writes_that_the_system_refuses_keep_the_rest(journal, large, extra):
    journal.observe("North", photos=[large], note="before")
    limit = journal.database.path.stat().st_size + 20_000
    said, fault = writer("w", 1000, "--file-limit", limit, *extra).communicate()
    assert "Nothing was saved" in fault and bool(said) != bool(extra)
    assert notes(journal) == ["before", *said.splitlines()]


def test_logging_gives_way_to_anything(journal, answer, tmp_path):
    unknown = answer(status="unknown")
    with journal.database.writing():
        journal.log_unanswered(unknown)
    journal.log_unanswered(answer())
    assert journal.search(Query(kinds=["unanswered"])) == []
    journal.database.path.write_bytes(b"rubbish" * 100)
    journal.log_unanswered(unknown)
    Journal(journal.database.path).log_unanswered(unknown)  # its home is a file
    assert journal.database.path.read_bytes() == b"rubbish" * 100


def test_a_migration_that_fails_or_is_killed_changes_nothing(journal, large, monkeypatch):
    journal.observe("North", photos=[large], note="before")
    content = journal.database.path.read_bytes()
    with monkeypatch.context() as patch:
        patch.setitem(MIGRATIONS, NEXT, ["DROP TABLE photos", "not SQL"])
        with pytest.raises(JournalError, match="as it was"):
            journal.search()
    doomed = writer("doomed", 1, "--migrate", "--die-at", "DROP INDEX")
    assert doomed.communicate() == ("", "") and doomed.returncode == 9
    assert notes(journal) == ["before"] and journal.database.path.read_bytes() == content


def test_an_older_release_leaves_a_newer_journal_alone(journal, answer, tmp_path, monkeypatch):
    journal.observe("North", note="before")
    backup = back_up(journal, tmp_path)
    assert [each.communicate()[1] for each in [writer(name, 1, "--migrate") for name in "ab"]] == ["", ""]
    content = journal.database.path.read_bytes()
    for attempt in (journal.search, lambda: journal.observe("North"), lambda: restore(journal, backup)):
        with pytest.raises(JournalError, match=f"format {NEXT}, newer than this release"):
            attempt()
    journal.log_unanswered(answer(status="unknown"))
    assert journal.database.path.read_bytes() == content
    restore(older := Journal(tmp_path / "older"), journal.database.path.with_stem(f"journal-format-{NEXT - 1}"))
    assert notes(older) == ["before"]

    monkeypatch.setitem(MIGRATIONS, NEXT, [])
    assert sorted(notes(journal)) == ["a 0", "b 0", "before"]
    kept = backup.read_bytes()
    assert restore(Journal(tmp_path / "newer"), backup).entries == 1 and backup.read_bytes() == kept


def test_a_journal_of_format_1_opens(journal):
    """The file is what that format's release wrote. It is never made again."""
    journal.database.path.parent.mkdir(parents=True)
    journal.database.path.write_bytes(Path(__file__).with_name("format-1.sqlite").read_bytes())
    assert check(journal.database) == 5
    seen, spray = journal.entry(2).record, journal.search("fictazole")[0].record
    assert journal.photo(seen.photos[0]).startswith(b"\x89PNG") and seen.answer.problems == [("late blight", 1)]
    assert [entry.record.severity for entry in journal.history(2)] == ["high", "low"]
    assert journal.standing("North").harvest.earliest == spray.harvest and (spray.harvest - spray.when).days == 14
    assert journal.observe("North").number == 6


def test_a_backup_restores_everything_with_its_numbers(journal, photo, spray, tmp_path):
    journal.observe("North", photos=[path := photo()])
    journal.record_spray(spray())
    journal.correct(1, note="rust")
    restored = restore(new := Journal(tmp_path / "new laptop"), back_up(journal, tmp_path))
    assert (restored.entries, restored.corrections) == (2, 1)
    assert [new.history(1), new.history(2), new.fields()] == [journal.history(1), journal.history(2), journal.fields()]
    assert new.photo(new.search("rust")[0].record.photos[0]) == path.read_bytes()


def test_restoring_an_old_backup_takes_nothing_away(journal, tmp_path):
    journal.observe("North", note="first")
    backup = back_up(journal, tmp_path)
    journal.correct(1, note="corrected")
    journal.observe("North", note="later")
    assert restore(journal, backup).entries == restore(journal, journal.database.path).entries == 0
    assert notes(journal) == ["corrected", "later"]


def test_a_backup_never_replaces_a_file_or_makes_up_a_drive(journal, tmp_path):
    with pytest.raises(JournalError, match="empty"):
        back_up(journal, tmp_path)
    journal.observe("North")
    first = back_up(journal, tmp_path)
    assert first != back_up(journal, tmp_path)
    for target in (first, journal.database.path, tmp_path / "usb", tmp_path / "usb" / "j.sqlite"):
        with pytest.raises(JournalError, match=r"exists already|no folder"):
            back_up(journal, target)


def test_what_is_no_sound_backup_is_refused(journal, tmp_path):
    journal.observe("North", note="mine")
    content = back_up(journal, tmp_path).read_bytes()
    with closing(sqlite3.connect(tmp_path / "other")) as other:
        other.execute("CREATE TABLE entries (x)")
    for name, bad in {"empty": b"", "text": b"a,b\n" * 200, "cut": content[: len(content) // 2]}.items():
        (tmp_path / name).write_bytes(bad)
    for name in ("empty", "text", "cut", "other", "missing", "."):
        with pytest.raises(JournalError, match=r"no backup|damaged"):
            restore(journal, tmp_path / name)
    assert notes(journal) == ["mine"] and not (tmp_path / "missing").exists()


@pytest.mark.parametrize(
    ("sound", "spoilt", "kept"),
    [
        (b"SQLite format", b"?????? ??????", ["backed up"]),
        (b'"note":"unlucky"', b'"note":"unlucks"', ["backed up", "later"]),
        (b"IDAT", b"idat", ["backed up", "unlucky", "later"]),
    ],
)
def test_restoring_over_damage_keeps_all_that_can_be_read(journal, photo, tmp_path, sound, spoilt, kept):
    journal.observe("North", photos=[photo("leaf.png")], note="backed up")
    backup = back_up(journal, tmp_path)
    journal.observe("North", note="unlucky")
    journal.observe("North", note="later")
    journal.database.path.write_bytes(damaged := journal.database.path.read_bytes().replace(sound, spoilt))
    with pytest.raises(Damaged):
        back_up(journal, tmp_path / "bad.sqlite")
    assert not list(tmp_path.glob("bad*"))
    assert restore(journal, backup).set_aside.read_bytes() == damaged
    assert notes(journal) == kept
