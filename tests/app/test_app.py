import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import av
import pytest
from playwright.sync_api import expect, sync_playwright

import signscribe
from signscribe.video import Video

SENTENCE = "Let <b>the</b> <img src=x onerror=alert(1)> wrist & $lead$"
CLIP, OTHER = "-d5dN54tH2E_15-1-rgb_front.mp4", "Not this one."
WAIT = 90_000


@pytest.fixture(scope="module")
def app(data, tmp_path_factory):
    """The app, around a model that has memorised two real clips."""
    folder, landmarker = tmp_path_factory.mktemp("app"), data / "landmarker/holistic_test.task"
    other = min((path for path in (data / "videos").glob("*.mp4") if path.name != CLIP), key=os.path.getsize)
    (folder / "m.csv").write_text(f"path,text\n{data / 'videos' / CLIP},{SENTENCE}\n{other},{OTHER}\n")
    signscribe.prepare("manifest", folder / "m.csv", folder / "corpus", keypoints=True, landmarker=landmarker)
    quick = {"max_steps": 120, "eval_steps": 120, "hidden_size": 64, "batch_size": 8, "mixup": 0}
    signscribe.train("keypoints", folder / "corpus", folder / "model", quick)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    (folder / "tmp").mkdir()
    command = [sys.executable, "-m", "signscribe", "serve", folder / "model", "--port", str(port)]
    environment = os.environ | {"TMPDIR": str(folder / "tmp"), "SIGNSCRIBE_LANDMARKER": str(landmarker)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            assert f"http://127.0.0.1:{port}" in server.stdout.readline()
            yield f"http://127.0.0.1:{port}", folder
        finally:
            server.terminate()
    assert not list(folder.glob("tmp/signscribe-*"))


@contextmanager
def visit(address, *flags):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    elsewhere = []

    def only_the_app(route):
        if route.request.url.startswith(address):
            return route.continue_()
        elsewhere.append(route.request.url)
        return route.abort()

    with sync_playwright() as playwright:
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(executable_path=chromium, args=[offline, *flags])
        page = browser.new_page(viewport={"width": 1280, "height": 1300})
        page.set_default_timeout(WAIT)
        page.route(lambda url: url.startswith("http") and not url.startswith(address), only_the_app)
        page.goto(address)
        try:
            yield page
        finally:
            if screenshots := os.environ.get("SIGNSCRIBE_SCREENSHOTS"):
                page.screenshot(path=Path(screenshots, f"{time.time_ns()}.png"))
            browser.close()
    assert elsewhere == []


def test_an_uploaded_clip_is_translated_shown_as_text_and_deleted(app, data):
    address, folder = app
    with visit(address) as page:
        page.locator("#video input[type=file]").set_input_files(data / "videos" / CLIP)
        page.locator("#video video").wait_for(state="attached")
        assert list(folder.glob(f"tmp/**/*{CLIP[1:]}"))
        page.get_by_role("button", name="Translate").click()
        expect(page.locator("#translation").get_by_role("textbox")).to_have_value(SENTENCE, timeout=WAIT)
        for table in ("#Alternatives", "#Segments"):
            expect(page.locator(table)).to_contain_text(SENTENCE, timeout=WAIT)
        assert page.locator("img[src=x], #Segments b, .katex").count() == 0
        with page.expect_download() as download:
            page.locator("#subtitles a[download$='.vtt']").click()
        assert "Let &lt;b&gt;the&lt;/b&gt;" in download.value.path().read_text()
        expect(page.locator("img[src*=attention]")).to_be_visible(timeout=WAIT)
        expect(page.locator("video[src*=skeleton]")).to_be_attached(timeout=WAIT)
        assert not list(folder.glob(f"tmp/**/*{CLIP[1:]}"))


def test_an_example_runs_and_a_broken_file_gets_its_message(app, tmp_path):
    (tmp_path / "broken.npy").write_text("no array")
    with visit(app[0]) as page:
        page.get_by_role("button", name="synthetic signer, three sentences").click()
        expect(page.locator("#subtitles")).to_contain_text("srt", timeout=WAIT)
        page.locator("#file input[type=file]").set_input_files(tmp_path / "broken.npy")
        expect(page.locator("#file")).to_contain_text("8.0 B", timeout=WAIT)
        page.get_by_role("button", name="Translate").click()
        expect(page.get_by_text("not a whole NumPy file")).to_be_visible(timeout=WAIT)


def test_the_live_tab_captions_a_camera(app, data, tmp_path):
    """The camera shows the clip at half its speed, so that a slow machine sees enough of it, and then rests."""
    pictures = [picture[::2, ::2] for picture in Video(data / "videos" / CLIP).frames(12)]
    with av.open(str(tmp_path / "camera.y4m"), "w") as container:
        stream = container.add_stream("rawvideo", rate=6, width=640, height=360, pix_fmt="yuv420p")
        for picture in pictures + [0 * pictures[0]] * 12:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture.copy(), format="rgb24")))
    camera = ["--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"]
    with visit(app[0], *camera, f"--use-file-for-fake-video-capture={tmp_path / 'camera.y4m'}") as page:
        page.get_by_role("tab", name="Live").click()
        page.locator("#camera").get_by_text("Click to Access Webcam").click()
        page.locator("#camera").get_by_text("Record").click()
        expect(page.locator("#captions textarea")).not_to_be_empty(timeout=WAIT)
        assert page.locator("#captions textarea").input_value().startswith((SENTENCE[:8], OTHER))
        expect(page.locator("#live-skeleton img")).to_be_visible()
