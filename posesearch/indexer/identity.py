"""What is learnt of a file before its chunks are handed out."""

import hashlib
from pathlib import Path

from posesearch import media


def inspect(path: Path) -> tuple[media.Survey, str]:
    """A file's outline, and the digest of all of its content: a sample could take two files for one."""
    survey = media.survey(path)
    with path.open("rb") as content:
        return survey, hashlib.file_digest(content, "sha256").hexdigest()
