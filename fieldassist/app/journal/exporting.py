"""The form that exports from the journal, and backs it up."""

import threading
from collections.abc import Callable
from pathlib import Path

from platformdirs import user_documents_path

from fieldassist import journal as api
from fieldassist.app.forms import Ask, Form, Outcome, Values
from fieldassist.app.journal.clerk import Clerk
from fieldassist.app.viewer import open_outside
from fieldassist.journal import Entry, JournalError, Labels, Query


def export(clerk: Clerk, entry: Entry | None, listed: Query) -> None:
    journal = clerk.journal

    def sheet(folder: str, stop: threading.Event) -> Path:
        with clerk.desk.knowing(stop) as assistant:
            return api.advice_sheet(journal, numbers, folder, Labels(assistant))

    numbers = [entry.number] if entry else []
    exports: dict[str, Callable[[str, threading.Event], Path]] = {}
    if entry:
        if entry.record.field and not entry.record.struck:
            exports[f"Advice sheet for the farmer, from entry {entry.number}"] = sheet
        case = f"Case file for an expert, from entry {entry.number}"
        exports[case] = lambda folder, _: api.case_file(journal, numbers, folder)
        exports[f"{case}, with the photos' GPS"] = lambda to, _: api.case_file(journal, numbers, to, with_location=True)
    exports["CSV of the entries that the list is showing"] = lambda to, _: api.export_csv(journal, to, listed)[0]
    exports["Feedback for IT: unanswered questions, wrong answers"] = lambda to, _: api.export_feedback(journal, to)[0]
    exports["Backup of the whole journal"] = lambda folder, _: api.back_up(journal, folder)
    choices = {what: {"what": what} for what in exports}
    first = Outcome("Type another folder if you wish, and choose what to write.", "", options=choices, default=True)
    used: list[str] = []

    def work(values: Values, stop: threading.Event) -> Outcome:
        if "close" in values:
            if values["close"]:
                open_outside(Path(values["close"]))
            return Outcome(done=True)
        if not (folder := values["folder"].strip("'\"")):
            raise JournalError("Give a folder.")
        path = exports[values["what"]](folder, stop)
        used.append(str(path.parent))
        options = {"Open it": {"close": str(path)}} if path.suffix in (".html", ".csv") else {}
        return Outcome(f"Wrote {path}", "title", options=options | {"Close": {"close": ""}}, default=True)

    def closed(_: object) -> None:
        if used:
            clerk.remember(export_folder=used[-1])

    usual = user_documents_path() if user_documents_path().is_dir() else Path.home()
    asks = [Ask("folder", clerk.history.now.export_folder or str(usual), wide=True)]
    clerk.app.push_screen(Form("Export", "writes", asks, work, first), closed)
