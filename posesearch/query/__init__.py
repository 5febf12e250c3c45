"""From a probe to ranked hits."""
