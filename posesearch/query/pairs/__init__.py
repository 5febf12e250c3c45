"""Pair search: finding two people who are posed and placed as in the query."""
