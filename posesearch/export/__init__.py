"""Results in the forms that other tools read."""

from posesearch.export.saving import PICTURES, SUFFIXES, check_output, save_filters, save_hits, save_people
from posesearch.query.results import Hits

__all__ = ["PICTURES", "SUFFIXES", "Hits", "check_output", "save_filters", "save_hits", "save_people"]
