"""Builds a model pack part by part. A part that has passed the gate is not built again after an interruption."""

import functools
import hashlib
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from fieldassist.files import write_document
from fieldassist.knowledge.records import Tables
from fieldassist.models.encoder import Encoder
from fieldassist.models.pack import MANIFEST, PackManifest, Provider, Variant, packed_files
from fieldassist_export import adapters, bert, decoder, parity, samples
from fieldassist_export.checkpoints import Checkpoint, fetch, weights_hash
from fieldassist_export.decoder_graph import Precision
from fieldassist_export.questions import model as classifier
from fieldassist_export.speech import whisper
from fieldassist_export.tuning.text import decoder_source
from kg_snapshot.sources import STARTER
from kg_snapshot.tables import compile_sources

CALIBRATION_SAMPLES = 8
PARITY_QUESTIONS = 400


class PackBuilder:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._parts: dict[str, dict[Provider, Variant]] = {}

    @functools.cached_property
    def starter(self) -> Tables:
        return compile_sources([STARTER])

    def add_encoder(self, source: str) -> None:
        checkpoint = fetch(source)
        tuned = source == adapters.BASE

        def load() -> Any:
            plain = bert.load_encoder(checkpoint)
            return adapters.with_adapter(plain, bert.SYMPTOM_RANK, weights=bert.SYMPTOM_ADAPTER) if tuned else plain

        model = load()

        def build(folder: Path) -> parity.Report:
            bert.export_encoder(load().merge_and_unload() if tuned else model, checkpoint, folder, tuned=tuned)
            texts = [fact.full_text for fact in self.starter.facts[::150]]
            texts += [*samples.sample_questions(self.starter, 100), "水稻稻瘟病怎么防治", " ".join(texts)]
            return parity.gate(source, parity.measure_encoder(model, checkpoint, folder, texts), parity.ENCODER)

        self.add("encoder", "cpu", checkpoint, model, "fp32", build)

    def add_classifier(self) -> None:
        base = fetch(adapters.BASE)
        model = classifier.load(base)

        def build(folder: Path) -> parity.Report:
            classifier.export(base, folder)
            questions = samples.sample_questions(self.starter, PARITY_QUESTIONS)
            return parity.gate("The classifier", classifier.measure_parity(model, folder, questions), parity.CLASSIFIER)

        self.add("classifier", "cpu", base, model, "fp32", build)

    def add_decoder(self, source: str, provider: Provider, precision: Precision) -> None:
        """After the encoder, which gives its token vectors."""
        found = decoder_source(source)
        checkpoint, model = found.checkpoint, found.trained()
        encoder = self._parts["encoder"]["cpu"]

        def build(folder: Path) -> parity.Report:
            real = samples.decoder_samples(self.starter)
            calibration, unseen = real[:CALIBRATION_SAMPLES], real[CALIBRATION_SAMPLES:]
            embedder = Encoder(self._folder / encoder.folder)
            decoder.export(found.merged(model), checkpoint, precision, embedder, calibration, folder)
            limits = parity.FULL_PRECISION if precision == "fp32" else parity.REDUCED_PRECISION
            return parity.gate(f"{source} in {precision}", parity.measure_decoder(model, folder, unseen), limits)

        self.add("decoder", provider, checkpoint, model, precision, build, encoder.weights)

    def add_whisper(self, source: str) -> None:
        checkpoint = fetch(source)
        model = whisper.load(checkpoint)

        def build(folder: Path) -> parity.Report:
            whisper.export(model, checkpoint, folder)
            return parity.gate(source, whisper.measure_parity(model, checkpoint, folder), whisper.LIMITS)

        self.add("whisper", "cpu", checkpoint, model, "int8", build)

    def finish(self) -> None:
        """The manifest comes last: a folder without one is no pack."""
        packed = {variant.folder for part in self._parts.values() for variant in part.values()}
        for path in self._folder.glob("*-*-" + "[0-9a-f]" * 8):  # a kill may have left one unfinished
            if path.is_dir() and path.name not in packed:
                shutil.rmtree(path)
        write_document(self._folder / MANIFEST, PackManifest(parts=self._parts))

    def add(
        self,
        part: str,
        provider: Provider,
        checkpoint: Checkpoint,
        model: Any,
        precision: str,
        build: Callable[[Path], parity.Report],
        depends_on: str = "",
    ) -> None:
        weights = weights_hash(model)
        recipe = hashlib.sha256(f"{weights}{depends_on}".encode()).hexdigest()[:8]
        folder = self._folder / f"{part}-{precision}-{recipe}"
        record = folder / "variant.json"
        if not record.is_file():
            print(f"Exporting the {part}, {checkpoint.name}, in {precision}", file=sys.stderr)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            try:
                report = build(folder)
            except BaseException:
                shutil.rmtree(folder, ignore_errors=True)
                raise
            variant = Variant(
                folder=folder.name,
                source=checkpoint.name,
                weights=weights,
                licence=checkpoint.licence,
                precision=precision,
                parity=report,
                files=packed_files(folder),
            )
            write_document(record, variant)
        variant = self._parts.setdefault(part, {})[provider] = Variant.model_validate_json(record.read_bytes())
        megabytes = sum(file.size for file in variant.files.values()) / 1e6
        print(f"The {part} has passed parity and is packed: {megabytes:.0f} MB", file=sys.stderr)
