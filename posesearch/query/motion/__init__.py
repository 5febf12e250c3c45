"""Motion search: finding a movement at any tempo with dynamic time warping."""
