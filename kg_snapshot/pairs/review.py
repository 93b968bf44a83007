"""A sample of the pairs as one HTML file, photos included, for an agronomist to read."""

import base64
import io
import itertools
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path
from typing import get_args

from fieldassist.photos.files import open_photo
from fieldassist.photos.subjects import Subject
from kg_snapshot.pairs.making import Pairs
from kg_snapshot.pairs.writing import Kind, Labelled, Pair

THUMBNAIL = 360
_HEAD = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Pairs for review</title>
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { font: 16px/1.45 system-ui, sans-serif; max-width: 70rem; margin: 2rem auto; padding: 0 1rem }
section { display: flex; flex-wrap: wrap; gap: 1.5rem; border-top: 1px solid #bbb; padding: 1.5rem 0 }
figure { margin: 0; width: 360px; overflow-wrap: anywhere } img { max-width: 100% } dl { flex: 1 20rem; margin: 0 }
dt { font-weight: 600 } dd { margin: 0 0 .9rem } small { display: block; color: #555 }
td, th { padding: 0 1.5rem .2rem 0; text-align: left } .dropped, .dropped small { color: #a11 }
</style>
<h1>Pairs for review</h1>"""


def tally(pairs: Pairs) -> list[tuple[str, int, int]]:
    """Each kind, with how many were kept and dropped."""
    kept, dropped = Counter(pair.kind for pair in pairs.kept), Counter(pair.kind for pair, _ in pairs.dropped)
    return [(kind, kept[kind], dropped[kind]) for kind in get_args(Kind)]


def review_page(pairs: Pairs, photos: Sequence[Labelled], size: int, seed: int) -> str:
    judged: dict[Path, list[tuple[Pair, str]]] = defaultdict(list)
    for pair, reason in [*((pair, "") for pair in pairs.kept), *pairs.dropped]:
        judged[pair.photo.path].append((pair, reason))
    sample = list(itertools.islice(_by_turns(photos, random.Random(seed)), size))
    rows = "".join(f"<tr><td>{kind}<td>{kept}<td>{dropped}" for kind, kept, dropped in tally(pairs))
    return "\n".join(
        [
            _HEAD,
            f"<p>{len(sample)} of {len(photos)} photos, with facts from {escape(pairs.snapshot)}. The check holds each "
            "answer to its facts and its label. Only you can tell whether the label and the caption fit the photo.",
            f"<table><tr><th>Kind<th>Kept<th>Dropped{rows}</table>",
            *(_section(photo, judged[photo.path]) for photo in sample),
        ]
    )


def _by_turns(photos: Sequence[Labelled], rng: random.Random) -> Iterator[Labelled]:
    """Every class comes once before any comes twice."""
    classes: dict[Subject, list[Labelled]] = defaultdict(list)
    for photo in rng.sample(photos, len(photos)):
        classes[photo.subject].append(photo)
    return filter(None, itertools.chain.from_iterable(itertools.zip_longest(*classes.values())))


def _section(photo: Labelled, judged: Sequence[tuple[Pair, str]]) -> str:
    image, file = open_photo(photo.path).image, io.BytesIO()
    image.thumbnail((THUMBNAIL, THUMBNAIL))
    image.save(file, "JPEG", quality=85)
    encoded = base64.b64encode(file.getvalue()).decode()
    label, pairs = escape(str(photo.subject)), "".join(itertools.starmap(_entry, judged))
    return (
        f'<section><figure><img alt="{label}" src="data:image/jpeg;base64,{encoded}">'
        f"<figcaption>{label}<small>{escape(photo.path.name)}</small></figcaption></figure><dl>{pairs}</dl></section>"
    )


def _entry(pair: Pair, reason: str) -> str:
    notes = [f"{pair.kind.capitalize()}, from the {' and the '.join(pair.grounds)}"]
    notes += [f"Fact {fact.id}: {fact.source}{'' if fact.reviewed else '. Not reviewed'}" for fact in pair.facts]
    notes += [f"Dropped. {reason}"] * bool(reason)
    small = "".join(f"<small>{escape(note)}</small>" for note in notes)
    style = ' class="dropped"' if reason else ""
    return f"<dt{style}>{escape(pair.question)}<dd{style}>{escape(pair.answer)}{small}"
