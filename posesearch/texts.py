"""Reading the text files that users bring."""

from pathlib import Path

from posesearch.errors import Error


def read_text(path: Path, limit: int, kind: str, advice: str) -> str:
    """UTF-8 of at most `limit` bytes. `kind` names such a file, and `advice` says how to save one."""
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
