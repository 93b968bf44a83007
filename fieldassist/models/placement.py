"""Chooses between the GPU's decoder and the CPU's, at the start and after a failure."""

from typing import NamedTuple

from fieldassist.errors import FieldassistError
from fieldassist.models import decoder_reference
from fieldassist.models.decoder import PADDED_LENGTHS, Context, Decoder
from fieldassist.models.gate import ParityError
from fieldassist.models.pack import Pack
from fieldassist.models.sessions import Device, GpuFailure, ReplayFailure, gpu


class Contexts(NamedTuple):
    """On the CPU two KV caches, so that each prompt keeps its own opening. A GPU is shorter of memory than of time."""

    probe: Context
    writer: Context

    @property
    def provider(self) -> str:
        return self.writer.decoder.session.provider


def best_contexts(pack: Pack) -> Contexts:
    if pack.has("decoder", "cuda") and gpu.has_gpu():
        try:
            return _checked_on_gpu(pack)
        except (GpuFailure, ParityError) as error:
            gpu.step_down(gpu.as_failure(error))
        except FieldassistError as error:
            gpu.step_down(GpuFailure("The GPU's language model is damaged", str(error)))
    return _on_cpu(pack)


def contexts_after(failure: GpuFailure, failed: Contexts, pack: Pack) -> Contexts:
    """One step down, with nothing kept of what the failed ones had read."""
    if isinstance(failure, ReplayFailure):
        gpu.step_down(failure, gpu.NO_GRAPHS)
        failed.writer.rewind(0)
        return failed
    gpu.step_down(failure)
    return _on_cpu(pack)


def _on_cpu(pack: Pack) -> Contexts:
    gpu.leave_untold(gpu.NO_GRAPHS)
    decoder = Decoder(pack.verified("decoder"))
    return Contexts(Context(decoder), Context(decoder))


def _checked_on_gpu(pack: Pack) -> Contexts:
    variant = pack.variant("decoder", "cuda")
    if decoder_reference.FILE not in variant.files:
        raise gpu.unchecked()
    folder = pack.verified("decoder", "cuda")
    context = Context(decoder := Decoder(folder, Device.GPU))
    # The arena keeps every block that it takes. If the longest pass comes first, all later ones fit into those.
    context.extend(decoder.chat.encode("field")[:1] * decoder.config.capacity, range(max(PADDED_LENGTHS)))
    while True:
        try:
            decoder_reference.check_decoder(context, folder, variant.precision, quick=True)
            return Contexts(context, context)
        except ReplayFailure as failure:  # at most once, since it ends all captures
            gpu.step_down(failure, gpu.NO_GRAPHS)
