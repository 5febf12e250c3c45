import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(autouse=True)
def own_library(tmp_path, monkeypatch):
    """Where commands keep their library when given no --db, so that no test touches the user's own."""
    monkeypatch.setenv("POSESEARCH_DB", str(tmp_path / "library.db"))
    return tmp_path / "library.db"


@pytest.fixture(autouse=True)
def own_state_folder(tmp_path_factory, monkeypatch):
    """Where exports note the tables that they wrote, instead of in the user's home."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.getbasetemp() / "state"))


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip("needs the evaluation data in ../shared/data")
    return DATA.resolve()


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    def __iter__(self):
        return iter((self.code, self.out, self.err))


@pytest.fixture
def cli(capsys):
    """`code, out, err = cli("query", path, "--top", 3)` runs the command line in this process."""
    from posesearch.cli import main

    def run(*arguments):
        capsys.readouterr()
        code = 0
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as leaving:
            code = leaving.code or 0
        return Outcome(code, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def demo_film(tmp_path_factory):
    """Ten seconds in seven shots, as a `Film`; `posesearch.demo.script.HELD` says when each pose is held."""
    from posesearch.demo.script import write_demo_film

    return write_demo_film(tmp_path_factory.mktemp("film") / "film.mp4", size=(640, 360))


@pytest.fixture(scope="session")
def demo_query(tmp_path_factory):
    """A picture of somebody else with their hands on their hips."""
    from posesearch.demo.script import write_demo_query

    return write_demo_query(tmp_path_factory.mktemp("query") / "query.png")


@pytest.fixture(scope="session")
def demo_db(demo_film, tmp_path_factory):
    """The path of a library of the demo film, for tests that only read."""
    from posesearch import Library

    with Library(tmp_path_factory.mktemp("library") / "demo.db") as library:
        library.index([demo_film.path], jobs=1)
        return library.path


@pytest.fixture
def demo_library(demo_db, own_library):
    """An open copy of that library, which is also the one that `cli` uses by default."""
    from posesearch import Library

    shutil.copy(demo_db, own_library)
    with Library(own_library) as library:
        yield library
