"""What is learnt of a file before its chunks are handed out."""

from pathlib import Path

from posesearch import media
from posesearch.media.files import digest_of


def inspect(path: Path) -> tuple[media.MediaInfo, str]:
    return media.probe_media(path), digest_of(path)
