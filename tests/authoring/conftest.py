import textwrap

import pytest

from fieldassist.models.pack import Pack
from kg_snapshot.build import write_snapshot
from kg_snapshot.mapping import read_mappings
from kg_snapshot.rows import SourceError
from kg_snapshot.tables import compile_with_warnings

# A small stand-in for the starter, to lay sources over.
BASE = """
crop|subject|relation|object|caution|reviewed|source
|potato|is a|crop|||base
|tomato|is a|crop|||base
|potato|alias|spud|||base
|potato|soil pH|5.0-6.2||yes|base
potato|late blight|alias|potato murrain|||base
potato|late blight|symptom|Dark patches spread on leaves.||yes|base
potato|late blight|symptom|Tubers rot in store.|||base
potato|late blight|managed by|Pull up sick plants.|Do not compost them.||base
potato|late blight|looks like|early blight|||base
potato|early blight|symptom|Brown spots have rings.|||base
potato|early blight|alias|target spot|||base
tomato|early blight|symptom|Low leaves turn yellow.|||base
"""


class Author:
    """Writes sources into a folder, and compiles them."""

    def __init__(self, folder):
        self.folder = folder
        self.base = self.table(BASE, "base.tsv")

    def table(self, text, name="own.tsv"):
        """Cells are parted by |."""
        return self.file(textwrap.dedent(text).lstrip("\n").replace("|", "\t"), name)

    def file(self, content, name="own.csv"):
        path = self.folder / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def compile(self, *sources, mapping=""):
        return self._compile(sources, mapping)[0]

    def over_base(self, text):
        return self.compile(self.base, self.table(text))

    def warnings(self, *sources, mapping=""):
        return {fault.line: fault.message for fault in self._compile(sources, mapping)[1]}

    def faults(self, *sources, mapping=""):
        """By row."""
        with pytest.raises(SourceError) as raised:
            self._compile(sources, mapping)
        return {fault.line: fault.message for fault in raised.value.faults if not fault.warning}

    def _compile(self, sources, mapping):
        return compile_with_warnings(sources, read_mappings(self.file(mapping, "mapping.toml")) if mapping else [])


@pytest.fixture
def author(tmp_path):
    return Author(tmp_path)


@pytest.fixture(scope="session")
def pack(ready_home):
    return Pack(ready_home.pack_folder(ready_home.current().pack))


@pytest.fixture
def build(pack, tmp_path):
    """Without vectors, unless a `track` is given."""

    def built(tables, name, track=lambda batches: [], reuse=()):
        return write_snapshot(tables, pack, tmp_path / f"{name}.snapshot", name, track, reuse)

    return built
