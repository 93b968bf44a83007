"""Exports a Whisper checkpoint, and compares it, run by the laptop's own code, with PyTorch."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from tqdm import tqdm
from transformers import AutoConfig, WhisperFeatureExtractor, WhisperForConditionalGeneration, WhisperTokenizer

from fieldassist.arrays import Floats
from fieldassist.errors import FieldassistError
from fieldassist.files import write_document
from fieldassist.voice.audio import read_audio
from fieldassist.voice.engine import PLAIN, RATE, Vocabulary
from fieldassist.voice.whisper import Whisper, WhisperConfig, tensor_names
from fieldassist_export.checkpoints import Checkpoint
from fieldassist_export.parity import Limits, Report
from fieldassist_export.references import store_reference
from fieldassist_export.speech import graphs
from fieldassist_export.typical import Typical, typical_inputs

CALIBRATION_CLIP, *PARITY_CLIPS = sorted(Path(__file__).with_name("clips").glob("*.ogg"))
NAMES = ("late blight", "Fusarium wilt", "aphids", "anthracnose", "root-knot nematode", "Septoria leaf spot")
LONGEST_TRANSCRIPT = 150  # tokens
REFERENCE_TOKENS, REFERENCE_FRAMES = 12, 32  # all 1,500 frames would take 110 MB
LIMITS: Limits = {"tokens": (300, np.inf), "top1": (0.97, 1), "kl": (-np.inf, 0.02), "max_feature_error": (0, 1e-3)}


def load(checkpoint: Checkpoint) -> Any:
    if (
        not (checkpoint.folder / "config.json").is_file()
        or AutoConfig.from_pretrained(checkpoint.folder).model_type != "whisper"
    ):
        raise FieldassistError(f"{checkpoint.name} is no Whisper checkpoint.")
    return WhisperForConditionalGeneration.from_pretrained(checkpoint.folder).float().eval()


def export(model: Any, checkpoint: Checkpoint, folder: Path) -> None:
    tokenizer = WhisperTokenizer.from_pretrained(checkpoint.folder)
    extractor = WhisperFeatureExtractor.from_pretrained(checkpoint.folder)
    ids, generation = tokenizer.get_vocab(), model.generation_config
    task = ["<|en|>", "<|transcribe|>"] if getattr(generation, "is_multilingual", True) else []
    config = WhisperConfig(
        layers=model.config.decoder_layers,
        heads=model.config.decoder_attention_heads,
        width=model.config.d_model,
        previous=ids["<|startofprev|>"],
        start=[ids[token] for token in ("<|startoftranscript|>", *task, "<|notimestamps|>")],
        end=ids["<|endoftext|>"],
        no_speech=ids["<|notimestamps|>"] - 1,  # its name differs between checkpoints, its place does not
        suppressed=[token for token in generation.suppress_tokens or () if token < ids["<|endoftext|>"]],
    )
    write_document(folder / "config.json", config)
    tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"))
    np.save(folder / "mel_filters.npy", extractor.mel_filters)
    said = tokenizer.encode(CALIBRATION_CLIP.with_suffix(".txt").read_text("utf-8"), add_special_tokens=False)
    typical = _typical_inputs(model, _features(extractor, read_audio(CALIBRATION_CLIP)), config.start + said)
    graphs.write_encoder(model, typical, folder / "encoder.onnx")
    graphs.write_decoder(model, typical, folder / "decoder.onnx")
    store_references(folder, said)


def store_references(folder: Path, said: list[int]) -> None:
    whisper, samples = Whisper(folder), read_audio(CALIBRATION_CLIP)
    store_reference(folder / "encoder.onnx", [{"features": whisper.features(samples)[None]}], quantised=True)
    config, tokens = whisper.config, np.array((whisper.config.start + said)[:REFERENCE_TOKENS])
    empty = np.zeros((1, config.heads, 0, config.width // config.heads), np.float32)
    case: dict[str, Any] = {
        "tokens": tokens,
        "positions": np.arange(len(tokens)),
        "rows": np.arange(len(tokens)),
        "mask": np.triu(np.full((len(tokens),) * 2, -1e9, np.float32), 1)[None, None],
        **{name: heard[:, :, :REFERENCE_FRAMES].copy() for name, heard in whisper.encode(samples).items()},
        **dict.fromkeys(tensor_names("past", config.layers), empty),
    }
    store_reference(folder / "decoder.onnx", [case], quantised=True)


def _features(extractor: Any, samples: Floats) -> Any:
    return extractor(samples, sampling_rate=RATE, return_tensors="pt").input_features


def _typical_inputs(model: Any, features: Any, tokens: list[int]) -> Typical:
    return typical_inputs(model, lambda: model(features, decoder_input_ids=torch.tensor([tokens]), use_cache=False))


@torch.no_grad()
def measure_parity(model: Any, checkpoint: Checkpoint, folder: Path) -> Report:
    """PyTorch reads the tokens that the export wrote, greedily and in a primed beam, from features of its own."""
    whisper, extractor = Whisper(folder), WhisperFeatureExtractor.from_pretrained(checkpoint.folder)
    exported, reference, feature_errors = [], [], []
    for clip in tqdm(PARITY_CLIPS, desc="Parity, spoken questions", unit=" clips"):
        samples = read_audio(clip)
        features, memory = _features(extractor, samples), whisper.encode(samples)
        feature_errors.append(np.abs(features[0].numpy() - whisper.features(samples)).max())
        encoded = model.model.encoder(features)
        for vocabulary in (PLAIN, Vocabulary(NAMES, NAMES)):
            tokens, logits, *_ = whisper.search(memory, vocabulary, LONGEST_TRANSCRIPT)
            read = torch.tensor([[*whisper.prompt(vocabulary.primer), *tokens[:-1]]])
            reference.append(model(encoder_outputs=encoded, decoder_input_ids=read).logits[0, -len(tokens) :])
            exported.append(torch.from_numpy(np.stack(logits)))
    log_p, log_q = (torch.cat(logits).log_softmax(dim=-1) for logits in (reference, exported))
    return {
        "tokens": len(log_p),
        "top1": float((log_p.argmax(dim=-1) == log_q.argmax(dim=-1)).float().mean()),
        "kl": float((log_p.exp() * (log_p - log_q)).sum(dim=-1).mean()),
        "max_feature_error": float(np.max(feature_errors)),
    }
