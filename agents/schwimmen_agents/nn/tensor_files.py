"""Safetensors files with a JSON header that says what they are."""

import json
from typing import Any

import numpy as np
import safetensors.numpy

from schwimmen_env.errors import InputError
from schwimmen_env.support.arrays import Array
from schwimmen_env.support.files import FilePath, read_bytes, write_whole

FORMAT_VERSION = 1
MAX_FILE_BYTES = 1 << 30
_KEY = "schwimmen"
_LENGTH_BYTES = 8


def write_tensors(path: FilePath, kind: str, header: dict[str, Any], tensors: dict[str, Array]) -> None:
    """Write the file whole or not at all."""
    text = json.dumps({"kind": kind, "format": FORMAT_VERSION, **header}, allow_nan=False)
    write_whole(path, safetensors.numpy.save(tensors, {_KEY: text}))


def read_tensors(path: FilePath, kind: str) -> tuple[dict[str, Any], dict[str, Array]]:
    """The header and the finite float32 tensors of a file of this `kind`."""
    data = read_bytes(path, MAX_FILE_BYTES)
    try:
        tensors = safetensors.numpy.load(data)
    except (safetensors.SafetensorError, KeyError, ValueError, TypeError) as error:
        raise InputError(f"{path} is cut off or is no {kind}: {error}") from None
    try:
        table = json.loads(data[_LENGTH_BYTES : _LENGTH_BYTES + int.from_bytes(data[:_LENGTH_BYTES], "little")])
        header = json.loads(table["__metadata__"][_KEY])
        found, version = header["kind"], header["format"]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError(f"{path} is a safetensors file, but no Schwimmen {kind}") from None
    if found != kind:
        raise InputError(f"{path} is a {found}, not a {kind}")
    check_format(path, version)
    for name, tensor in tensors.items():
        if tensor.dtype != np.float32 or not np.isfinite(tensor).all():
            raise InputError(f"{path} is damaged: {name} does not hold finite float32 numbers")
    return header, tensors


def check_format(path: FilePath, version: object) -> None:
    """Refuse a format version that this release does not know."""
    if version != FORMAT_VERSION:
        raise InputError(f"{path} has format {version!r}, and this release reads format {FORMAT_VERSION}: upgrade it")
