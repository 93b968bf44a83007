"""`fieldassist eval`."""

import json
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fieldassist.cli.console import out, print_json, progress, say
from fieldassist.errors import InstallError
from fieldassist.files import replacing
from fieldassist.home import Home
from fieldassist.install.packs import packs_in
from fieldassist.knowledge.records import Fact, Name
from fieldassist.knowledge.snapshot import Snapshot
from fieldassist.models.pack import Pack

if TYPE_CHECKING:
    from kg_snapshot.evaluation.intervals import Estimate
    from kg_snapshot.evaluation.scoring import Report, Scored

_LETTERS = "AB"


def evaluate(
    questions: Annotated[
        Path, typer.Argument(help="A .csv, .tsv, .xlsx or .jsonl table.", exists=True, dir_okay=False)
    ],
    pack: Annotated[Path | None, typer.Option(help="A model pack. Default: the installed one.")] = None,
    snapshot: Annotated[Path | None, typer.Option(help="A snapshot file. Default: the installed one.")] = None,
    against_pack: Annotated[Path | None, typer.Option(help="Compare with this pack.")] = None,
    against_snapshot: Annotated[Path | None, typer.Option(help="Compare with this snapshot.")] = None,
    against_installed: Annotated[bool, typer.Option("--against-installed", help="Compare with what is here.")] = False,
    facts_only: Annotated[bool, typer.Option("--facts-only", help="Skip the language model.")] = False,
    writing: Annotated[bool, typer.Option("--writing", help="Also score the decoder before the check.")] = False,
    bertscore: Annotated[str | None, typer.Option(metavar="MODEL", help="Add BERTScore. Needs torch.")] = None,
    judge: Annotated[str | None, typer.Option(metavar="MODEL", help="Add an entailment judge. Needs torch.")] = None,
    answers: Annotated[Path | None, typer.Option(help="Write each answer and its scores to this new file.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
) -> None:
    """Score a pack and a snapshot on your own questions, alone or beside another.

    \b
    fieldassist eval questions.csv
    fieldassist eval questions.xlsx --snapshot next.snapshot --against-installed
    fieldassist eval held_out.jsonl --pack tuned --against-pack plain --writing

    Columns: question, crop and photos to ask; facts, problem, reference, status, contains and lacks to expect.
    """
    from kg_snapshot.evaluation.cases import read_cases, unknown_problems
    from kg_snapshot.evaluation.facts import FactBook
    from kg_snapshot.evaluation.scoring import Report, Scorer, figures
    from kg_snapshot.evaluation.trial import ask, on_trial
    from kg_snapshot.evaluation.writing import writing_tallies

    if writing and facts_only:
        raise typer.BadParameter("--writing scores the language model, which --facts-only skips")
    if answers and (answers.exists() or not answers.parent.is_dir()):
        raise typer.BadParameter(f"--answers needs a new file in a folder that exists, not {answers}")
    cases, home = read_cases(questions), Home.locate()
    systems = [_system(home, pack, snapshot)]
    if against_installed:
        systems.append(_system(home, against_pack, against_snapshot))
    elif against_pack or against_snapshot:
        systems.append(_system(home, against_pack or pack, against_snapshot or snapshot))
    needed = reversed(systems) if any(case.facts for case in cases) else ()
    book = FactBook(fact for _, knowledge in needed for fact in knowledge.rows("facts", Fact))
    book.require(cases)
    if unknown := unknown_problems(cases, (name for _, known in systems for name in known.rows("names", Name))):
        say(f"No snapshot here knows these problems, so they count as misses: {'; '.join(unknown)}.", "yellow")
    scorer = Scorer(book, bertscore, judge)
    scorer.try_models()

    results = []
    for letter, system in zip(_LETTERS, systems, strict=False):
        with on_trial(*system, home) as assistant:
            asked = [ask(assistant, case, facts_only=facts_only) for case in progress(f"Asking {letter}")(cases)]
            results.append(scorer.score(cases, asked))
            for one in progress(f"Writing {letter}")(results[-1]) if writing else ():
                one.tallies.update(writing_tallies(assistant, one.case, one.answer))
    for fault in dict.fromkeys(
        one.case.fault(one.answer.answer) for scored in results for one in scored if one.answer.status == "error"
    ):
        say(f"{fault} It counts as a miss.", "yellow")
    if answers:
        _write_answers(answers, results)
    named = [
        {"pack": models.id, "decoder": models.variant("decoder").source, "snapshot": knowledge.manifest.version}
        for models, knowledge in systems
    ]
    report = Report(systems=named, questions=len(cases), figures=figures(results), notes=scorer.notes(cases))
    if as_json:
        print_json(report.model_dump(), indent=1)
    else:
        _show(report)


def _system(home: Home, pack: Path | None, snapshot: Path | None) -> tuple[Pack, Snapshot]:
    if pack and not packs_in(pack):
        raise InstallError(f"{pack} holds no model pack.")
    models = Pack(packs_in(pack)[0].absolute() if pack else home.pack_folder(home.current().pack))
    knowledge = Snapshot(snapshot or home.snapshot_file(home.current().snapshot))
    knowledge.require_encoders(models)
    return models, knowledge


def _write_answers(path: Path, results: Sequence[Sequence["Scored"]]) -> None:
    from kg_snapshot.evaluation.scoring import own_scores

    with replacing(path) as file:
        for alike in zip(*results, strict=True):
            for letter, one in zip(_LETTERS, alike, strict=False):
                judged = {"row": one.case.line, "system": letter, "misses": list(one.case.misses(one.answer))}
                line = judged | {"scores": own_scores(one.tallies)} | one.answer.to_json()
                file.write(f"{json.dumps(line, ensure_ascii=False)}\n".encode())


def _show(report: "Report") -> None:
    from kg_snapshot.evaluation.scoring import MEASURES, verdict

    paired = len(report.systems) > 1
    for letter, system in zip(_LETTERS, report.systems, strict=False):
        out.print("{}: pack {pack} ({decoder}), snapshot {snapshot}".format(letter, **system), soft_wrap=True)
    rows = [["Of 100", "n", *_LETTERS[: 1 + paired], *["A − B", "A is"] * paired]]
    for measure, figure in report.figures.items():
        row = [MEASURES[measure], str(figure.questions), *(_cell(one) for one in figure.estimates)]
        if change := figure.difference:
            row += [_cell(change, "+"), verdict(measure, change)]
        rows.append(row)
    widths = [max(map(len, column)) for column in zip_longest(*rows, fillvalue="")]
    for row in rows:
        out.print(" ".join(map(str.ljust, row, widths)).rstrip(), style="bold" * (row is rows[0]), soft_wrap=True)
    for note in ["n is the number of questions that count. Brackets hold 95% intervals.", *report.notes]:
        out.print(note, style="dim", soft_wrap=True)


def _cell(estimate: "Estimate | None", sign: str = "") -> str:
    if not estimate:
        return "    -"
    low, high = (f"{100 * end:{sign}.{int(abs(end) < 0.1)}f}" for end in (estimate.low, estimate.high))
    return f"{100 * estimate.value:{sign}5.1f} ({low}{', ' if sign else '–'}{high})"
