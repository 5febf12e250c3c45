"""Saving and loading learnt models: nested dataclasses of arrays as one .npz file, with no pickle.

An array is named by the path of fields that leads to it, so renaming a field would orphan existing files. A
field whose name differs from the stored one gives that in its metadata, under "stored_as".
"""

import os
from collections.abc import Iterator, Mapping
from dataclasses import Field, fields, is_dataclass
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin, get_type_hints
from zipfile import BadZipFile

import numpy as np

from posesearch.errors import Error

Model = TypeVar("Model")

HALF_PRECISION_FROM = 1000  # numbers in an array: filters this large lose nothing measurable in 16 bits


def weights_file(shipped: Path) -> Path:
    """Return the file of the same name in the folder POSESEARCH_WEIGHTS, or else the shipped file.

    Raises:
        Error: POSESEARCH_WEIGHTS is set to something that is not a folder.
    """
    if not (folder := os.environ.get("POSESEARCH_WEIGHTS")):
        return shipped
    if not Path(folder).is_dir():
        raise Error(f"POSESEARCH_WEIGHTS names {folder}, which is not a folder; correct or unset it")
    own = Path(folder, shipped.name)
    return own if own.is_file() else shipped


def save(model: Any, file: Any) -> None:
    """Write a dataclass of arrays to a path or a binary stream, large float arrays in half precision."""
    arrays: dict[str, Any] = dict(_flatten(model, ""))
    np.savez_compressed(file, **arrays)


def load(kind: type[Model], file: Any) -> Model:
    """Read a model of the dataclass `kind` that `save` wrote.

    Raises:
        Error: The file is missing, damaged or of another model.
    """
    try:
        with np.load(file, allow_pickle=False) as arrays:
            return _restore(kind, arrays, "")
    except (OSError, ValueError, KeyError, TypeError, EOFError, BadZipFile) as error:
        raise Error(
            f"{file} does not hold this model's weights; make it again with `posesearch fit`"
        ) from error


def _stored_name(field: Field[Any]) -> str:
    return field.metadata.get("stored_as", field.name)


def _flatten(value: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    """Yield every array in a model, with the path of field names that leads to it."""
    if is_dataclass(value):
        value = {_stored_name(field): getattr(value, field.name) for field in fields(value)}
    elif isinstance(value, list):
        value = dict(enumerate(value))
    if isinstance(value, dict):
        for name, member in value.items():
            yield from _flatten(member, f"{prefix}{name}.")
    else:
        array = np.asarray(value)
        large = array.dtype.kind == "f" and array.size >= HALF_PRECISION_FROM
        yield prefix, array.astype(np.float16) if large else array


def _restore(kind: Any, arrays: Mapping[str, Any], prefix: str) -> Any:
    """Rebuild a value from the arrays of `_flatten`, guided by its type annotations."""
    if isinstance(kind, type) and is_dataclass(kind):
        hints = get_type_hints(kind)
        return kind(*(_restore(hints[f.name], arrays, f"{prefix}{_stored_name(f)}.") for f in fields(kind)))
    if get_origin(kind) in (list, dict):
        names = dict.fromkeys(key[len(prefix) :].split(".")[0] for key in arrays if key.startswith(prefix))
        members = {name: _restore(get_args(kind)[-1], arrays, f"{prefix}{name}.") for name in names}
        return members if get_origin(kind) is dict else list(members.values())
    array = arrays[prefix]
    if kind in (int, float):
        return kind(array)
    return array.astype(np.float32) if array.dtype.kind == "f" else array
