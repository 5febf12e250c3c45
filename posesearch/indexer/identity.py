"""What is learnt of a file before its chunks are handed out."""

from pathlib import Path

from posesearch import media
from posesearch.media.files import digest_of


def inspect(path: Path) -> tuple[media.Survey, str]:
    return media.survey(path), digest_of(path)
