"""An answer with all that led to it. On its own, its question may be "yes", and its photo two questions back."""

from collections.abc import Sequence

from fieldassist.answer import Answer


def whole_exchange(answers: Sequence[Answer]) -> Answer:
    """The last of a conversation's answers, with the questions and photos of those that it follows on from."""
    start = len(answers) - 1
    while start and _follows(answers[start - 1], answers[start]):
        start -= 1
    question = " / ".join(filter(None, (answer.question for answer in answers[start:])))
    photos = {photo.path: photo for answer in answers[start:] for photo in answer.photos}
    return answers[-1].model_copy(update={"question": question, "photos": list(photos.values())})


def _follows(earlier: Answer, later: Answer) -> bool:
    new_photos = {photo.path for photo in later.photos} - {photo.path for photo in earlier.photos}
    if later.question in earlier.options and not new_photos:
        return True
    if new_photos or earlier.crop not in (None, later.crop):
        return False
    same_problem = any(one.name == other.name for one in later.candidates[:1] for other in earlier.candidates)
    return same_problem or (earlier.status == "clarify" and earlier.intent == later.intent)
