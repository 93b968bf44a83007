"""Which manifest a laptop believes. No I/O, and no clock: nothing expires."""

from pydantic import BaseModel

from fieldassist.errors import FieldassistError
from fieldassist.sync.errors import Refused
from fieldassist.sync.releases import MANIFEST, Contents, Manifest, PublicKey, parse
from fieldassist.sync.signatures import Envelope, fingerprint, unseal


class Trust(BaseModel, frozen=True):
    """Revocations and withdrawals only ever grow, whatever later manifests say."""

    keys: list[PublicKey] = []
    revoked: list[PublicKey] = []
    withdrawn: list[Contents] = []
    sequence: int = 0
    signer: str = ""  # of that sequence

    def trusting(self, key: str) -> "Trust":
        if key in self.revoked:
            raise FieldassistError(f"The key {fingerprint(key)} was revoked, and is never trusted again.")
        return self.model_copy(update={"keys": sorted({*self.keys, key})})

    def revoking(self, *keys: str) -> "Trust":
        revoked = {*self.revoked, *keys}
        return self.model_copy(update={"keys": sorted({*self.keys} - revoked), "revoked": sorted(revoked)})

    def is_withdrawn(self, contents: Contents) -> bool:
        return any(withdrawal.covers(contents) for withdrawal in self.withdrawn)

    def accept(self, content: bytes) -> tuple[Manifest, "Trust"]:
        envelope = unseal(content)
        self._check_signer(envelope)
        manifest = parse(Manifest, envelope.payload, MANIFEST)
        after = self.trusting(envelope.signer).revoking(*manifest.revoked)
        # A revoked key's count is void, or its thief could block all updates with one huge number.
        if manifest.sequence < self.sequence and self.signer not in after.revoked:
            raise Refused(
                "replayed",
                f"the source's manifest (sequence {manifest.sequence}) is older than one that this laptop has "
                f"seen ({self.sequence}). Use a newer copy of the published folder.",
            )
        withdrawn = list(dict.fromkeys([*self.withdrawn, *manifest.withdrawn]))
        seen = {"withdrawn": withdrawn, "sequence": manifest.sequence, "signer": envelope.signer}
        return manifest, after.model_copy(update=seen)

    def _check_signer(self, envelope: Envelope) -> None:
        signed = f"{MANIFEST} is signed by the key {fingerprint(envelope.signer)}"
        if envelope.signer in self.revoked:
            raise Refused("revoked key", f"{signed}, which IT has revoked.")
        vouched = set(self.keys)
        for succession in envelope.successions:
            if succession.old in vouched and succession.new not in self.revoked and succession.holds():
                vouched.add(succession.new)
        if envelope.signer not in vouched:
            raise Refused("untrusted key", f"{signed}. If IT confirms that key, run `fieldassist trust KEY.pub`.")
