"""The one exception that callers need to catch."""


class Error(Exception):
    """A problem that the user can mend. The message is one line: the cause, then the next step."""


class ReadError(Error):
    """The system failed to read a file, as when its drive is unplugged. It says nothing of the content."""
