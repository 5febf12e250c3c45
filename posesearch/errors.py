"""The one exception that callers need to catch."""


class Error(Exception):
    """A problem that the user can mend. The message is one line: the cause, then the next step."""
