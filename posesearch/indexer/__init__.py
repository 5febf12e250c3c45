"""From files to shots and tracks."""
