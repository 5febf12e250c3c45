"""Reading the text files that users bring, and comparing the names that they type."""

import re
import unicodedata
from pathlib import Path

from posesearch.errors import Error

_SURROUNDINGS = " \t\r\n\xa0\u200b\ufeff\ufe0f.,;:!*\"'`\u2018\u2019\u201c\u201d\u201e«»。"


def read_text(path: Path, limit: int, kind: str, advice: str) -> str:
    """Read a UTF-8 file, with or without a byte-order mark.

    Args:
        path: The file.
        limit: The most bytes that it may have.
        kind: What such a file is called in an error, as in "a table".
        advice: How to save one as UTF-8, for an error.

    Raises:
        Error: The file cannot be read, is too large or is not UTF-8.
    """
    try:
        if path.stat().st_size > limit:
            raise Error(f"{path} is larger than {limit // 10**6} MB, the limit for {kind}; split it")
        text = path.read_bytes().decode("utf-8-sig")
    except OSError as error:
        raise Error(f"{path} cannot be read ({error.strerror}); check the path") from error
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise Error(f"{path} is not UTF-8 text; {advice}")
    return text


def name_key(name: str) -> str:
    """Return the form in which two spellings of a label or a heading are equal.

    It ignores letter case, how accents are encoded, quotes and punctuation around the name, and
    whether words are joined by spaces, hyphens or underscores: `"Hands-up."` is `hands_up`.
    """
    return re.sub(r"(?<=\w)[\s_-]+(?=\w)", "_", unicodedata.normalize("NFKC", bare(name)).casefold())


def bare(name: str) -> str:
    """Return a name with composed accents, and without quotes, punctuation and spaces around it."""
    return unicodedata.normalize("NFC", name).strip(_SURROUNDINGS)
