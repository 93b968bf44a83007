"""What an assistant loads from the current pack and snapshot."""

from typing import NamedTuple

from fieldassist.answering.router import Router
from fieldassist.home import Current, Home
from fieldassist.knowledge.base import Knowledge
from fieldassist.knowledge.snapshot import Snapshot
from fieldassist.models.classifier import Classifier
from fieldassist.models.encoder import Encoder
from fieldassist.models.engine_building import use_engines
from fieldassist.models.pack import Pack
from fieldassist.settings import Settings
from fieldassist.understanding.interpreter import Interpreter


class Parts(NamedTuple):
    current: Current
    settings: Settings
    pack: Pack
    snapshot: Snapshot
    knowledge: Knowledge
    interpreter: Interpreter
    router: Router


def load_parts(home: Home, current: Current, settings: Settings) -> Parts:
    with_bans = settings.model_copy(update={"banned_actives": [*settings.banned_actives, *current.banned_actives]})
    pack = Pack.installed(home, current)
    snapshot = Snapshot(home.snapshot_file(current.snapshot))
    snapshot.require_encoders(pack)
    use_engines(home, pack)
    knowledge = Knowledge(snapshot, home.cache, Encoder(pack.verified("encoder")))
    interpreter = Interpreter(knowledge, Classifier(pack.verified("classifier")))
    router = Router(knowledge, interpreter.resolver, with_bans, home.latest_date)
    return Parts(current, settings, pack, snapshot, knowledge, interpreter, router)
