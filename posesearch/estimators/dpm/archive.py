"""Learnt models on disk: nested dataclasses of arrays as one .npz file, with no pickle."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin, get_type_hints
from zipfile import BadZipFile

import numpy as np

from posesearch.errors import Error

Model = TypeVar("Model")

HALF_PRECISION_FROM = 1000  # numbers in an array: filters this large lose nothing measurable in 16 bits


def weights_file(shipped: Path) -> Path:
    """The file of that name in the folder `POSESEARCH_WEIGHTS`, if it has one, or else the shipped file."""
    if not (folder := os.environ.get("POSESEARCH_WEIGHTS")):
        return shipped
    if not Path(folder).is_dir():
        raise Error(f"POSESEARCH_WEIGHTS names {folder}, which is not a folder; correct or unset it")
    own = Path(folder, shipped.name)
    return own if own.is_file() else shipped


def save(model: Any, file: Any) -> None:
    arrays: dict[str, Any] = dict(_flattened(model, ""))
    np.savez_compressed(file, **arrays)


def load(kind: type[Model], file: Any) -> Model:
    try:
        with np.load(file, allow_pickle=False) as arrays:
            return _restored(kind, arrays, "")
    except (OSError, ValueError, KeyError, TypeError, EOFError, BadZipFile) as error:
        raise Error(
            f"{file} does not hold this model's weights; make it again with `posesearch fit`"
        ) from error


def _flattened(value: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    """Every array in a model, named by its path."""
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    elif isinstance(value, list):
        value = dict(enumerate(value))
    if isinstance(value, dict):
        for name, member in value.items():
            yield from _flattened(member, f"{prefix}{name}.")
    else:
        array = np.asarray(value)
        large = array.dtype.kind == "f" and array.size >= HALF_PRECISION_FROM
        yield prefix, array.astype(np.float16) if large else array


def _restored(kind: Any, arrays: Mapping[str, Any], prefix: str) -> Any:
    """The inverse of `_flattened`, guided by type annotations."""
    if isinstance(kind, type) and is_dataclass(kind):
        hints = get_type_hints(kind)
        return kind(*(_restored(hints[f.name], arrays, f"{prefix}{f.name}.") for f in fields(kind)))
    if get_origin(kind) in (list, dict):
        names = dict.fromkeys(key[len(prefix) :].split(".")[0] for key in arrays if key.startswith(prefix))
        members = {name: _restored(get_args(kind)[-1], arrays, f"{prefix}{name}.") for name in names}
        return members if get_origin(kind) is dict else list(members.values())
    array = arrays[prefix]
    if kind in (int, float):
        return kind(array)
    return array.astype(np.float32) if array.dtype.kind == "f" else array
