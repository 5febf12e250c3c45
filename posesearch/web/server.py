"""Running the app on this machine's loopback address."""

import errno
import socket
import threading
from contextlib import closing, suppress
from pathlib import Path

import uvicorn

from posesearch.errors import Error
from posesearch.pose.named import load_pose
from posesearch.web.app import create_app
from posesearch.web.state import AppState

HOST = "127.0.0.1"


class Server:
    """The page's server. It listens from the start, so its `url` can be opened before it runs.

    Args:
        library: The library's file; None for the default one.
        port: The port on 127.0.0.1; 0 takes any free one.

    Raises:
        Error: The port cannot be used, or the library cannot be opened.
    """

    def __init__(self, library: Path | None, port: int) -> None:
        try:
            self._socket = socket.create_server((HOST, port))
        except OSError as error:
            cause = f"cannot be used ({error.strerror})"
            if error.errno == errno.EADDRINUSE:
                cause = f"is in use, perhaps by a posesearch at http://{HOST}:{port}/"
            raise Error(f"port {port} {cause}; choose another with --port") from None
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)  # or small answers wait 40 ms
        self.url = f"http://{HOST}:{self._socket.getsockname()[1]}/"
        try:
            self._state = AppState(library)
        except BaseException:
            self._socket.close()
            raise
        self._uvicorn = uvicorn.Server(
            uvicorn.Config(
                create_app(self._state),
                log_level="warning",
                lifespan="off",
                ws="none",
                proxy_headers=False,
                timeout_graceful_shutdown=2,
            )
        )

    def run(self) -> None:
        """Serve until Ctrl+C or `stop`. This thread does the indexing, so Ctrl+C ends that at once too."""
        serving = threading.Thread(target=self._uvicorn.run, args=[[self._socket]], daemon=True)
        with self._socket, closing(self._state):
            serving.start()
            try:
                with suppress(KeyboardInterrupt):
                    self._warm_up()
                    self._state.indexing.run()
            finally:
                self._uvicorn.should_exit = True
                serving.join()

    def stop(self) -> None:
        """Make `run` return, from another thread."""
        self._state.indexing.close()

    def _warm_up(self) -> None:
        """While the browser starts, load what the first search and the first mark would wait for."""
        with suppress(Error), self._state.searches() as library:
            library.query(load_pose("rest"))
        with suppress(Error), self._state.scans() as library:
            self._state.previews.prune(library.files())
        import posesearch.query.classifiers.training  # noqa: F401
