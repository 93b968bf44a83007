"""The field journal: observations, sprays and feedback for IT. Start with `Journal`."""

from fieldassist.journal.backups import Restored, back_up, check, restore
from fieldassist.journal.book import Journal
from fieldassist.journal.errors import Damaged, JournalError, Unconfirmed, WhichRow
from fieldassist.journal.exchanges import whole_exchange
from fieldassist.journal.exports import advice_sheet, case_file, export_csv
from fieldassist.journal.feedback import export_feedback, merge, read_reports
from fieldassist.journal.fields import Limit, Standing
from fieldassist.journal.records import Entry, Feedback, Observation, Season, Spray
from fieldassist.journal.register import NO_ROW, Labels
from fieldassist.journal.rows import Query

__all__ = [
    "NO_ROW",
    "Damaged",
    "Entry",
    "Feedback",
    "Journal",
    "JournalError",
    "Labels",
    "Limit",
    "Observation",
    "Query",
    "Restored",
    "Season",
    "Spray",
    "Standing",
    "Unconfirmed",
    "WhichRow",
    "advice_sheet",
    "back_up",
    "case_file",
    "check",
    "export_csv",
    "export_feedback",
    "merge",
    "read_reports",
    "restore",
    "whole_exchange",
]
