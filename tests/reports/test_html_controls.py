"""Getting around in the HTML report: search, filters, links, keys, themes, phones and paper."""

import shutil
import subprocess

import pytest

from tests.reports.browser import DESKTOP, PHONE
from tests.reports.formats import MANY_BUGS, written
from tests.reports.pages import choose, command, listed, shown_bug, shown_number, words
from tests.reports.thousand import build_program
from tests.support import Dangzero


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
    assert shown_number(page) == 6
    choose(page, "log_user")
    page.reload()
    assert shown_number(page) == 3
    page.go_back()
    page.wait_for_selector(f"#bug-{leak['fingerprint']}")


def test_the_address_follows_the_search_and_the_filters(page):
    choose(page, "log_user")
    page.fill("#search", "lose_banners")
    page.reload()
    assert shown_number(page) == 6
    page.select_option("[data-filter=kind]", "double-free")
    page.reload()
    assert shown_number(page) == 2


def test_back_returns_to_the_first_bug_and_keeps_the_filters(page):
    choose(page, "shut_down")
    page.select_option("[data-filter=kind]", "double-free")
    page.go_back()
    page.wait_for_selector("article:visible .rank:text-is('Bug 1')")
    assert listed(page) == ["shut_down"]
    assert page.is_visible("#outside-filter")


def test_a_link_to_a_bug_that_is_not_there_says_so(open_page, many_bugs_html, dangzero):
    page = open_page(many_bugs_html, "#bug-0123456789abcdef")
    assert "0123456789abcdef, which is not in this report" in page.inner_text("[role=alert]")
    assert shown_bug(page).count() == 0
    choose(page, "log_user")
    assert not page.is_visible("[role=alert]")
    clean = written(dangzero, "html", dangzero.run("true").directory)
    assert open_page(clean, "#bug-0123456789abcdef").is_visible("[role=alert]")


def test_the_id_on_the_page_works_as_a_link_and_in_the_search(page, open_page, many_bugs_html):
    shown = choose(page, "log_user").locator(".id code").inner_text()
    assert shown_number(open_page(many_bugs_html, f"#{shown}")) == 3
    for text in (shown, f"#{shown}", f"#bug-{shown}"):
        page.fill("#search", text)
        assert listed(page) == ["log_user"]


def test_the_link_to_share_is_labelled_and_copied(open_page, many_bugs_html):
    page = open_page(many_bugs_html, permissions=["clipboard-read", "clipboard-write"])
    choose(page, "log_user").get_by_role("link", name="Copy link").click()
    page.wait_for_selector("a:text-is('Copied')")
    link = page.evaluate("navigator.clipboard.readText()")
    assert link == page.url
    assert shown_number(open_page(many_bugs_html, link[link.index("#") :])) == 3


def test_the_counts_of_the_filters_follow_the_search(page):
    page.fill("#search", "close_session")
    page.select_option("[data-filter=access]", "read")
    kinds = page.locator("[data-filter=kind] option").all_text_contents()
    assert {"use-after-free (1)", "double-free (0)", "leak (0)"} <= set(kinds)
    accesses = page.locator("[data-filter=access] option").all_text_contents()
    assert {"read (1)", "write (1)", "free (1)"} <= set(accesses)


@pytest.mark.parametrize("width", [1280, 390])
def test_the_timeline_shows_each_file_and_line_whole(open_page, dangzero, tmp_path, width):
    source = shutil.copy(MANY_BUGS, tmp_path / "connection_pool_with_a_very_long_file_name.c")
    subprocess.run(["gcc", "-g", "-w", "-pthread", source], cwd=tmp_path, check=True)
    document = written(dangzero, "html", dangzero.run("./a.out").directory)
    page = open_page(document, viewport={"width": width, "height": 800})
    places = shown_bug(page).locator(".timeline .place")
    assert places.evaluate_all("all => all.map(e => e.scrollWidth <= e.clientWidth)") == [True] * 3


def test_a_link_to_a_bug_that_is_filtered_out_shows_it(page):
    page.select_option("[data-filter=kind]", "double-free")
    shown_bug(page).get_by_role("link", name="bug 3", exact=True).click()
    page.wait_for_selector("article:visible .rank:text-is('Bug 3')")
    assert len(listed(page)) == 6


def test_the_keyboard_reaches_every_bug(page):
    numbers = []
    for key in ("k", "j", "ArrowDown", "j", "j", "j", "j", "ArrowUp", "k"):
        page.keyboard.press(key)
        numbers.append(shown_number(page))
    assert numbers == [1, 2, 3, 4, 5, 6, 6, 5, 4]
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
    assert all(finding["bug"] in everything for finding in many_bugs.findings)
    assert everything.count("Reproduce") == 6
    assert "Copy" not in everything
    page.select_option("[data-filter=kind]", "leak")
    page.fill("#search", "banners")
    filtered = printed(page)
    assert filtered.count("Reproduce") == 1
    assert "1 of 6 bugs, filtered by search “banners”, kind leak" in filtered
    page.emulate_media(media="print")
    assert not is_dark(page)


def test_without_scripts_every_bug_is_on_the_page(open_page, many_bugs_html):
    page = open_page(many_bugs_html, java_script_enabled=False)
    assert page.locator("article h2:visible").count() == 6
    assert not page.is_visible("#search")


@pytest.fixture(scope="module")
def hundred_bugs_html(tmp_path_factory):
    dangzero = Dangzero(tmp_path_factory.mktemp("hundred"))
    run = dangzero.run("--keep-going", build_program(dangzero.cwd, bugs=100, depth=1))
    return written(dangzero, "html", run.directory)


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_holding_a_key_keeps_the_row_in_view(open_page, hundred_bugs_html, viewport):
    page = open_page(hundred_bugs_html, viewport=viewport)
    for key in "j" * 45 + "k" * 20:
        page.keyboard.down(key)
        row = page.locator(".row[aria-current]").bounding_box()
        assert -1 <= row["y"] <= viewport["height"] - row["height"] + 1


def test_of_many_bugs_only_those_looked_at_are_built(open_page, hundred_bugs_html):
    page = open_page(hundred_bugs_html)
    assert page.inner_text("h1") == "100 distinct bugs"
    assert page.locator("article h2").count() == 1
    page.fill("#search", "use_0087")
    assert listed(page) == ["use_0087"]
    assert words(shown_bug(page).locator(".timeline li code"))[-1] == "use_0087"
    assert page.locator("article h2").count() == 2
