"""Uses a page of report-html's as a reader would. Usage: page.py CHECK PAGE"""

import itertools
import re
import signal
import sys

from browser import open_tab

signal.alarm(60)  # if the browser hangs
PAGE = sys.argv[2]


def same(actual, expected):
    assert actual == expected, (actual, expected)


def alone(tab):
    """The charts are drawn, nothing is fetched, and nothing sticks out of a phone's screen."""
    same(tab.each("figure:has(h3) svg:is(.plot, .flame)", "e.getBBox().width > 900"), [True] * 3)
    requests = [event["request"]["url"] for event in tab.seen("Network.requestWillBeSent")]
    same([url.split(":")[0] for url in requests if url != "data:,"], ["file"])
    tab.call(
        "Emulation.setDeviceMetricsOverride",
        width=400,
        height=800,
        deviceScaleFactor=1,
        mobile=False,
    )
    assert tab.value("document.documentElement.scrollWidth") <= 400


def sorting(tab):
    """By value, not by what is shown: 2.50 h, 1.25 ms, 62.5 ns. Empty cells come last."""
    for column, order in (2, "cab"), (2, "bac"), (3, "bac"), (3, "abc"), (1, "abc"), (1, "cba"):
        tab.click(f"th:nth-child({column})")
        same("".join(tab.each("td:first-child")), order)


def searching(tab):
    tab.click("input")
    tab.call("Input.insertText", text="2")
    same(tab.each("tbody tr:not([hidden])"), ["2", "12", "20", "21", "22", "23", "24"])
    same(tab.each(".table", "e.hidden"), [False, True, True])
    same(tab.each("#t0 small"), ["7 found; 25 rows"])
    tab.click("a[href='#t1']")
    same(tab.each("#t1 td", "e.checkVisibility()"), [True])


def zooming(tab):
    """Frames b, c, a and d, of 20, 30, 60 and 40 percent."""
    for widths in [0, 100, 100, 0], [20, 30, 60, 40]:
        tab.click(".flame svg:nth-child(2) rect")
        same(tab.each(".flame svg", "Math.round(parseFloat(e.getAttribute('width')))"), widths)


def diagnosis(tab):
    """The opening, and a timeline whose marked spans are on the late rank, and which zooms."""
    same(tab.each(".opening > *", "e.className || e.tagName"), ["doubt", "lead", "FIGURE", "entry"])
    widths = tab.each(".budget span", "e.offsetWidth / e.parentNode.offsetWidth")
    assert abs(sum(widths) - 1) < 0.01 and abs(widths[1] - 9 / 25) < 0.02, widths
    lanes = tab.each(".timeline > div > span")
    assert lanes[0] == "critical path" and {"rank 0 thread 500", "rank 1 GPU:0 stream 7"} < set(
        lanes
    )
    span = ".timeline rect.on.c1"
    same(set(tab.each(span, "e.firstChild.textContent.split('\\n')[0]")), {"name: save_metrics"})
    same(
        tab.each(span, "Math.floor(e.y.baseVal.value / 22)"), [0, lanes.index("rank 1 thread 500")]
    )
    before = tab.each(span, "e.getBoundingClientRect().width")[0]
    tab.click(span + "[y='2']")
    assert abs(tab.each(span, "e.getBoundingClientRect().width")[0] / before - 4) < 0.01
    assert len(tab.each(".ticks span")) > 8
    tab.click("figcaption button:last-child")
    same(tab.each(span, "e.getBoundingClientRect().width")[0], before)


def leading(tab):
    """The roofline's largest points have labels that do not overlap; the families are in view."""
    boxes = tab.each(
        ".plot .label",
        "(({x, y, width, height}) => [x, y, x + width, y + height - 2])(e.getBBox())",
    )
    assert len(boxes) >= 2
    for a, b in itertools.combinations(boxes, 2):
        assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1], (a, b)
    assert "The same op of every layer, in one row" in tab.each("figure h3")


def hostile(tab):
    same(tab.each("img, script", "e.tagName"), ["SCRIPT"])
    assert "</script><img src=x>" in tab.each("td")
    assert any("</script><img src=x>" in title for title in tab.each("svg title"))


def labels(tab):
    spare = "e.ownerSVGElement.getBoundingClientRect().right - e.getBoundingClientRect().right"
    assert min(tab.each(".roofs text", spare)) >= 0
    assert "fp32_vector" in " ".join(tab.each(".roofs text"))


def luminance(colour):
    parts = [int(part) / 255 for part in re.findall(r"\d+", colour)[:3]]
    linear = [p / 12.92 if p <= 0.04045 else ((p + 0.055) / 1.055) ** 2.4 for p in parts]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


def schemes(tab):
    """Text has the contrast that WCAG asks for, 4.5 to 1, on a ground that suits the scheme."""
    for scheme in "light", "dark":
        feature = {"name": "prefers-color-scheme", "value": scheme}
        tab.call("Emulation.setEmulatedMedia", features=[feature])
        ground = luminance(tab.each(".table", "getComputedStyle(e).backgroundColor")[0])
        same(ground > 0.5, scheme == "light")
        for colour in set(tab.each("h1, td, a, b, small", "getComputedStyle(e).color")):
            low, high = sorted([ground, luminance(colour)])
            assert (high + 0.05) / (low + 0.05) >= 4.5, (scheme, colour)


def scriptless(tab):
    tab.call("Emulation.setScriptExecutionDisabled", value=True)
    tab.load(PAGE)
    same(tab.each("input"), [])
    same(tab.each("#t0", "e.open"), [False])
    tab.click("#t0 > summary")
    same(set(tab.each("#t0 td, .plot", "e.checkVisibility()")), {True})


with open_tab() as opened:
    opened.load(PAGE)
    globals()[sys.argv[1]](opened)
    same(opened.complaints(), [])
