"""The model files of the built-in estimators: their checksums, their cache, and fetching them once."""

import hashlib
import logging
import os
import re
import subprocess
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from posesearch.errors import Error

FACE = "face_detection_full_range_sparse.tflite"
BODY = "pose_detection.tflite"
LANDMARKS = "pose_landmark_full.tflite"
SHA256 = {
    FACE: "2c3728e6da56f21e21a320433396fb06d40d9088f2247c05e5635a688d45dfe1",
    BODY: "9ba9dd3d42efaaba86b4ff0122b06f29c4122e756b329d89dca1e297fd8f866c",
    LANDMARKS: "e9a5c5cb17f736fafd4c2ec1da3b3d331d6edbe8a0d32395855aeb2cdfd64b9f",
}
WHEEL = "mediapipe==0.10.21"  # the last release whose wheel holds the models
PIP_DOWNLOAD = (
    *("download", "--no-deps", "--only-binary=:all:"),
    *("--platform", "manylinux_2_28_x86_64", "--python-version", "3.11", WHEEL),
)

# Each is published as the `end2end.onnx` in a ZIP of the same name.
YOLOX = "yolox_tiny_8xb8-300e_humanart-6f3252f9.onnx"
RTMPOSE = "rtmpose-s_simcc-body7_pt-body7_420e-256x192-acd4a1ef_20230504.onnx"
HUB_REPOSITORY, HUB_REVISION = "Tau-J/RTMPose", "cd4d7095f5cfc9cfc4f46289bee91ea4a1e1d9fd"
HUB_FILES = tuple(f"rtmposev1/onnx_sdk/{Path(name).stem}.zip" for name in (YOLOX, RTMPOSE))
# Asking for the metadata first fails at once without a network; the download would retry for half a minute.
HUB_DOWNLOAD = f"""
import sys, huggingface_hub as hub
try:
    for name in {HUB_FILES!r}:
        file = dict(repo_id={HUB_REPOSITORY!r}, filename=name, revision={HUB_REVISION!r})
        hub.get_hf_file_metadata(hub.hf_hub_url(**file))
        hub.hf_hub_download(**file, local_dir=sys.argv[1])
except Exception as error:
    sys.exit("ERROR: " + str(error.__cause__ or error).strip().partition("\\n")[0])
"""

POLL_SECONDS = 0.2
LONGEST_REASON = 300  # characters of a downloader's complaint

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Source:
    """Where some model files are published, inside ZIP archives.

    Attributes:
        sha256: The checksum of each model file.
        origin: How they are fetched, as it reads in a message.
        download: Arguments of Python that download the archives into the folder that is named after them.
            A process of its own can be stopped at any time, whatever the network does.
        by_hand: How to supply the files to a machine that cannot fetch them.
    """

    sha256: dict[str, str]
    origin: str
    download: tuple[str, ...]
    by_hand: str


MEDIAPIPE = Source(
    SHA256,
    "with pip",
    ("-m", "pip", *PIP_DOWNLOAD, "--retries", "1", "--disable-pip-version-check", "--dest"),
    f"on a machine with a network run `pip {' '.join(PIP_DOWNLOAD)}`, unzip the wheel, put "
    f"{FACE}, {BODY} and {LANDMARKS} in one folder and name it in POSESEARCH_MODELS",
)
HUB = Source(
    {
        YOLOX: "ceb11c07298f95c50d7c5abeb906d03340c85f23aa79e3e66966e7fb6c307250",
        RTMPOSE: "9aeb635b83f86aea45cf45d85798f7eba1a162de8e0d721c44e54fe5eebaf47d",
    },
    "from the Hugging Face hub",
    ("-c", HUB_DOWNLOAD),
    f"download {' and '.join(Path(file).name for file in HUB_FILES)} from huggingface.co/{HUB_REPOSITORY} "
    "(in rtmposev1/onnx_sdk), put them in one folder and name it in POSESEARCH_MODELS",
)
NEEDED_BY = {
    "neural": (FACE, BODY, LANDMARKS),
    "rtmpose": (YOLOX, RTMPOSE),
    "pictorial": (FACE,),
    "poselet": (FACE,),
}


def checksum(name: str) -> str:
    """Return the published SHA-256 of a model file."""
    return _source(name).sha256[name]


