"""Updates leave the journal alone."""

from fieldassist.journal import Journal, check
from fieldassist.sync import rollback, sync


def test_syncs_a_rollback_and_their_clean_ups_leave_the_journal_as_it_was(it, laptop):
    journal = Journal(laptop)
    saved = journal.observe("North", note="before any release")
    content = journal.database.path.read_bytes()
    with journal.database.writing():  # an app is saving all the while
        for name in ("one", "two", "three", "four"):
            it.publish(name)
            assert sync(laptop, it.folder).changed
        assert rollback(laptop).version.startswith("three")
    assert journal.database.path.read_bytes() == content
    assert journal.search() == [saved] and check(journal.database) == 1
