"""One browser, and one run with a bug of each kind, for all tests of the reports."""

from itertools import count

import pytest

from tests.reports.browser import DESKTOP, chromium
from tests.reports.formats import MANY_BUGS, written
from tests.support import Dangzero, compile_program


@pytest.fixture(scope="package")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture(scope="session")
def many_bugs(tmp_path_factory):
    dangzero = Dangzero(tmp_path_factory.mktemp("many-bugs"))
    result = dangzero.run("--keep-going", "--leaks", compile_program(MANY_BUGS))
    assert len(result.findings) == 6, result
    return result


@pytest.fixture(scope="session")
def many_bugs_html(many_bugs):
    return written(many_bugs.cli, "html", many_bugs.directory)


@pytest.fixture
def open_page(browser, tmp_path):
    """Opens an HTML document as a file. An error, a dialog or a request fails the test."""
    pages, problems, numbers = [], [], count()

    def open_document(document, fragment="", **options):
        file = tmp_path / f"page-{next(numbers)}.html"
        file.write_bytes(document)
        page = browser.new_page(**{"viewport": DESKTOP, "offline": True} | options)
        pages.append(page)
        page.set_default_timeout(120_000)
        for event in ("pageerror", "console", "dialog"):
            page.on(event, lambda problem: problems.append(problem))
        page.on("request", lambda request: request.url == file.as_uri() or problems.append(request))
        page.goto(file.as_uri() + fragment)
        return page

    yield open_document
    for page in pages:
        page.close()
    assert problems == []


@pytest.fixture
def page(open_page, many_bugs_html):
    """The page of `many_bugs`."""
    return open_page(many_bugs_html)
