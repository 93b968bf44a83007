"""The words that narrow a question, beyond its intent and its names."""

from collections.abc import Sequence

from fieldassist.knowledge.lexicon import Mention
from fieldassist.models.classifier import Reading
from fieldassist.text import FUNCTION_WORDS, content_stems, mostly_latin, stem

# Words that only say what kind of answer is wanted.
_ASKING = frozenset(
    content_stems(
        """ask query question tell know want need please help sir hello hi thanks explain describe give information info
        regarding advice advise suggest recommend farmer grower crop plant tree field farm orchard problem disease pest
        insect attack infestation infection case control manage management measure treat treatment remedy solution rid
        get got deal handle tackle fight option way best step plan method action protect protection prevent prevention
        preventive avoid stop keep next season year time symptom sign look like recognise identify damage cause behind
        responsible condition favour spread move scout monitor check now really actually exactly usual main just
        found"""
    )
)


def question_detail(reading: Reading, names: Sequence[Mention]) -> str:
    stretches = [found.words for found in names] + [span.words for span in reading.tagged("crop", "problem", "mention")]
    named = {at for stretch in stretches for at in stretch}
    said = [word.text for at, word in enumerate(reading.words) if at not in named and word.text not in FUNCTION_WORDS]
    if not mostly_latin(reading.text):
        return ""  # the filter's weights were fitted on English
    return " ".join(word for word in said if stem(word) not in _ASKING)
