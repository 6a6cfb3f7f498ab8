"""Reading the HTML report as a user sees it."""

import os
import subprocess

from tests.support import DANGZERO


def listed(page):
    """The function of each bug in the list."""
    return page.locator(".row:visible b").all_text_contents()


def shown_bug(page):
    return page.locator("article:visible")


def shown_number(page):
    return int(shown_bug(page).locator("header .rank").inner_text().removeprefix("Bug "))


def choose(page, function):
    """Click on the bug in this function, and return its article."""
    row = page.locator(".row", has=page.locator(f"bdi:text-is('{function}')"))
    row.click()
    article = page.locator(row.get_attribute("href"))
    article.wait_for()
    return article


def words(locator):
    """The text of each match, with its white space made plain."""
    return [" ".join(text.split()) for text in locator.all_inner_texts()]


def command(article, title):
    return article.locator(f".command:has(h4:text-is('{title}')) pre").text_content()


def paste(dangzero, script, **options):
    """Run a text of the page in Bash, away from the run's directory."""
    environment = dangzero.environment | {"PATH": f"{DANGZERO.parent}:{os.environ['PATH']}"}
    command = ["bash", "-ec", script]
    options = {"input": ""} | options
    return subprocess.run(
        command, env=environment, cwd="/", capture_output=True, text=True, **options
    )
