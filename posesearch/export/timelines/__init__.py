"""The cut as a timeline for an editing program, one module a format. Each refers to the original files."""
