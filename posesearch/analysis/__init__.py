"""Figures about a library: counts, groups, audits and the table of poses."""
