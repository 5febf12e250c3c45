"""A registry of estimators or descriptors: built-in ones, and those that other packages add."""

from collections.abc import Iterable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from posesearch.errors import Error


@dataclass(frozen=True)
class Registry:
    """Classes by name. None is imported until it is used.

    Attributes:
        kind: What the classes are, such as "estimator". Packages add to the registry through the entry
            point group `posesearch.<kind>s`.
        built_in: Each built-in name, with its class as "module:attribute".
    """

    kind: str
    built_in: dict[str, str]

    def targets(self) -> dict[str, str]:
        """Return every name with its "module:attribute", the built-in ones first."""
        from importlib.metadata import entry_points

        added = {point.name: point.value for point in entry_points(group=f"posesearch.{self.kind}s")}
        return self.built_in | {name: added[name] for name in sorted(added.keys() - self.built_in.keys())}

    def find(self, name: str) -> str | None:
        """Return the registered form of a name typed in any letter case, or None if there is none."""
        if name in self.built_in:  # spares the search of the installed packages
            return name
        return next((known for known in self.targets() if known.lower() == name.lower()), None)

    def spelling(self, name: str) -> str:
        """Return the registered form of a name.

        Args:
            name: A name in any letter case.

        Raises:
            Error: Nothing is registered under that name.
        """
        if found := self.find(name):
            return found
        raise Error(f"there is no {self.kind} named {name!r}; choose one of {', '.join(self.targets())}")

    def spellings(self, names: str | Iterable[str]) -> list[str]:
        """Return the registered forms of several names.

        Args:
            names: One name or several. "all" stands for every registered name.

        Raises:
            Error: Nothing is registered under one of the names.
        """
        names = [names] if isinstance(names, str) else list(names)
        return list(self.targets()) if "all" in names else [self.spelling(name) for name in names]

    def load(self, name: str) -> Any:
        """Import and return the class of a name.

        Raises:
            Error: Nothing is registered under that name.
        """
        name = self.spelling(name)
        return resolve_name(self.built_in.get(name) or self.targets()[name])

    def create(self, name: str) -> Any:
        """Return a new instance of the class of a name, made without arguments.

        Raises:
            Error: Nothing is registered under that name.
        """
        return self.load(name)()
