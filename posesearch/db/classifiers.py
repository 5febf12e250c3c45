"""Classifiers by name: JSON settings and plain arrays, never a pickle."""

import io
import json
from typing import Any

import numpy as np

from posesearch.db.store import Store
from posesearch.errors import Error


class StoredClassifiers:
    def __init__(self, store: Store) -> None:
        self._store = store

    def names(self) -> list[str]:
        return [name for (name,) in self._store.rows("SELECT name FROM classifiers ORDER BY name")]

    def save(self, name: str, settings: dict[str, Any], arrays: dict[str, Any]) -> None:
        content = io.BytesIO()
        np.savez(content, allow_pickle=False, **arrays)
        self._store.insert("classifiers", name=name, settings=json.dumps(settings), arrays=content.getvalue())

    def load(self, name: str) -> tuple[dict[str, Any], dict[str, Any]]:
        self._require(name)
        ((settings, content),) = self._store.rows(
            "SELECT settings, arrays FROM classifiers WHERE name = ?", [name]
        )
        return json.loads(settings), dict(np.load(io.BytesIO(content), allow_pickle=False))

    def remove(self, name: str) -> None:
        self._require(name)
        with self._store.writing() as db:
            db.execute("DELETE FROM classifiers WHERE name = ?", [name])

    def _require(self, name: str) -> None:
        if name not in (names := self.names()):
            next_step = (
                f"it has {', '.join(map(repr, names))}" if names else "make one with `posesearch train`"
            )
            raise Error(f"the library has no classifier named {name!r}; {next_step}")
