"""Chromium against the real daemon."""

import re
import shutil
from contextlib import contextmanager

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from edged.simulator.cast import CHILD
from edged.simulator.play import Play, Walk
from tests.support.console import Client
from tests.support.daemon import Daemon
from tests.support.events import event
from tests.support.sensor import Sensor, walks

PATIENCE_MS = 60_000
MARKUP = '<img src=x onerror=alert(1)> O\'Neil & "Zoë" 李明'
PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
TELEVISION = [[0.0, 0.0], [0.02, 0.0], [0.02, 0.02]]


@pytest.fixture(scope="module")
def browser():
    if (chromium := shutil.which("chromium")) is None:
        pytest.skip("chromium is not on PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@contextmanager
def opened(browser, client, **device):
    """A page that must end with no script error, no breach of its policy, and no request to anywhere else."""
    faults, home = [], f"http://127.0.0.1:{client.port}/"
    with browser.new_context(base_url=home, **device) as context:
        page = context.new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: home in request.url or faults.append(request.url))
        yield page
    assert not faults


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def begin_enrolment(page, name):
    press(page, "Enrol someone")
    page.get_by_label("Name", exact=True).fill(name)
    page.get_by_label("has agreed").check()


def drag(page, start, end):
    area = page.locator("#sketch").bounding_box()
    points = [(area["x"] + x * area["width"], area["y"] + y * area["height"]) for x, y in (start, end)]
    page.mouse.move(*points[0])
    page.mouse.down()
    page.mouse.move(*points[1], steps=3)
    page.mouse.up()


def log_in(page, client):
    page.goto("/")
    page.get_by_label("Link or token").fill("a guess")
    press(page, "Log in")
    expect(page.get_by_role("alert")).to_contain_text("wrong")
    page.get_by_label("Link or token").fill(client.link)
    press(page, "Log in")
    expect(page.get_by_role("heading", name="hall")).to_be_visible()
    assert client.token not in page.url


def watch(page):
    expect(page.locator("#skeletons path.bones").first).to_have_attribute("d", re.compile("M"))
    expect(page.locator(".sighting .why").first).to_have_text("Nobody is enrolled.")
    expect(page.locator("#picture")).to_be_visible()
    assert page.evaluate("picture.getContext('2d').getImageData(480, 20, 1, 1).data[0]") > 150  # the wall

    with page.expect_response(re.compile("picture=false")) as view:
        page.get_by_label("Skeletons only").check()
    assert view.value.body().endswith(b"}\n")
    expect(page.locator("#picture")).to_be_hidden()
    expect(page.locator("#skeletons path.bones").first).to_be_attached()
    page.get_by_label("Skeletons only").uncheck()


def enrol_by_camera(page):
    press(page, "Enrol someone")
    page.get_by_label("Name", exact=True).fill("Ann")
    press(page, "Use the camera")
    expect(page.get_by_label("has agreed")).to_be_focused()  # it goes no further without consent
    page.get_by_label("has agreed").check()
    press(page, "Use the camera")
    page.locator("button.box:enabled").first.click(force=True)  # it never stands still
    expect(page.locator(".box.chosen")).to_have_text("Enrolling Ann")
    expect(page.get_by_role("meter", name="Body")).not_to_have_attribute("aria-valuenow", "0")
    saved, cut_short = page.get_by_text("Ann is enrolled"), page.get_by_text("Save what was seen")
    expect(saved.or_(cut_short)).to_be_visible()
    if cut_short.is_visible():  # a busy machine can lose the track
        cut_short.click()
    press(page, "Done")


def ignore_the_room(page, client):
    press(page, "Ignore zones")
    drag(page, (0.1, 0.1), (0.5, 0.5))
    drag(page, (0.5, 0.5), (0.95, 0.9))  # moves that corner
    drag(page, (0.5, 0.1), (0.95, 0.1))
    drag(page, (0.1, 0.5), (0.1, 0.9))
    press(page, "Save zones")
    expect(page.locator("#toast")).to_have_text("Saved 1 zone.")
    zones = client.call("GET", "status")["zones"]
    np.testing.assert_allclose(
        zones["drawn"], [[[0.1, 0.1], [0.95, 0.1], [0.95, 0.9], [0.1, 0.9]]], atol=0.01
    )
    assert zones["configured"] == [TELEVISION]
    expect(page.locator("#zones polygon")).to_have_count(2)

    press(page, "Pause")
    expect(page.locator("#curtain")).to_contain_text("Paused")
    expect(page.locator("#picture")).to_be_hidden()
    expect(page.locator("#nobody")).to_contain_text("Presence is unknown")
    press(page, "Resume")
    expect(page.locator("#nobody")).to_contain_text("Nobody in view")
    page.wait_for_timeout(3000)
    assert client.call("GET", "status")["events"][-1]["event_type"] == "left"

    press(page, "Ignore zones")
    press(page, "Remove")
    for corner in ({"x": 30, "y": 90}, {"x": 90, "y": 90}, {"x": 60, "y": 30}, {"x": 32, "y": 92}):
        page.locator("#sketch").click(position=corner)
    press(page, "Save zones")
    expect(page.locator(".sighting").first).to_be_visible()
    assert [len(zone) for zone in client.call("GET", "status")["zones"]["drawn"]] == [3]