def provide(estimator: str, waiting: Callable[[], None] = lambda: None) -> None:
    """Fetch an estimator's models if they are missing. Call it before workers start, so it happens once.

    Args:
        estimator: The estimator's name. Folders and plug-ins have nothing to fetch.
        waiting: Called five times a second during a download. An exception from it stops the download,
            leaves nothing behind, and is passed on.

    Raises:
        Error: The models cannot be fetched, or are not the published ones.
    """
    for name in NEEDED_BY.get(estimator, ()):
        model_bytes(name, waiting)


def model_bytes(name: str, waiting: Callable[[], None] = lambda: None) -> bytes:
    """Return a model file's checked content. One that is missing from the cache, or damaged, is fetched.

    If POSESEARCH_MODELS names a folder, the file or its ZIP is read there, and nothing is fetched.

    Args:
        name: The model file's name.
        waiting: As for `provide`.

    Raises:
        Error: The file cannot be had with its published checksum.
    """
    source = _source(name)
    if supplied := os.environ.get("POSESEARCH_MODELS"):
        path = Path(supplied, name)
        if content := _read_checked(path) or _unpack(path.with_suffix(".zip")).get(name):
            return content
        raise Error(f"{path} is missing or damaged; {source.by_hand}")
    from platformdirs import user_cache_path

    path = user_cache_path("posesearch") / "models" / name
    if not (content := _read_checked(path)):
        _fetch(source, path.parent, waiting)
        if not (content := _read_checked(path)):
            raise Error(f"the fetched {name} does not have the published checksum; {source.by_hand}")
    return content


def _source(name: str) -> Source:
    return HUB if name in HUB.sha256 else MEDIAPIPE


def _read_checked(path: Path) -> bytes | None:
    content = path.read_bytes() if path.is_file() else b""
    return content if hashlib.sha256(content).hexdigest() == checksum(path.name) else None


def _unpack(archive: Path) -> dict[str, bytes]:
    """Return the model files in a ZIP archive by their names. They are recognised by their checksums."""
    names = {digest: name for source in (MEDIAPIPE, HUB) for name, digest in source.sha256.items()}
    try:
        with zipfile.ZipFile(archive) as members:
            contents = [
                members.read(name) for name in members.namelist() if name.endswith((".tflite", ".onnx"))
            ]
    except (OSError, EOFError, zipfile.BadZipFile, zlib.error):
        return {}
    by_digest = {hashlib.sha256(content).hexdigest(): content for content in contents}
    return {names[digest]: content for digest, content in by_digest.items() if digest in names}


def _fetch(source: Source, folder: Path, waiting: Callable[[], None]) -> None:
    """Download a source's models. Each is renamed into place whole, so two runs at once cannot damage one."""
    log.info("Fetching the pose models %s, once, into %s", source.origin, folder)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        if reason := _run([*source.download, scratch], waiting):
            raise Error(
                f"the pose models could not be fetched {source.origin} ({reason}); "
                f"check the network, or {source.by_hand}"
            )
        for archive in [*Path(scratch).rglob("*.whl"), *Path(scratch).rglob("*.zip")]:
            for name, content in _unpack(archive).items():
                draft = folder / f"{Path(scratch).name}.part"  # files in `scratch` are private on Windows
                draft.write_bytes(content)
                draft.replace(folder / name)


def _run(arguments: list[str], waiting: Callable[[], None]) -> str | None:
    """Run Python with some arguments. Return None if it succeeds, and else its own reason on one line."""
    with subprocess.Popen(
        [sys.executable, "-P", *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        errors="replace",
    ) as process:
        try:
            while True:
                try:
                    _, complaints = process.communicate(timeout=POLL_SECONDS)
                    break
                except subprocess.TimeoutExpired:
                    waiting()
        finally:
            process.kill()
    return _reason(complaints) if process.returncode else None


def _reason(complaints: str) -> str:
    """Return the cause of a failure from a downloader's standard error.

    pip ends every failure with "No matching distribution". A fault of the network is in a warning before it.
    """
    lines = complaints.strip().splitlines() or ["it gave no reason"]
    errors = [line.removeprefix("ERROR: ") for line in lines if line.startswith("ERROR: ")]
    network = re.findall(r"connection broken by '(.+)': \S*$", complaints, re.MULTILINE)
    return (network or errors or lines[-1:])[0][:LONGEST_REASON]
