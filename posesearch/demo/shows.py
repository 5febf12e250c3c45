"""Two short shows, in one of which people fold their arms far more: the films of docs/study.md."""

from pathlib import Path

from posesearch.demo.scenes import Actor, Film, Shot, write_film

SIZE, RATE, SHOT_SECONDS = (480, 270), 10, 1.0
POSES = {"F": "folded", "h": "hips", "r": "rest", "s": "shrug", "w": "waving"}
# Each episode's show and year, and a word for each shot, with a letter for each person's pose.
EPISODES = {
    "precinct-1.mp4": ("Precinct", 1987, "F Fr hF r"),
    "precinct-2.mp4": ("Precinct", 1989, "Fh F rs F"),
    "precinct-3.mp4": ("Precinct", 1992, "rF F FF h"),
    "precinct-4.mp4": ("Precinct", 1995, "F r Fh F"),
    "picnic-1.mp4": ("Picnic", 1988, "wr h sr w"),
    "picnic-2.mp4": ("Picnic", 1993, "r wF s hr"),
    "picnic-3.mp4": ("Picnic", 1996, "hw r ws h"),
    "picnic-4.mp4": ("Picnic", 1999, "s rh Fw rr"),
}


def episode(path: Path) -> Film:
    """Return the script of the episode with a path's name."""
    first_look, shots = list(EPISODES).index(path.name), []
    for number, letters in enumerate(EPISODES[path.name][2].split()):
        places = (0.5,) if len(letters) == 1 else (0.28, 0.72)
        actors = [
            Actor(POSES[letter], x, y=0.38, size=0.34, look=first_look + number + 3 * place)
            for place, (letter, x) in enumerate(zip(letters, places, strict=True))
        ]
        shots.append(Shot(actors, SHOT_SECONDS))
    return Film(path, shots, SIZE)


def write_episode(path: Path) -> None:
    """Draw the episode with a path's name."""
    write_film(path, episode(path).shots, SIZE, RATE)


def write_facts(path: Path) -> None:
    """Write the spreadsheet of the episodes, for `posesearch tag`."""
    rows = "".join(f"{name},{show},{year}\n" for name, (show, year, _) in EPISODES.items())
    path.write_text(f"file,show,year\n{rows}", "utf-8")
