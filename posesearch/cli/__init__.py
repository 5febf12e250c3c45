"""The command line: each command parses, calls the library and prints."""

import atexit
import gc
import io
import logging
import os
import sys
from collections.abc import Sequence

import click

from posesearch.cli import (
    auditing,
    demo,
    evaluate,
    fit,
    indexing,
    marking,
    poses,
    searching,
    serve,
    tagging,
    training,
)
from posesearch.errors import Error


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="posesearch")
def commands() -> None:
    """Find every moment in a video collection in which somebody stands a given way.

    \b
      posesearch index movie.mp4
      posesearch query frame.png -o hits.png

    A REF names a moment and a person: FILE[@TIME[-TIME]][#N], as in movie.mp4@1:23.5#2.
    """


for command in (
    indexing.index,
    indexing.info,
    indexing.remove,
    searching.query,
    poses.pose,
    poses.export,
    tagging.tag,
    training.train,
    marking.mark,
    auditing.audit,
    serve.serve,
    evaluate.evaluate_command,
    fit.fit,
    demo.demo,
):
    commands.add_command(command)


class StderrHandler(logging.Handler):
    """Prints log messages on stderr, looked up each time so that they appear above a progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        """Print one message, with "Error: " before an error."""
        print(("Error: " if record.levelno >= logging.ERROR else "") + record.getMessage(), file=sys.stderr)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command line; an `Error` or an `OSError` is printed as one line, with exit status 1.

    Args:
        arguments: The words after the program's name; by default those of this process.
    """
    # The products are small, and idle threads would only spin against the workers.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    atexit.register(gc.freeze)  # the interpreter's last collections would take 0.1 s
    if isinstance(sys.stdout, io.TextIOWrapper):  # file names go out as they came in, whatever the locale
        sys.stdout.reconfigure(encoding=sys.getfilesystemencoding(), errors=sys.getfilesystemencodeerrors())
    log = logging.getLogger("posesearch")
    log.handlers = [StderrHandler()]
    log.setLevel(logging.INFO)
    try:
        commands(arguments, prog_name="posesearch")
    except Error as error:
        log.error("%s", error)
        sys.exit(1)
    except OSError as error:
        log.error("%s%s", f"{error.filename}: " if error.filename else "", error.strerror or error)
        sys.exit(1)
