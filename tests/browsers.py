"""Headless Chromium and Firefox, for pages that are opened from files. Neither can look up a host."""

import os
import shutil

from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

PROGRAMS = {"chromium": ("chromium", "chromedriver"), "firefox": ("firefox-esr", "geckodriver")}
"""A browser and its driver. Both are given to Selenium, which would otherwise download them."""
_QUIET = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"


def missing(name):
    return [program for program in PROGRAMS[name] if not shutil.which(program)]


def start(name):
    browser, driver = map(shutil.which, PROGRAMS[name])
    options = webdriver.ChromeOptions() if name == "chromium" else webdriver.FirefoxOptions()
    options.binary_location = browser
    options.add_argument("--headless")
    if name == "firefox":
        options.set_preference("network.dns.disabled", True)
        started = webdriver.Firefox(options, webdriver.FirefoxService(driver))
    else:
        as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
        for flag in (*_QUIET.split(), "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND", *as_root):
            options.add_argument(flag)
        started = webdriver.Chrome(options, webdriver.ChromeService(driver))
    started.set_window_size(1300, 1000)
    started.set_script_timeout(60)
    return started


def settle(browser):
    """Waits until a report has unfolded and drawn all that it was asked for."""
    drawn = "return window.report && document.body.getAttribute('aria-busy') !== 'true'"
    WebDriverWait(browser, 60, 0.02).until(lambda _: browser.execute_script(drawn))
