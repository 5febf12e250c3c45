"""Searching a library: from a query and its options to ranked hits. `search.py` is the way in."""
