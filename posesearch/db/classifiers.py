"""Classifiers by name: JSON settings and plain arrays, never a pickle."""

import io
import json
from typing import Any

import numpy as np

from posesearch.db.store import Store
from posesearch.errors import Error


class StoredClassifiers:
    """The `classifiers` table. A name that it lacks raises an `Error` that lists those it has."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def names(self) -> list[str]:
        """Return every classifier's name, sorted."""
        return [row["name"] for row in self._store.rows("SELECT name FROM classifiers ORDER BY name")]

    def save(self, name: str, settings: dict[str, Any], arrays: dict[str, Any]) -> None:
        """Store a classifier, in place of any with that name."""
        content = io.BytesIO()
        np.savez(content, allow_pickle=False, **arrays)
        self._store.insert("classifiers", name=name, settings=json.dumps(settings), arrays=content.getvalue())

    def load(self, name: str) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return the settings and arrays that were saved under a name."""
        self._require(name)
        (row,) = self._store.rows("SELECT * FROM classifiers WHERE name = ?", [name])
        return json.loads(row["settings"]), dict(np.load(io.BytesIO(row["arrays"]), allow_pickle=False))

    def remove(self, name: str) -> None:
        """Delete a classifier."""
        self._require(name)
        with self._store.writing() as db:
            db.table("classifiers").delete(name)

    def _require(self, name: str) -> None:
        if name not in (names := self.names()):
            next_step = (
                f"it has {', '.join(map(repr, names))}" if names else "make one with `posesearch train`"
            )
            raise Error(f"the library has no classifier named {name!r}; {next_step}")
