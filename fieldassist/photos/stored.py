"""The container of what was learnt from photos: a NumPy archive of a versioned JSON header and plain arrays."""

import io
import zipfile
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fieldassist.errors import InstallError
from fieldassist.files import Versioned, parse_versioned

Arrays = Mapping[str, NDArray[Any]]
HEADER = "header.json"


def packed(header: Versioned, arrays: Arrays) -> bytes:
    """The same content always gives the same bytes, which `np.savez` does not promise."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name in (HEADER, *arrays):
            entry = zipfile.ZipInfo(name if name == HEADER else f"{name}.npy")
            entry.create_system = 0
            with archive.open(entry, "w") as file:
                if name == HEADER:
                    file.write(header.model_dump_json().encode())
                else:
                    np.save(file, arrays[name], allow_pickle=False)
    return content.getvalue()


def unpacked[Document: Versioned](
    kind: type[Document], content: bytes, name: str, mend: str
) -> tuple[Document, Arrays]:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            header = parse_versioned(kind, archive.read(HEADER), name, mend)
            files = [file for file in archive.namelist() if file.endswith(".npy")]
            return header, {file[:-4]: np.lib.format.read_array(archive.open(file)) for file in files}
    except (zipfile.BadZipFile, KeyError, ValueError, zlib.error, EOFError, RuntimeError) as error:
        raise InstallError(f"{name} is damaged ({error}). {mend}") from error
