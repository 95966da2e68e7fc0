"""One click, one drag and one offline file in Firefox and in WebKit."""

import os
import shutil
import subprocess

import pytest
from driving import PATIENCE, static_site

import gatviz

# The page is inside shadow roots, which selectors do not enter.
FIND = """const search = (root) => root.querySelector(arguments[0])
  ?? [...root.querySelectorAll("*")].map((e) => e.shadowRoot && search(e.shadowRoot)).find(Boolean)
return search(document)"""


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"needs {names[0]}")


@pytest.fixture(params=["firefox", "webkit"])
def driver(request, tmp_path):
    """Selenium is given each driver's path, so that it downloads nothing."""
    webdriver = pytest.importorskip("selenium.webdriver", reason="needs selenium")
    env = os.environ | {"HOME": str(tmp_path)}
    if request.param == "firefox":
        options = webdriver.FirefoxOptions()
        options.binary_location = program("firefox-esr", "firefox")
        options.add_argument("--headless")
        options.set_preference("network.dns.disabled", True)  # or it looks up its maker's hosts
        with webdriver.Firefox(
            options, webdriver.FirefoxService(program("geckodriver"), env=env)
        ) as it:
            yield it
        return
    path = program("WebKitWebDriver")
    command = [program("Xvfb"), "-displayfd", "1", "-screen", "0", "1400x900x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as screen:
        try:
            env["DISPLAY"] = f":{int(screen.stdout.readline())}"
            service = webdriver.WebKitGTKService(path, env=env)
            with webdriver.WebKitGTK(webdriver.WebKitGTKOptions(), service) as it:
                yield it
        finally:
            screen.terminate()


@pytest.mark.filterwarnings("ignore:setting remote_server_addr")  # inside Selenium
def test_a_click_and_a_drag_live_and_offline(driver, site, tmp_path):
    from selenium.webdriver import ActionChains
    from selenium.webdriver.support.wait import WebDriverWait

    def find(selector):
        return WebDriverWait(driver, PATIENCE, 0.05).until(
            lambda _: driver.execute_script(FIND, selector)
        )

    def text(selector):
        find('.gatviz[data-busy="false"]')
        return driver.execute_script("return arguments[0].textContent", find(selector))

    def mouse_to(selector, across, down):
        box = driver.execute_script(
            "return arguments[0].getBoundingClientRect().toJSON()", find(selector)
        )
        actions = ActionChains(driver, duration=50)
        point = round(box["x"] + across * box["width"]), round(box["y"] + down * box["height"])
        actions.w3c_actions.pointer_action.move_to_location(*point)
        return actions

    gatviz.export(tmp_path / "page.html", megabytes=0.9)
    driver.set_window_size(1366, 850)
    with static_site(tmp_path) as course:
        for url in (site.url, f"{course}/page.html"):
            driver.get(url)
            assert text(".score") == "93.8%"
            mouse_to(".matrix .plot", 0.5, 0.5).click().perform()
            find(".focused")
            before = float(text(".bars .alpha"))
            mouse_to('[data-field="temperature"]', 0.6, 0.5).click_and_hold().perform()
            mouse_to('[data-field="temperature"]', 0.01, 0.5).release().perform()
            WebDriverWait(driver, PATIENCE, 0.05).until(
                lambda _, least=before: float(text(".bars .alpha")) > least + 0.1
            )
            assert float(text('label:has([data-field="temperature"]) output')) <= 0.1
