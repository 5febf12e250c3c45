"""Pose search: finding one person who stands as in a query, or as a classifier wants."""
