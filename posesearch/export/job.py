"""`ExportJob`: everything that a format's writer is given, and where it says what it left out."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from posesearch.errors import Error
from posesearch.pose.person import Person
from posesearch.query.results import Hits, printable

MAX_HOLD = 600.0  # seconds
MAX_LISTED = 20  # files that are each given a remark


@dataclass(frozen=True)
class ExportOptions:
    """How hits are exported, whatever the format. `save_hits` explains the first three options.

    With `preview`, a supercut is small, quickly made, and only its first minute.

    Raises:
        Error: `hold` is no number of seconds from above 0 to `MAX_HOLD`.
    """

    align: bool = False
    hold: float | None = None
    stickmen: bool = True
    preview: bool = False

    def __post_init__(self) -> None:
        if self.hold is not None and (isinstance(self.hold, str) or not 0 < self.hold <= MAX_HOLD):
            raise Error(
                f"a clip cannot be held for {self.hold!r}; give seconds, above 0 and up to {MAX_HOLD:g}"
            )


@dataclass
class ExportJob:
    """One export in progress.

    Attributes:
        hits: What to write.
        options: How.
        folder: Where the files will lie in the end; they are written in a scratch folder first.
        remarks: A line for each thing that the user must be told, such as what was left out or rounded.
    """

    hits: Hits
    options: ExportOptions
    folder: Path
    remarks: list[str] = field(default_factory=list)
    _read: dict[Path, Person] = field(default_factory=dict)

    def remark(self, text: str) -> None:
        """Tell the user something, once however often it is said."""
        if (line := printable(text)) not in self.remarks:
            self.remarks.append(line)

    def remark_left_out(self, problems: Iterable[str]) -> None:
        """Tell the user why hits were left out, given a reason for each."""
        counts = Counter(problems).most_common()
        for problem, count in counts[:MAX_LISTED]:
            self.remark(f"{count} {'hit was' if count == 1 else 'hits were'} left out: {problem}")
        if rest := counts[MAX_LISTED:]:
            self.remark(f"So were the hits in {len(rest)} more files; `posesearch info --files` lists them")

    def footage(self, person: Person) -> Path:
        """Return `person.footage()`, and note it for `check_footage`."""
        path = person.footage()
        self._read[path] = person
        return path

    def check_footage(self) -> None:
        """Raise `Error` if a file that was used has changed or gone since, so that the export is dropped."""
        for path, person in self._read.items():
            if person.footage() != path:
                raise Error(f"{path} changed during the export; export again")

    @property
    def methods(self) -> dict[str, str]:
        """What a methods section needs: the version, the query, and the settings of search and export."""
        from importlib.metadata import version

        facts = {"posesearch": version("posesearch"), "query": self.hits.title, **self.hits.shown_settings()}
        if films := self.hits.settings.get("films"):  # an export is passed on, so it names no folders
            paths = [films] if isinstance(films, str | PathLike) else films
            facts["films"] = printable(", ".join(Path(path).name for path in paths))
        if self.options.align:
            facts["align"] = "on"
        if self.options.hold:
            facts["hold"] = f"{self.options.hold:g}"
        return facts

    @property
    def methods_line(self) -> str:
        """The `methods` as one line, for formats that have room for a text but not for a table."""
        return "; ".join(f"{name} {value}" for name, value in self.methods.items())
