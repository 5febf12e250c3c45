"""The page's HTTP calls, one module for each topic."""
