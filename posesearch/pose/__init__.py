"""Poses as arrays, and everything that is a function of them alone."""
