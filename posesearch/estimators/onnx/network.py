"""An ONNX Runtime session that takes an image."""

from typing import Any

import cv2
import numpy as np
import onnxruntime

from posesearch.errors import Error
from posesearch.estimators.onnx.config import NetworkConfig
from posesearch.media import Image

FATAL_ONLY = 4  # ONNX Runtime's log level; it reports every other fault as an exception too


class Network:
    """A network with one image as its input. It runs on the calling thread, and threads may share it.

    Attributes:
        name: The file's path, for messages.
        size: The input's width and height.
    """

    def __init__(self, name: str, config: NetworkConfig, content: bytes | None = None) -> None:
        """Load a network.

        Args:
            name: The path of the ONNX file.
            config: How its input is prepared.
            content: The file's bytes, if they have been read already.

        Raises:
            Error: The file is no ONNX network, or does not take one NCHW float32 image of a known size.
        """
        self.name = name
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_reuse = False  # planned reuse is 5 to 9% slower than leaving it to the arena
        options.log_severity_level = FATAL_ONLY
        try:
            self._session = onnxruntime.InferenceSession(content or name, options, ["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's exceptions have no base class of their own
            raise Error(f"{name} cannot be loaded ({_brief(error)}); copy or export it again") from None
        self._input, self.size = self._checked_input(config)
        self._output_names = [output.name for output in self._session.get_outputs()]
        self._colours = ["RGB".index(colour) for colour in config.channels.upper()]
        levels = np.arange(256) - np.array(config.mean)[:, None]
        self._levels = (levels / np.array(config.std)[:, None]).astype(np.float32)

    def _checked_input(self, config: NetworkConfig) -> tuple[str, tuple[int, int]]:
        inputs = self._session.get_inputs()
        shape = [side if isinstance(side, int) else None for side in inputs[0].shape] if inputs else []
        takes_image = len(shape) == 4 and shape[0] in (1, None) and shape[1] in (3, None)
        if len(inputs) != 1 or not takes_image or inputs[0].type != "tensor(float)":
            raise Error(f"{self.name} does not take one float32 image of shape (1, 3, H, W); export it so")
        width, height = config.size or (None, None)
        width, height = shape[3] or width, shape[2] or height
        if not (width and height):
            raise Error(f"{self.name} leaves its input size open; give `size = [WIDTH, HEIGHT]` in its table")
        return inputs[0].name, (width, height)

    def __call__(self, image: Image) -> dict[str, Any]:
        """Run the network.

        Args:
            image: RGB bytes of the input's size.

        Returns:
            Each output by its name, in the file's order, without the batch axis.

        Raises:
            Error: The network fails.
        """
        planes = cv2.split(image)
        tensor = np.empty((1, 3, *image.shape[:2]), np.float32)
        for channel, colour in enumerate(self._colours):
            cv2.LUT(planes[colour], self._levels[channel], dst=tensor[0, channel])
        try:
            outputs = self._session.run(None, {self._input: tensor})
        except Exception as error:
            raise Error(
                f"{self.name} failed ({_brief(error)}); check its `size`, or export it again"
            ) from None
        return {
            name: output[0] if np.shape(output)[:1] == (1,) else np.asarray(output)
            for name, output in zip(self._output_names, outputs, strict=True)
        }


def _brief(error: Exception) -> str:
    return " ".join(str(error).rpartition(" : ")[2].split())[-200:]


def describe(outputs: dict[str, Any]) -> str:
    """Return the names and shapes of a network's outputs, for a message."""
    return ", ".join(f"{name} {(1, *output.shape)}" for name, output in list(outputs.items())[:4])


def halved(image: Image, shrink: float) -> tuple[Image, int]:
    """Halve an image for as long as that leaves it to be shrunk further, so that resampling does not alias.

    Args:
        image: The image.
        shrink: The factor by which it is going to be made smaller.

    Returns:
        The smaller image, and how many of the original's pixels one of its pixels is wide.
    """
    step = 1
    while shrink >= 2 * step and min(image.shape[:2]) >= 2:
        height, width = image.shape[0] // 2, image.shape[1] // 2
        image = cv2.resize(image[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
        step *= 2
    return image, step
