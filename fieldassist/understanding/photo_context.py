"""When a photo and the rest of a conversation are about the same plant."""

from fieldassist.understanding.conversation import Conversation
from fieldassist.understanding.request import ABOUT_A_PROBLEM, Request


def context_of_photos(conversation: Conversation) -> Conversation:
    """New photos are of a new plant, unless they answer a diagnosis that is still open and had no good photo."""
    last, had_photo = conversation.last, any(not sighting.flaw for sighting in conversation.sightings)
    is_open = last and last.intent == "diagnose" and conversation.awaiting_reply
    return Conversation(last, awaiting_reply=True) if is_open and not had_photo else Conversation()


def leaves_photos(request: Request, conversation: Conversation) -> bool:
    """Whether a question with no photos turns to another plant than the last ones showed."""
    last = conversation.last
    if not last or request.question == last.question:  # a reply, or a crop put right
        return False
    crop, earlier = request.topics[0].crop, last.topics[0].crop
    if request.intent == "diagnose" and request.signs and not conversation.awaiting_reply:
        return crop != earlier or last.intent != "diagnose"
    return bool(crop and earlier and crop != earlier)


def asks_of_unnamed(request: Request) -> bool:
    """Whether it is like "how do I treat it?", with no problem settled yet: then "it" is what the photos show."""
    return request.intent in ABOUT_A_PROBLEM and not (
        request.topics[0].problem or request.products or request.reading.spans
    )
