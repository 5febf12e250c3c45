"""Shot boundary detection: cuts, fades and dissolves."""
