"""Getting around in the HTML report: search, filters, links, keys, themes, phones and paper."""

import subprocess

import pytest

from tests.reports.browser import PHONE
from tests.reports.formats import written
from tests.reports.pages import choose, command, listed, shown_bug, shown_rank, words
from tests.reports.thousand import build_program


def test_search_finds_any_frame_holder_line_or_fingerprint(page, many_bugs):
    searches = {
        "HANDLE_logout": ["log_user"],
        "pending_timer write": ["on_timeout"],
        "close_session": ["on_timeout", "shut_down", "log_user"],
        many_bugs.findings[-1]["fingerprint"]: ["lose_banners"],
        f"many_bugs.c:{many_bugs.findings[0]['stacks']['access'][0]['line']}": ["on_timeout"],
    }
    for text, expected in searches.items():
        page.fill("#search", text)
        assert listed(page) == expected
        assert page.inner_text("[role=status]") == f"{len(expected)} of 6"
        assert expected[0] in shown_bug(page).inner_text()


def test_a_search_that_finds_nothing_says_so(page):
    page.fill("#search", "no_such_function")
    assert shown_bug(page).count() == 0
    page.get_by_role("button", name="Show all").click()
    assert len(listed(page)) == 6


def test_filters_combine(page):
    page.select_option("[data-filter=kind]", "use-after-free")
    assert listed(page) == ["on_timeout", "log_user"]
    page.select_option("[data-filter=access]", "read")
    assert listed(page) == ["log_user"]


def test_each_bug_has_a_link(open_page, many_bugs_html, many_bugs):
    leak = many_bugs.findings[-1]
    page = open_page(many_bugs_html, f"#bug-{leak['fingerprint']}")
    assert shown_rank(page) == "#6"
    choose(page, "log_user")
    page.reload()
    assert shown_rank(page) == "#4"
    page.go_back()
    page.wait_for_selector(f"#bug-{leak['fingerprint']}")


def test_a_link_to_a_bug_that_is_filtered_out_shows_it(page):
    page.select_option("[data-filter=kind]", "double-free")
    shown_bug(page).get_by_role("link", name="#4", exact=True).click()
    page.wait_for_selector("article:visible .rank:text-is('#4')")
    assert len(listed(page)) == 6


def test_the_keyboard_reaches_every_bug(page):
    ranks = []
    for key in ("k", "j", "ArrowDown", "j", "j", "j", "j", "ArrowUp", "k"):
        page.keyboard.press(key)
        ranks.append(shown_rank(page))
    assert ranks == ["#1", "#2", "#4", "#3", "#5", "#6", "#6", "#5", "#3"]
    page.keyboard.press("Enter")
    page.keyboard.press("Tab")
    assert page.locator("article :focus").get_attribute("title") == "Link to this bug"


def test_the_keyboard_searches(page):
    page.keyboard.type("/stack scratch")
    assert page.input_value("#search") == "stack scratch"
    page.keyboard.press("Enter")
    assert words(page.locator(".row:focus b")) == listed(page) == ["release_scratch"]
    page.keyboard.press("Escape")
    assert len(listed(page)) == 6


def test_a_command_can_be_copied(open_page, many_bugs_html):
    page = open_page(many_bugs_html, permissions=["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy: Debug").click()
    page.wait_for_selector("button:text-is('Copied')")
    assert page.evaluate("navigator.clipboard.readText()") == command(shown_bug(page), "Debug")


def is_dark(page):
    colour = page.evaluate("getComputedStyle(document.body).color")
    return int(colour.removeprefix("rgb(").partition(",")[0]) > 128


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_theme_follows_the_system_until_it_is_switched(open_page, many_bugs_html, scheme):
    page = open_page(many_bugs_html, color_scheme=scheme)
    assert is_dark(page) == (scheme == "dark")
    page.click("#theme")
    page.reload()
    assert is_dark(page) == (scheme == "light")
    page.keyboard.press("t")
    assert is_dark(page) == (scheme == "dark")


def test_it_fits_a_phone(open_page, many_bugs_html):
    page = open_page(many_bugs_html, viewport=PHONE)
    for function in listed(page):
        title = choose(page, function).locator("h2").bounding_box()
        assert 0 < title["y"] < PHONE["height"]
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def printed(page):
    done = subprocess.run(["pdftotext", "-", "-"], input=page.pdf(), capture_output=True)
    return " ".join(done.stdout.decode().split())


def test_print_has_every_bug_that_the_filters_leave(open_page, many_bugs_html, many_bugs):
    page = open_page(many_bugs_html, color_scheme="dark")
    everything = printed(page)
    assert all(finding["fingerprint"] in everything for finding in many_bugs.findings)
    assert everything.count("Reproduce") == 6
    assert "Copy" not in everything
    page.select_option("[data-filter=kind]", "leak")
    assert printed(page).count("Reproduce") == 1
    page.emulate_media(media="print")
    assert not is_dark(page)


def test_without_scripts_every_bug_is_on_the_page(open_page, many_bugs_html):
    page = open_page(many_bugs_html, java_script_enabled=False)
    assert page.locator("article h2:visible").count() == 6
    assert not page.is_visible("#search")


def test_of_many_bugs_only_those_looked_at_are_built(open_page, dangzero, tmp_path):
    run = dangzero.run("--keep-going", build_program(tmp_path, bugs=100, depth=1))
    page = open_page(written(dangzero, "html", run.directory))
    assert page.inner_text("h1") == "100 distinct bugs"
    assert page.locator("article h2").count() == 1
    page.fill("#search", "use_0087")
    assert listed(page) == ["use_0087"]
    assert words(shown_bug(page).locator(".timeline li code"))[-1] == "use_0087"
    assert page.locator("article h2").count() == 2