def test_someone_is_enrolled_named_renamed_and_forgotten_on_the_page(browser, broker, heard, tmp_path):
    walk = Walk.through(CHILD, [(0, 0.6), (0.8, 0.9), (0, 1.2), (-0.8, 0.9), (0, 0.6)], speed_m_s=0.5)
    camera = {"source": Play([walk], walk.end_s).write_video(tmp_path / "room.mp4"), "loop": True}
    # A drawn figure has only its build to go by, and one visit of that does not reach the default threshold.
    identity = {"cues": ["body", "clothes"], "threshold": 0.9, "stranger_prior": 0.2}
    settings = {"camera": {**camera, "ignore": [TELEVISION]}, "identity": identity}
    with (
        Daemon(tmp_path, broker_port=broker.port, console=True, **settings) as daemon,
        opened(browser, client := Client(daemon)) as page,
    ):
        configuration = daemon.config_path.read_bytes()
        log_in(page, client)
        watch(page)

        enrol_by_camera(page)
        card = page.locator(".sighting:has(h3:text-is('Ann'))")
        expect(card).to_contain_text("Named")
        expect(card.locator(".evidence")).to_contain_text(re.compile(r"Body\+\d"))
        expect(card.locator(".chart .threshold-label")).to_have_text("90%")
        expect(card.locator(".legend li")).to_have_text([re.compile("Ann >?9"), re.compile("Stranger")])
        expect(page.locator("#events")).to_contain_text(re.compile(r"Ann \(person \d+\) was named"))
        heard.wait(daemon.topic("event"), event("identified", name="Ann"))

        page.get_by_role("link", name="People").click()
        press(page, "Rename")
        page.get_by_label("New name").fill(MARKUP)
        page.keyboard.press("Enter")
        expect(page.locator(".person h3")).to_have_text(MARKUP)
        page.get_by_role("link", name="Live").click()
        for place in (".box.named", ".sighting h3", "#events"):
            expect(page.locator(place).first).to_contain_text(MARKUP)

        ignore_the_room(page, client)
        assert daemon.config_path.read_bytes() == configuration

        page.get_by_role("link", name="People").click()
        press(page, "Forget")
        press(page.get_by_role("dialog"), "Forget")
        expect(page.locator("#no-people")).to_be_visible()
        expect(page.locator("#events")).not_to_contain_text("Neil")
        assert daemon.cli("people", "list", "--json").stdout.strip() == "[]"


def test_a_phone_uploads_vouches_removes_exports_and_outlasts_a_restart(browser, tmp_path):
    with Daemon(tmp_path, console=True) as daemon, opened(browser, client := Client(daemon), **PHONE) as page:
        page.goto(client.link)
        begin_enrolment(page, MARKUP)
        page.locator("input[type=file]").set_input_files(
            {"name": "a.jpg", "mimeType": "image/jpeg", "buffer": b"?"}
        )
        expect(page.get_by_role("alert")).to_contain_text("a.jpg")
        page.locator("input[type=file]").set_input_files(walks(tmp_path, 1))
        expect(page.locator("#task")).to_contain_text("3 visits saved")
        press(page, "Done")

        with Sensor(daemon) as sensor:
            sensor.show(1)
            expect(page.locator(".sighting h3")).to_have_text(MARKUP)
            expect(page.locator("#curtain")).to_contain_text("skeletons only")
            press(page, "This is…")
            press(page, f"This is {MARKUP}")
            expect(page.locator("#toast")).to_contain_text("now has 4 visits")
            for section in ("Live", "Health", "People"):
                page.get_by_role("link", name=section).click()
                expect(page.locator(f"#page-{section.lower()}")).to_be_visible()
                assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]

        page.locator("summary").click()
        page.get_by_role("button", name="Remove").first.click()
        press(page.get_by_role("dialog"), "Remove")
        expect(page.locator("summary")).to_have_text("3 visits")
        with page.expect_download() as download:
            press(page, "Export")
        assert download.value.path().read_text() == daemon.cli("people", "export", "-").stdout

        daemon.stop()
        expect(page.locator("#camera-state")).to_have_text("No connection")
        daemon.start()
        expect(page.locator("#camera-state")).not_to_have_text("No connection")

        daemon.cli("console", "--new-token")
        expect(page.get_by_role("heading", name="Log in to edged")).to_be_visible()
