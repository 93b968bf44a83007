"""The `fieldassist snapshot` commands that sign: keys, releases and withdrawals."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fieldassist.cli.console import out, say
from fieldassist.home import Home
from fieldassist.knowledge.snapshot import Snapshot
from fieldassist.models.pack import Pack

if TYPE_CHECKING:
    from fieldassist.sync.releases import Manifest


class Channel(StrEnum):
    stable = "stable"
    pilot = "pilot"


def _folder(text: str) -> Path:
    if "://" in text:
        raise typer.BadParameter("publish to a folder, then copy it to the server")
    return Path(text)


File = Annotated[Path, typer.Argument(exists=True, dir_okay=False)]
Key = Annotated[Path, typer.Option(help="The private key that signs.", exists=True, dir_okay=False)]
Folder = Annotated[Path, typer.Option("--to", help="The published folder.", parser=_folder, metavar="FOLDER")]


def keygen(key: Annotated[Path, typer.Argument(dir_okay=False)]) -> None:
    """Write a private signing key to KEY, and its public half to KEY.pub.

    If FIELDASSIST_KEY_PASSPHRASE is set, the private key is encrypted with it.
    """
    from fieldassist.sync.signatures import fingerprint
    from kg_snapshot.publishing import keys

    made = fingerprint(keys.generate(key))
    say(f"Wrote the key {made}. Keep {key} secret, with a backup. Laptops get {keys.public_file(key)}.")


def publish(
    file: File,
    key: Key,
    folder: Folder,
    channel: Annotated[Channel, typer.Option(help="Pilot laptops take both channels.")] = Channel.stable,
    with_models: Annotated[bool, typer.Option("--with-models", help="Publish this machine's model pack too.")] = False,
) -> None:
    """Sign a snapshot into a folder that a web server, bucket, share or USB stick can serve.

    \b
    fieldassist snapshot publish farm.snapshot --key it.key --to published
    fieldassist snapshot publish farm.snapshot --key it.key --to published --channel pilot
    """
    from fieldassist.sync.signatures import public_key
    from kg_snapshot.publishing import keys
    from kg_snapshot.publishing.folder import editing

    signer, snapshot, home = keys.load(key, folder), Snapshot(file), Home.locate()
    pack = Pack.installed(home) if with_models else None
    with editing(folder, [public_key(signer)], create=True) as published:
        release = published.publish(snapshot, channel.value, pack, signer)
    out.print(f"Published {release.name} to the {channel} channel in {folder}.", soft_wrap=True)


def releases(folder: Annotated[Path, typer.Argument(exists=True, file_okay=False)]) -> None:
    """List the releases in a published folder, newest first."""
    from kg_snapshot.publishing.folder import Published

    _list(Published(folder).manifest)


def withdraw(
    release: Annotated[str, typer.Argument(help="A version, as `releases` lists it, or the snapshot's file.")],
    key: Key,
    folder: Folder,
) -> None:
    """Withdraw a bad release for good. Laptops go back to the one before; its bans stay until the next release.

    \b
    fieldassist snapshot withdraw farm-1a2b3c4d --key it.key --to published
    """
    from fieldassist.sync.signatures import public_key
    from kg_snapshot.publishing import keys
    from kg_snapshot.publishing.folder import editing

    signer = keys.load(key, folder)
    name = Snapshot(Path(release)).manifest.version if Path(release).is_file() else release
    with editing(folder, [public_key(signer)]) as published:
        published.withdraw(name, signer)
    say(f"Withdrew {name}. What is left:")
    _list(published.manifest)


def rotate(new_key: File, key: Key, folder: Folder) -> None:
    """Hand over to a new key and revoke the old one. Laptops follow by themselves, however long they were offline.

    \b
    fieldassist snapshot rotate new.key --key it.key --to published
    """
    from fieldassist.sync.signatures import public_key
    from kg_snapshot.publishing import keys
    from kg_snapshot.publishing.folder import editing

    old, new = keys.load(key, folder), keys.load(new_key, folder)
    with editing(folder, [public_key(old)]) as published:
        published.rotate(old, new)
    say(f"From now on, publish with {new_key}.")


def revoke(public_key_file: File, key: Key, folder: Folder) -> None:
    """Revoke a lost or stolen key, and sign with another: a spare that laptops trust, or one that you add on each.

    \b
    fieldassist snapshot revoke lost.key.pub --key spare.key --to published
    """
    from fieldassist.sync.keyring import read_public_key
    from fieldassist.sync.signatures import public_key
    from kg_snapshot.publishing import keys
    from kg_snapshot.publishing.folder import editing

    revoked, signer = read_public_key(public_key_file), keys.load(key, folder)
    with editing(folder, [revoked, public_key(signer)]) as published:
        published.revoke(revoked, signer)
    say(f"Revoked. From now on, publish with {key}. Withdraw any of these releases that is not yours:")
    _list(published.manifest)


def _list(manifest: "Manifest") -> None:
    for release in manifest.offered("pilot"):
        out.print(f"{release.channel:8}{release.name}", soft_wrap=True)
    if not manifest.offered("stable"):
        say("There is no stable release. Publish one.", "yellow")


COMMANDS = (keygen, publish, releases, withdraw, rotate, revoke)
