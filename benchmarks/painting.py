"""The time from a real mouse event to the end of Bokeh's painting, measured in the browser."""

import contextlib
import random
import shutil
from collections.abc import Callable

import numpy as np
from driving import quiet_chromium
from playwright.sync_api import Page, sync_playwright

WATCH = """
window.paints = []
for (const type of ["pointermove", "pointerup"]) {
  addEventListener(type, (event) => { window[type] = event.timeStamp }, true)
}
const hook = setInterval(() => {
  const view = window.Bokeh?.require?.("models/plots/plot_canvas").PlotView.prototype
  if (!view) return
  clearInterval(hook)
  const paint = view._actual_paint
  view._actual_paint = function () {
    const isStale = this._invalidate_all || this._invalidated_painters.size
    paint.call(this)
    const hasData = this.model.renderers.some((r) => r.data_source.get_length())
    if (isStale && hasData) paints.push(performance.now())
    window.firstPaint ??= paints[0]
  }
}, 1)
"""
HANDLE = """(slider) => {
  const box = (slider.querySelector(".noUi-handle") ?? slider).getBoundingClientRect()
  const along = slider.max ? (slider.value - slider.min) / (slider.max - slider.min) : 0.5
  return box.x + 8 + along * (box.width - 16)
}"""
QUIET_MS = 400  # with no paint for this long, the picture is complete
STEP_MS = 200  # paints this soon after the first are of the same picture
rng = random.Random(0)


@contextlib.contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = quiet_chromium(playwright, shutil.which("chromium"))
        yield browser
        browser.close()


def open_page(browser, url) -> Page:
    page = browser.new_context(viewport={"width": 1366, "height": 768}).new_page()
    page.set_default_timeout(60_000)
    page.add_init_script(WATCH)
    page.goto(str(url))
    page.wait_for_timeout(1000)
    page.wait_for_function("window.firstPaint", polling=200)
    return page


def paints(page: Page) -> list[float]:
    page.wait_for_timeout(150)  # polling would compete with what is being timed
    done = f"paints.length && performance.now() - paints.at(-1) > {QUIET_MS}"
    idle = "!window.gatvizRoot || gatvizRoot.dataset.busy == 'false'"
    page.wait_for_function(f"{done} && ({idle})", polling=100)
    return page.evaluate("paints.splice(0)")


def settle(page: Page) -> Page:
    """Wait for gatviz's training to end."""
    root = page.locator('.gatviz[data-busy="false"]')
    root.wait_for(timeout=300_000)
    root.evaluate("(root) => { window.gatvizRoot = root }")
    page.wait_for_timeout(500)
    page.evaluate("paints.splice(0)")
    return page


def slide(page: Page, selector: str) -> Callable[[], tuple[float, float]]:
    """Hold the slider and move it, by turns left and right, to a value not seen before.

    Gives the time to the first new picture, and to the last: a large graph's comes in two steps.
    """
    box, side = page.locator(selector).bounding_box(), [0]

    def once() -> tuple[float, float]:
        side[0] = 1 - side[0]
        share = 0.08 + 0.65 * side[0] + 0.15 * rng.random()
        grip = page.locator(selector).evaluate(HANDLE)
        page.mouse.move(grip, box["y"] + box["height"] / 2)
        page.mouse.down()
        page.wait_for_timeout(100)
        page.evaluate("paints.splice(0)")
        page.mouse.move(box["x"] + share * box["width"], box["y"] + box["height"] / 2)
        delays = np.array(paints(page)) - page.evaluate("pointermove")
        page.mouse.up()
        return delays[delays < delays[0] + STEP_MS][-1] / 1000, delays[-1] / 1000

    return once


def tap(page: Page, selector: str, which: int = -1) -> Callable[[], float]:
    """Click a matrix row. `which` paint counts: the last, or with 0 the first."""
    box, side = page.locator(selector).last.bounding_box(), [0]

    def once() -> float:
        side[0] = 1 - side[0]
        share = 0.2 + 0.35 * side[0] + 0.2 * rng.random()
        page.mouse.move(box["x"] + box["width"] / 2, box["y"] + share * box["height"])
        page.wait_for_timeout(200)  # as a hand does: point, press, release
        page.mouse.down()
        page.wait_for_timeout(60)
        page.evaluate("paints.splice(0)")
        page.mouse.up()
        return (paints(page)[which] - page.evaluate("pointerup")) / 1000

    return once


def by_turns(sides: dict[object, Callable], rounds: int) -> dict:
    """The median of each side, after one round of warming up."""
    samples = [{name: once() for name, once in sides.items()} for _ in range(rounds + 1)][1:]
    return {name: np.median([sample[name] for sample in samples], axis=0) for name in sides}
