"""An `estimator.toml`: which two networks make up a top-down estimator, and how to feed and read them."""

import tomllib
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from posesearch.errors import Error
from posesearch.estimators import missing_folder, models
from posesearch.texts import read_text

FILE_NAME = "estimator.toml"
MAX_BYTES = 1_000_000

Level = Annotated[float, Meta(ge=-1000, le=1000)]
Spread = Annotated[float, Meta(ge=0.001, le=1000)]
Side = Annotated[int, Meta(ge=16, le=4096)]


class NetworkConfig(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A network that takes one NCHW float32 image, as `(pixel - mean) / std` with pixels from 0 to 255.

    Attributes:
        file: The ONNX file's path, from the folder.
        channels: The order of the colours in the input, and in `mean` and `std`.
        size: The input's width and height. It is needed only if the file leaves them open.
    """

    file: Annotated[str, Meta(pattern=r"^[^\x00]+$")]
    channels: Literal["RGB", "BGR", "rgb", "bgr"] = "RGB"
    mean: tuple[Level, Level, Level] = (0.0, 0.0, 0.0)
    std: tuple[Spread, Spread, Spread] = (1.0, 1.0, 1.0)
    size: tuple[Side, Side] | None = None


class DetectorConfig(NetworkConfig, frozen=True, kw_only=True):
    """The `[detector]` table.

    Attributes:
        pad: The grey level that fills the input to the right of the picture and below it.
        threshold: The score from which a box is taken for a person.
        label: The number of the class "person".
    """

    pad: Annotated[int, Meta(ge=0, le=255)] = 114
    threshold: Annotated[float, Meta(gt=0, le=1)] = 0.3
    label: Annotated[int, Meta(ge=0)] = 0


class PoseConfig(NetworkConfig, frozen=True, kw_only=True):
    """The `[pose]` table.

    Attributes:
        margin: The size of the crop, in sizes of the person's box.
        visible: The score from which a keypoint is in view.
    """

    margin: Annotated[float, Meta(ge=0.5, le=3)] = 1.25
    visible: Annotated[float, Meta(gt=0, le=1000)] = 0.5


class Config(Struct, frozen=True, forbid_unknown_fields=True):
    """A whole `estimator.toml`."""

    detector: DetectorConfig
    pose: PoseConfig

    def settings(self) -> str:
        """Return as JSON everything but the files' names, however the file was laid out."""
        tables = [
            msgspec.structs.replace(table, file="", channels=table.channels.upper())
            for table in (self.detector, self.pose)
        ]
        return msgspec.json.encode(tables).decode()


# As rtmlib prepares and reads these files. The pose network was trained on RGB.
RTMPOSE = Config(
    DetectorConfig(file=models.YOLOX, channels="BGR", size=(416, 416)),
    PoseConfig(
        file=models.RTMPOSE,
        mean=(123.675, 116.28, 103.53),
        std=(58.395, 57.12, 57.375),
        size=(192, 256),
        visible=0.43,  # from which rtmlib's tracking example draws a point
    ),
)


def read_config(folder: Path) -> Config:
    """Read and check a folder's `estimator.toml`.

    Raises:
        Error: The folder or the file is missing, or the file is not valid.
    """
    path = folder / FILE_NAME
    if not folder.exists():
        raise missing_folder(folder)
    if not path.is_file():
        raise Error(
            f"{folder} is not a folder with an {FILE_NAME}; name one that describes two ONNX networks"
        )
    text = read_text(path, MAX_BYTES, "an estimator's description", "save it as UTF-8")
    try:
        return msgspec.convert(tomllib.loads(text), Config)
    except (ValueError, RecursionError) as error:
        cause = " ".join(str(error).replace("`$.", "`").split())[:200]
        raise Error(f"{path} is not valid ({cause}); correct it as docs/top-down.md describes") from None
