"""Answers a visual question: the model's sentences, each checked before it is shown, and marked as its own."""

from collections.abc import Generator, Sequence
from contextlib import closing

from PIL import Image

from fieldassist.answering.outline import Line, notice
from fieldassist.models.vlm import Turn
from fieldassist.seeing.guard import Fault, Guard
from fieldassist.seeing.questions import worded
from fieldassist.seeing.viewer import Viewer
from fieldassist.text import capitalised, name_key, one_line

MOST_SENTENCES = 4
HEADING = "What the model sees"
CAVEAT = "This is a small model's impression of the photo. It is not a checked fact, and not a diagnosis."


def look(
    viewer: Viewer, guard: Guard, images: Sequence[Image.Image], question: str, turns: list[Turn]
) -> Generator[Line]:
    """`turns` are the earlier ones on these photos. This one joins them, with only what was shown."""
    asked, shown, faults = worded(question), list[str](), list[Fault]()
    with closing(viewer.reply(images, asked, turns)) as reply:
        for sentence in map(one_line, reply):
            if name_key(sentence) in map(name_key, shown):
                break  # it has begun to loop
            if fault := guard.fault(sentence, question):
                faults.append(fault)
                if fault in (Fault.ADVICE, Fault.DIAGNOSIS):
                    break  # what follows would enlarge on it
                continue
            shown.append(sentence)
            yield Line("seen", capitalised(sentence) + "." * sentence[-1].isalpha(), heading=HEADING)
            if len(shown) == MOST_SENTENCES:
                break
    if faults:
        yield notice(f"{'Part' if shown else 'All'} of the model's answer is withheld: {faults[-1]}.")
    if shown:
        turns.append(Turn(asked, " ".join(shown)))
        yield notice(CAVEAT)
    else:
        yield notice("I have nothing to show for that. Ask in other words, or about one part of the plant.")
