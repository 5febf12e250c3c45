"""Fingerprints of estimators, by which a library keeps the poses of different weights apart."""

import hashlib
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from posesearch.errors import Error
from posesearch.estimators import models

if TYPE_CHECKING:
    from posesearch.estimators.onnx.config import Config

# Raise one when a change of the code moves its poses. "onnx" is that of `rtmpose` and of estimator folders.
VERSIONS = {"neural": 2, "onnx": 1, "pictorial": 1, "poselet": 1}
# The files that `posesearch fit` can replace. The poselet estimator finds people with the pictorial one.
FITTED = {"pictorial": ("pictorial",), "poselet": ("pictorial", "poselet")}


class Fingerprint(NamedTuple):
    """What an estimator's poses depend on. Where its files lie, and what they are called, is no part of it.

    Attributes:
        version: The version of the estimator's code.
        weights: 16 hexadecimal digits that change with its weights and with their settings.
    """

    version: str
    weights: str


def of_built_in(name: str) -> Fingerprint:
    """Return the fingerprint of a built-in estimator, with any weights that POSESEARCH_WEIGHTS replaces.

    Raises:
        Error: A weights file cannot be read.
    """
    checksums = [models.checksum(model) for model in models.NEEDED_BY[name]]
    if name == "rtmpose":
        from posesearch.estimators.onnx.config import RTMPOSE

        return _of_networks(RTMPOSE, checksums)
    for model in FITTED.get(name, ()):
        from posesearch.estimators.dpm.weights_io import weights_file

        checksums.append(_checksum(weights_file(Path(__file__).parent / model / f"{model}.npz")))
    return Fingerprint(str(VERSIONS[name]), _combined(checksums))


def of_folder(folder: Path) -> Fingerprint:
    """Return the fingerprint of an estimator folder.

    Raises:
        Error: The folder, its `estimator.toml` or one of its networks cannot be read.
    """
    from posesearch.estimators.onnx.config import read_config

    config = read_config(folder)
    return _of_networks(
        config, [_checksum(folder / config.detector.file), _checksum(folder / config.pose.file)]
    )


def of_plug_in(plug_in: object) -> Fingerprint:
    """Return the fingerprint of a plug-in's class, from its optional `version` and `weight_files`.

    Raises:
        Error: One of its weight files cannot be read.
    """
    checksums = (_checksum(Path(file)) for file in getattr(plug_in, "weight_files", ()))
    return Fingerprint(str(getattr(plug_in, "version", 1)), _combined(checksums))


def _of_networks(config: "Config", checksums: list[str]) -> Fingerprint:
    return Fingerprint(str(VERSIONS["onnx"]), _combined([*checksums, config.settings()]))


def _combined(parts: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:16]


def _checksum(path: Path) -> str:
    try:
        status = path.stat()
        return _read_checksum(path, (status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    except OSError as error:
        raise Error(f"{path} cannot be read ({error.strerror}); put the estimator's weights there") from error


@lru_cache(maxsize=16)
def _read_checksum(path: Path, _stamp: tuple[int, ...]) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
