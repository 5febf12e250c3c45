"""Fixtures and helpers for the tests of the page. Every test also fails on an error in the page's scripts.

The browser is Chromium. Tests that are marked `every_browser` run in Firefox too, through WebDriver BiDi.
PYTEST_DONT_REWRITE: the tests import this module before pytest loads it as a plug-in.
"""

import re
import shutil
from contextlib import contextmanager

import PIL.Image
import pytest
from served import as_avi, serving

from posesearch import Library
from posesearch.demo.scenes import Actor, Shot, moves, write_film
from posesearch.demo.script import HELD
from posesearch.refs import parse_time

playwright = pytest.importorskip("playwright.sync_api", reason="the page's tests need Playwright")
expect = playwright.expect

TIMEOUT = 60_000  # milliseconds, for a loaded machine
PROGRAMS = {
    "chromium": ("chromium", "chromium-browser", "google-chrome"),
    "firefox": ("firefox-esr", "firefox"),
}
DANCE = "dance & 'co'.avi"

every_browser = pytest.mark.parametrize("browser_name", PROGRAMS)


def raising(start, seconds):
    return moves({start: "rest", start + seconds / 2: "t-pose", start + seconds: "arms-up"})


@pytest.fixture(scope="session")
def dance(tmp_path_factory):
    """Two people: the left one raises both arms, quickly in a shot of 2 s and slowly in one of 2.8 s."""
    folder = tmp_path_factory.mktemp("dance")
    shots = [
        Shot([Actor(raising(0.4, seconds), x=0.3, y=0.38, size=0.21, look=look), partner], seconds + 0.8)
        for seconds, look in ((1.2, 4), (2.0, 1))
        for partner in [Actor("praying", x=0.72, y=0.38, size=0.21, look=2)]
    ]
    film = write_film(folder / "dance.mp4", shots, size=(640, 360))
    return film, as_avi(film.path, folder / DANCE)


@pytest.fixture(scope="session")
def two_films_db(demo_db, dance, tmp_path_factory):
    """The path of a library of the demo film and the dance."""
    db = shutil.copy(demo_db, tmp_path_factory.mktemp("two-films") / "library.db")
    with Library(db) as library:
        library.index([dance[1]], jobs=1)
    return db


@pytest.fixture(scope="module")
def site(two_films_db, tmp_path_factory):
    """A server of that library, for tests that leave its files as they are."""
    with serving(tmp_path_factory.mktemp("site") / "library.db", two_films_db) as served:
        yield served


@pytest.fixture
def own_site(two_films_db, own_library, page):
    """A server of a copy that the test may change. It is also the library that `cli` uses."""
    with serving(own_library, two_films_db) as served:
        yield served
        page.goto("about:blank")


def launch(driver, name, camera):
    program = next(filter(None, map(shutil.which, PROGRAMS[name])), None)
    if program is None:
        pytest.skip(f"this test needs {PROGRAMS[name][0]} on the PATH")
    if name == "firefox":  # Playwright's own protocol needs its own build of Firefox; this channel does not
        preferences = {"media.autoplay.default": 0, "ui.prefersReducedMotion": 1}
        return driver.firefox.launch(
            channel="moz-firefox", executable_path=program, firefox_user_prefs=preferences
        )
    flags = [
        *("--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"),
        *(
            "--use-fake-device-for-media-stream",
            "--use-fake-ui-for-media-stream",
            "--force-prefers-reduced-motion",
        ),
        f"--use-file-for-fake-video-capture={camera}",
    ]
    return driver.chromium.launch(executable_path=program, args=flags)


def new_tab(browser):
    try:
        return browser.new_page()
    except playwright.Error as error:
        if "emulation.setMediaFeaturesOverride" not in error.message:
            raise
        pytest.skip("this Playwright needs a newer Firefox; install the version that pyproject.toml names")


@pytest.fixture(scope="module")
def tabs(demo_query, tmp_path_factory):
    """Gives a browser's one tab, by its name. Chromium's webcam shows somebody with hands on hips."""
    camera = tmp_path_factory.mktemp("camera") / "camera.mjpeg"
    PIL.Image.open(demo_query).convert("RGB").save(camera, "JPEG")
    expect.set_options(timeout=TIMEOUT)
    opened = {}

    def tab(name):
        if name not in opened:
            opened[name] = page = new_tab(launch(driver, name, camera))
            page.set_default_timeout(TIMEOUT)
            page.errors = []
            page.on("pageerror", lambda error: page.errors.append(error.stack or error.message))
            page.on("console", lambda message: is_fault(message) and page.errors.append(message.text))
        return opened[name]

    with playwright.sync_playwright() as driver:
        yield tab


