"""The page of the demo's study, in a real browser. Speaks TAP.

usage: study_page.py WEFT SOURCE_FOLDER
"""

import json
import shutil
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

from chromium import Chromium

WEFT, SOURCE = sys.argv[1], Path(sys.argv[2])
STUDY = SOURCE / "traces/demo"
HOSTILE = '</td></script><img src="x.png" onerror="window.ran = 1"><script>window.ran = 1</script>'

CANVAS = "document.querySelector('canvas')"
RANGE = "document.querySelector('#timeline output').textContent"
TIP = "document.getElementById('tip').innerText"


def by_text(selector: str, text: str) -> str:
    return f"[...document.querySelectorAll('{selector}')].find(e => e.textContent === '{text}')"


def export(folder: Path, *options: str) -> Path:
    page = folder / "study.html"
    subprocess.run([WEFT, "export", *options, "-o", str(page), str(STUDY)], check=True)
    return page


def test_says_what_compare_says(browser: Chromium, page: Path) -> None:
    command = [WEFT, "compare", "--json", "--forecast", "64", str(STUDY)]
    study = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    text = browser.evaluate("document.body.innerText")
    assert study["verdict"] in text
    assert study["findings"][0]["summary"] in text
    assert f"at most {study['forecast'][0]['best_speedup']:.2f}x" in text
    assert "lock contention" in browser.evaluate("document.querySelector('.account tr').innerText")
    assert browser.evaluate("document.querySelectorAll('#speedup circle').length") == 6


def test_loads_nothing_and_keeps_source_as_text(browser: Chromium, page: Path) -> None:
    requests = browser.reported("Network.requestWillBeSent")
    assert [request["request"]["url"] for request in requests] == [page.as_uri()]
    assert browser.evaluate("document.querySelector('.blamed .code').textContent") == HOSTILE
    assert browser.evaluate("[window.ran, document.images.length]") == [None, 0]


def test_timeline_zooms(browser: Chromium, page: Path) -> None:
    whole, picture = browser.evaluate(RANGE), browser.evaluate(f"{CANVAS}.toDataURL()")
    box = browser.locate(CANVAS)
    browser.drag(box["x"] + 600, box["y"] + 30, box["x"] + 640)
    assert browser.evaluate(f"{CANVAS}.toDataURL()") != picture
    dragged = browser.evaluate(RANGE)
    browser.press("ArrowRight")
    assert len({whole, dragged, browser.evaluate(RANGE)}) == 3
    browser.click(by_text("#timeline button", "Show all"))
    assert browser.evaluate(f"{CANVAS}.toDataURL()") == picture


def test_finding_leads_to_its_waits(browser: Chromium, page: Path) -> None:
    whole = browser.evaluate(RANGE)
    browser.click(by_text("#findings button", "Show in the timeline"))
    assert browser.evaluate(RANGE) != whole
    box = browser.locate(CANVAS)
    tips = ""
    for x in range(250, 1150, 100):
        browser.move(box["x"] + x, box["bottom"] - 12)
        tips += browser.evaluate(TIP)
    assert "cache_mutex in lookup (demo.c:" in tips, tips


def test_flame_graph_zooms(browser: Chromium, page: Path) -> None:
    box = by_text(".flame div", "lookup")
    width = "document.querySelector('.flame').offsetWidth"
    assert browser.evaluate(f"{box}.offsetWidth < {width}")
    browser.click(box)
    assert browser.evaluate(f"{box}.offsetWidth === {width}")
    browser.click(by_text("#flames button", "waiting time"))
    assert "pthread_mutex_lock" in browser.evaluate("document.querySelector('.flame').textContent")


def test_fits_a_phone(browser: Chromium, page: Path) -> None:
    size = {"width": 390, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    browser.call("Emulation.setDeviceMetricsOverride", **size)
    browser.open(page)
    width = browser.evaluate("document.documentElement.scrollWidth")
    browser.call("Emulation.clearDeviceMetricsOverride")
    assert width <= 390, width


def test_has_pictures_without_scripts(browser: Chromium, page: Path) -> None:
    browser.call("Emulation.setScriptExecutionDisabled", value=True)
    browser.open(page)
    assert browser.evaluate("document.querySelectorAll('#timeline svg, #flames svg').length") == 3


def main() -> int:
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        print("1..0 # SKIP chromium is not installed")
        return 0
    tests = [test for name, test in globals().items() if name.startswith("test_")]
    print(f"1..{len(tests)}")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name)
        (folder / "demo.c").write_text(f"{HOSTILE}\r\n" * 200)
        page = export(folder, "--source", name)
        browser = Chromium(program, folder)
        try:
            for number, test in enumerate(tests, 1):
                try:
                    browser.open(page)
                    test(browser, page)
                    errors = browser.reported("Runtime.exceptionThrown")
                    assert not errors + browser.reported("Log.entryAdded"), browser.events
                    print(f"ok {number} {test.__name__}")
                except AssertionError:
                    traceback.print_exc()
                    print(f"not ok {number} {test.__name__}")
        finally:
            browser.close()
    return 0


if __name__ == "__main__":
    sys.exit(main())
