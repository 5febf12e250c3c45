"""Named things, built in or added by other packages through entry points, imported only when used."""

from collections.abc import Iterable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from posesearch.errors import Error


@dataclass(frozen=True)
class Registry:
    """The entry point group is `posesearch.<kind>s`; each entry is called without arguments."""

    kind: str
    built_in: dict[str, str]

    def targets(self) -> dict[str, str]:
        from importlib.metadata import entry_points

        added = {point.name: point.value for point in entry_points(group=f"posesearch.{self.kind}s")}
        return self.built_in | {name: added[name] for name in sorted(added.keys() - self.built_in.keys())}

    def spelling(self, name: str) -> str:
        """The registered form of a name typed in any letter case."""
        if name in self.built_in:
            return name
        known = self.targets()
        for candidate in known:
            if candidate.lower() == name.lower():
                return candidate
        raise Error(f"there is no {self.kind} named {name!r}; choose one of {', '.join(known)}")

    def spellings(self, names: str | Iterable[str]) -> list[str]:
        """Like `spelling`, for several names or for "all"."""
        names = [names] if isinstance(names, str) else list(names)
        return list(self.targets()) if "all" in names else [self.spelling(name) for name in names]

    def create(self, name: str) -> Any:
        name = self.spelling(name)
        return resolve_name(self.built_in.get(name) or self.targets()[name])()