def is_fault(message):
    """A refusal (400) and a stopped server are shown in the page, though Chromium also logs them."""
    return message.type == "error" and not re.search("status of 400|net::ERR_", message.text)


@pytest.fixture
def browser_name():
    return "chromium"


@pytest.fixture
def page(tabs, browser_name):
    page = tabs(browser_name)
    page.errors.clear()
    page.set_viewport_size({"width": 1100, "height": 700})
    yield page
    page.goto("about:blank")
    assert not page.errors, page.errors


def settle(page):
    """Wait until the search in the address is answered."""
    expect(page.locator(".results")).to_have_attribute("aria-busy", "false")


def visit(page, site, address=""):
    page.goto("about:blank")
    page.goto(f"{site.url}#{address}")
    if "view=" not in address:
        settle(page)


def press(page, name):
    """Click the button with exactly this name."""
    page.get_by_role("button", name=name, exact=True).click()


def title(page):
    return page.get_by_role("heading", level=1)


def cards(page):
    return page.locator(".results .card")


def card_action(page, index, name):
    cards(page).nth(index).locator(".open").focus()  # which shows its buttons, wherever the pointer is
    cards(page).nth(index).get_by_role("button", name=name, exact=True).click()
    settle(page)


def listed(page):
    """Return the film and time of each card."""
    settle(page)
    captions = page.locator(".results .card .open").evaluate_all("all => all.map((each) => each.ariaLabel)")
    return [(name, parse_time(time)) for name, time in (text[5:].split(" at ") for text in captions)]


def shows(pose, *found):
    """Return whether the demo film holds a pose at all of some (film, time)."""
    return all(
        name == "film.mp4" and any(a - 0.2 <= t <= b + 0.2 for a, b in HELD[pose]) for name, t in found
    )


def input_tab(page, name):
    return page.get_by_role("group", name="Search with").get_by_role("button", name=name)


def type_time(page, text):
    page.get_by_label("Time", exact=True).fill(text)
    page.keyboard.press("Enter")


def scrub(page, film, time):
    """Open a film in the Film tab, and wait for its frame at a time."""
    input_tab(page, "Film").click()
    page.get_by_text("Choose a film").click()
    page.get_by_role("dialog").get_by_label(film).click()
    type_time(page, f"0:{time:05.2f}")
    expect(page.locator(".people image")).to_have_attribute("href", re.compile(f"/{time:.3f}$"))


def click_person(page, number):
    """Click a person, and wait for the results."""
    before = page.url
    page.get_by_label(f"Person {number}").click()
    expect(page).not_to_have_url(before)
    settle(page)


def highlighted(page):
    return page.locator(".person[aria-pressed=true]")


def give_picture(page, path, kind="drop"):
    """Drop or paste a picture on the page."""
    script = """([kind, bytes]) => {
        const data = new DataTransfer();
        data.items.add(new File([Uint8Array.from(bytes)], "picture.png", { type: "image/png" }));
        const event = new Event(kind, { bubbles: true });
        document.body.dispatchEvent(Object.assign(event, { dataTransfer: data, clipboardData: data }));
    }"""
    page.evaluate(script, [kind, list(path.read_bytes())])


@contextmanager
def held_back(page, call):
    """Keep the replies to a call from the page until the block ends. Gives a function that waits for one."""
    page.evaluate(
        """(call) => {
            const [realFetch, { promise, resolve }] = [fetch, Promise.withResolvers()];
            window.held = { sent: 0, read: 0, release: () => resolve((window.fetch = realFetch)) };
            window.fetch = async (url, options) => {
                if (url !== `api/${call}`) return realFetch(url, options);
                held.sent += 1;
                const response = await realFetch(url, options);
                const json = await response.json();
                await promise;
                setTimeout(() => (held.read += 1));
                return Object.assign(response, { json: async () => json });
            };
        }""",
        call,
    )
    yield lambda: page.wait_for_function("() => held.sent > 0")
    page.evaluate("() => void held.release()")
    page.wait_for_function("() => held.sent > 0 && held.read === held.sent")


def is_in_window(page, locator):
    """Return whether all of an element shows without scrolling."""
    box = locator.bounding_box()
    return box["y"] >= 0 and box["y"] + box["height"] <= page.viewport_size["height"]


def wait_until_playing(page):
    page.wait_for_function("() => document.querySelector('video')?.currentTime > 0.1")
