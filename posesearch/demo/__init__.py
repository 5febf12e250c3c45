"""Drawn people in pictures and films, for the demonstration and for tests."""

from posesearch.demo.scenes import Actor, Film, Shot, blend, draw, moves, write_film, write_picture

__all__ = ["Actor", "Film", "Shot", "blend", "draw", "moves", "write_film", "write_picture"]
