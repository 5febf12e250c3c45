"""The page on ten hours of footage: from a drag to new results, and a first screen of thumbnails.

python benchmarks/page.py DATA VIDEO FOLDER

The poses are synthetic. Each film of the library is VIDEO, repeated to the film's length, so that
thumbnails are sought and decoded in a long, real file. FOLDER keeps both for the next run.
"""

import shutil
import statistics
import sys
import threading
import time
from pathlib import Path

import av
from playwright.sync_api import Page, sync_playwright
from synthetic import synthetic_library

from posesearch.web.server import Server

KEYS = 240_000  # ten hours
DRAGS = 60
POSES = ("folded", "arms-up", "t-pose", "hands-up", "praying", "shrug", "star", "waving", "hand-on-hip")
LARGE, LAPTOP = {"width": 2300, "height": 1400}, {"width": 1280, "height": 800}  # show 24 cards, and 12
QUIET = ("--disable-background-networking", "--disable-component-update", "--disable-gpu", "--disable-sync")

# Milliseconds from the next pointer event until the grid has changed and a frame has been drawn.
UNTIL_RESULTS = """() => {
  window.timed = new Promise((done) => addEventListener("pointermove", ({ timeStamp }) => {
    const observer = new MutationObserver(() => {
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => done(performance.now() - timeStamp)));
    });
    observer.observe(document.querySelector(".results .grid"), { childList: true, subtree: true });
  }, { once: true, capture: true }));
}"""
UNTIL_THUMBNAILS = """async (pose) => {
    const start = performance.now();
    const isAwaited = (each) => !each.matches(".loaded") && each.getBoundingClientRect().top < innerHeight;
    document.querySelector(`.named [value=${pose}]`).click();
    do {
      if (document.querySelector(".thumbnail.missing")) throw new Error("a thumbnail is missing");
      await new Promise((done) => setTimeout(done, 10));
    } while (
      document.querySelector(".results").ariaBusy === "true" ||
      [...document.querySelectorAll(".results .thumbnail")].some(isAwaited)
    );
    return performance.now() - start;
  }"""


def repeat_video(source: Path, target: Path, seconds: float) -> None:
    with av.open(source) as video, av.open(target, "w") as film:
        stream = video.streams.video[0]
        copy, packets = film.add_stream_from_template(stream), [p for p in video.demux(stream) if p.size]
        length = max(packet.pts + packet.duration for packet in packets) - min(p.pts for p in packets)
        for lap in range(int(seconds / (length * stream.time_base)) + 1):
            for packet in packets:
                again = av.Packet(bytes(packet))
                again.pts, again.dts = packet.pts + lap * length, packet.dts + lap * length
                again.time_base, again.is_keyframe, again.stream = stream.time_base, packet.is_keyframe, copy
                film.mux(again)


def prepare(data: Path, video: Path, folder: Path) -> Path:
    with synthetic_library(data, folder / "library.db", KEYS) as library:
        long = folder / f"long-{video.stem}.mp4"
        if not long.exists():
            repeat_video(video, long, max(file.seconds for file in library.files()))
        for file in library.files():
            file.path.unlink(missing_ok=True)
            file.path.hardlink_to(long)
        print(f"{library.info()['seconds'] / 3600:.1f} hours in {len(library.files())} films")
        return library.path


def drags(page: Page) -> list[float]:
    """A wrist goes round in steps. Each is timed while the thumbnails of the step before still load."""
    page.get_by_label("Left wrist").hover()
    page.mouse.down()
    box, times = page.locator(".figure-editor").bounding_box(), []
    for step in range(DRAGS):
        page.evaluate(UNTIL_RESULTS)
        turn = 0.2 * 1j ** (step / 5)
        page.mouse.move(
            box["x"] + box["width"] * (0.6 + turn.real), box["y"] + box["height"] * (0.35 + turn.imag)
        )
        times.append(page.evaluate("window.timed"))
    page.mouse.up()
    return times


def screens(page: Page) -> list[float]:
    """Each is timed once the frames that the one before loads ahead have come."""
    times = []
    for pose in POSES:
        page.wait_for_function(
            "() => !document.querySelector('.results .thumbnail:not(.loaded):has([href])')"
        )
        times.append(page.evaluate(UNTIL_THUMBNAILS, pose))
    return times


def main(data: Path, video: Path, folder: Path) -> None:
    library = prepare(data, video, folder)
    server = Server(library, port=0)
    threading.Thread(target=server.run, daemon=True).start()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        for name, window, measure in (
            ("a laptop's first screen, never seen", LAPTOP, screens),
            ("24 thumbnails, never seen", LARGE, screens),
            ("24 thumbnails, cached on disk", LARGE, screens),
            ("drag to results", LARGE, drags),
        ):
            if "never seen" in name:
                shutil.rmtree(f"{library}.cache/page", ignore_errors=True)
            page = browser.new_page(viewport=window)
            page.goto(server.url)
            page.wait_for_function("() => document.querySelectorAll('.thumbnail.loaded').length >= 12")
            page.wait_for_timeout(2000)
            start = time.process_time()
            times = measure(page)
            each = 1000 * (time.process_time() - start) / len(times)
            middle, most = statistics.median(times), statistics.quantiles(times, n=10, method="inclusive")[-1]
            print(f"{name}: median {middle:.0f} ms, 90% within {most:.0f} ms; server CPU {each:.0f} ms each")
            page.close()


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
