"""The Camera tab in a browser."""

import base64

from browser import cards, expect, input_tab, listed, press, shows, visit

from posesearch.demo.scenes import Actor, write_picture

pytest_plugins = ["browser"]

# A camera that shows a picture. It starts when `camera.allow()` is called, as after the browser's question.
FAKE_CAMERA = """async (picture) => {
    const image = Object.assign(new Image(), { src: picture });
    await image.decode();
    const canvas = document.createElement("canvas");
    [canvas.width, canvas.height] = [image.width, image.height];
    const paint = () => canvas.getContext("2d").drawImage(image, 0, 0);
    paint();
    setInterval(paint, 200);
    const { promise, resolve, reject } = Promise.withResolvers();
    const stream = canvas.captureStream();
    window.camera = { stream, allow: () => resolve(stream), refuse: reject };
    navigator.mediaDevices.getUserMedia = () => promise;
}"""


def turn_on(page, picture=None):
    if picture:
        page.evaluate(FAKE_CAMERA, f"data:image/png;base64,{base64.b64encode(picture.read_bytes()).decode()}")
    input_tab(page, "Camera").click()
    page.get_by_text("Turn on the camera").click()


def test_the_webcam_searches_for_the_pose_before_it_and_counts_it_once_it_is_held(page, site):
    visit(page, site, "pose=folded&show=timeline")
    expect(page.locator(".hit-bar")).to_have_count(1)
    turn_on(page)
    expect(page.locator(".timelines")).to_contain_text("Hold the pose to count it")
    expect(page.locator(".hit-bar")).to_have_count(0)
    stream = page.evaluate_handle("document.querySelector('.mirror video').srcObject")
    page.get_by_role("button", name="Hold the pose").click()
    expect(page.get_by_text("Take another")).to_be_visible()
    expect(page.locator(".hit-bar").nth(2)).to_be_visible()
    assert "points=" in page.url
    assert not stream.evaluate("stream => stream.active")
    press(page, "Moments")
    assert shows("hips", *listed(page)[:3])


def test_a_camera_that_shows_only_head_and_shoulders_says_to_step_back(page, site, tmp_path):
    visit(page, site)
    turn_on(page, write_picture(tmp_path / "near.png", Actor("rest", y=0.72, size=0.75), size=(640, 480)))
    page.evaluate("camera.allow()")
    expect(page.locator(".query")).to_contain_text("Step back until a whole arm is in view")
    expect(page.locator(".results")).to_contain_text("No pose to search for")
    expect(cards(page)).to_have_count(0)


def test_the_camera_says_that_it_is_starting_and_that_its_stream_has_ended(page, site, demo_query):
    visit(page, site, "pose=folded")
    turn_on(page, demo_query)
    expect(page.locator(".query")).to_contain_text("Starting the camera")
    page.evaluate("camera.allow()")
    expect(page.locator(".query")).to_contain_text("The results follow you")
    page.evaluate("camera.stream.getTracks()[0].stop()")
    expect(page.locator(".query [role=alert]")).to_contain_text("The camera has stopped")
    assert shows("hips", listed(page)[0])


def test_a_camera_that_fails_to_start_is_explained_in_plain_words(page, site, demo_query):
    visit(page, site)
    for name, words in (("NotAllowedError", "Allow it beside"), ("AbortError", "could not be started")):
        turn_on(page, demo_query)
        page.evaluate("(name) => camera.refuse(new DOMException('Starting videoinput failed', name))", name)
        expect(page.locator(".query [role=alert]")).to_contain_text(words)
