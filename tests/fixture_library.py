"""Write the small library that later releases must open: `python tests/fixture_library.py`.

Run it just before a release that has a new format, and never again for that format. The library shows two
drawn files, under made-up paths, and should hold each kind of work that users store.
"""

import os
import shutil
import tempfile
from pathlib import Path

from posesearch import Library, load_pose
from posesearch.db.migrations import FORMAT
from posesearch.demo import Actor, Shot, write_film, write_picture


def fill(library, folder):
    """Index a film with a copy, and a picture that took the path of another; add a classifier and facts."""
    shots = [
        Shot([Actor("hips")], 1),
        Shot([Actor("rest", x=0.3, look=1), Actor("t-pose", x=0.7, look=2)], 1),
    ]
    film = write_film(folder / "film.mp4", shots, size=(640, 360)).path
    copy = shutil.copy(film, folder / "copy of film.mp4")
    still = write_picture(folder / "still.png", "waving", size=(640, 360))
    library.index([copy, film, still], jobs=1)
    write_picture(folder / "new.png", "hips", size=(640, 360)).replace(still)
    library.index(folder, jobs=1)
    library.train("hips", [load_pose("hips")], [load_pose("rest"), load_pose("t-pose")])
    library.mark("hips", right=[f"{film}@0.5#1"], wrong=[f"{film}@1.5#2"])
    (folder / "films.csv").write_text("file,year\nfilm.mp4,1984\n")
    library.tag(folder / "films.csv")


def write_fixture(path):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        with Library(folder / "library.db") as library:
            fill(library, folder)
            with library.store.writing() as db:
                for copy in list(db.table("copies").rows):
                    name = b"/films/" + os.fsencode(Path(os.fsdecode(copy["path"])).name)
                    place = {"path": name, "key": name, "stamp": "0 0 0", "inode": None}
                    db.table("copies").update(copy["id"], place)
                db.execute("UPDATE classifiers SET settings = replace(settings, ?, '/films')", [str(folder)])
            library.store.db.vacuum()  # so that no real path stays in a free page
        shutil.copy(library.path, path)


if __name__ == "__main__":
    write_fixture(Path(__file__).with_name(f"format-{FORMAT}.db"))
