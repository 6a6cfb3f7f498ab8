"""What the HTML report says about each bug."""

import os
import re

import pytest

from tests.reports.formats import MANY_BUGS, PROGRAMS, read_json, written
from tests.reports.pages import choose, command, listed, shown_bug, words
from tests.support import ROOT, compile_program, marked_lines

LINES = marked_lines(MANY_BUGS)


def at(mark):
    return f"many_bugs.c:{LINES[mark]}"


def test_it_is_one_file_whose_path_is_printed(dangzero, many_bugs, tmp_path):
    result = dangzero("report", "html", many_bugs.directory)
    assert result.stdout == f"{tmp_path}/dangzero-report.html\n"
    assert os.listdir(tmp_path) == ["dangzero-report.html"]


def test_it_opens_on_the_verdict_the_coverage_and_the_gravest_bug(page, many_bugs):
    objects = many_bugs.run["coverage"]["objects"]
    assert page.inner_text("h1") == "6 distinct bugs"
    assert words(page.locator(".verdict .tag"))[0] == "2 use-after-free"
    assert f"{objects:,} of {objects:,} objects checked (100%)" in page.inner_text(".coverage")
    assert words(shown_bug(page).locator("h2")) == ["Write at offset 16 of a 24-byte object"]
    assert page.locator(".row").last.bounding_box()["y"] < page.viewport_size["height"]


def test_bugs_that_share_a_free_site_stand_together(page):
    group = page.locator(".group.shared")
    assert words(group.locator("h3")) == [f"3 bugs freed in close_session ({at('FREE')})"]
    assert words(group.locator(".row .rank")) == ["1", "2", "3"]
    assert words(page.locator(".row .rank")) == list("123456")
    assert listed(page) == [
        *("on_timeout", "shut_down", "log_user"),
        *("copy_name", "release_scratch", "lose_banners"),
    ]
    assert words(shown_bug(page).locator(".siblings a")) == ["bug 2", "bug 3"]


def test_the_three_stacks_show_their_source_highlighted(page):
    bug = choose(page, "log_user")
    assert "3 hits" in bug.locator("header").inner_text()
    assert words(bug.locator(".stack h3")) == [
        "Used in thread 1",
        "Freed in thread 1",
        "Allocated in thread 1",
    ]
    source = MANY_BUGS.read_text().split("\n")
    assert words(bug.locator(".line.here")) == [
        " ".join(f"{LINES[mark]} {source[LINES[mark] - 1]}".split())
        for mark in ("USE", "FREE", "ALLOC")
    ]
    line = bug.locator(".stack.alloc .line.here")
    colours = {
        line.get_by_text(token, exact=True).evaluate("token => getComputedStyle(token).color")
        for token in ("sizeof", "session", "/* ALLOC */")
    }
    assert len(colours) == 3


def test_it_points_at_the_frame_where_the_stacks_part(page):
    bug = choose(page, "log_user")
    used, freed = words(bug.locator(".stack .parting"))
    assert used.startswith(f"handle_logout {at('CALL THAT USES')} the stacks part here")
    assert freed.startswith(f"handle_logout {at('CALL THAT FREES')} the stacks part here")
    assert words(bug.locator(".advice .step :is(b, i)")) == [
        *("Call that frees", at("CALL THAT FREES")),
        *("Call that uses", at("CALL THAT USES")),
    ]
    assert words(bug.locator(".advice .step code")) == [
        "close_session(session); /* CALL THAT FREES */",
        "log_user(session); /* CALL THAT USES */",
    ]


def test_the_timeline_crosses_threads(page):
    timeline = choose(page, "on_timeout").locator(".timeline")
    assert timeline.locator(".thread").all_text_contents() == ["thread 1", "thread 2"]
    assert words(timeline.locator("li")) == [
        f"Allocated open_session {at('ALLOC')}",
        f"Freed close_session {at('FREE')}",
        f"Written on_timeout {at('USE IN OTHER THREAD')}",
    ]
    allocated, freed, used = (dot.bounding_box() for dot in timeline.locator("circle").all())
    assert allocated["x"] < freed["x"] < used["x"]
    assert allocated["y"] == used["y"] < freed["y"]
    assert timeline.locator("text.freed").text_content() == "1,200 allocations"


def touched_offset(bug, size):
    body, mark = (bug.locator(f"rect.{name}").bounding_box() for name in ("body", "touched"))
    return round((mark["x"] - body["x"]) / body["width"] * size)


def test_the_picture_marks_the_touched_byte(page):
    assert touched_offset(choose(page, "log_user"), 24) == 8
    assert touched_offset(choose(page, "on_timeout"), 24) == 16


def test_an_overflow_is_drawn_past_the_end(page):
    bug = choose(page, "copy_name")
    assert touched_offset(bug, 9) == 9
    assert words(bug.locator(".object p")) == ["9 bytes, live; touched the first byte past its end"]
    assert words(bug.locator(".timeline b")) == ["Allocated", "Written", "Damage noticed"]


def test_the_line_where_an_overflow_was_noticed_is_not_blamed(page):
    bug = choose(page, "copy_name")
    assert words(bug.locator(".stack h3"))[0] == "Allocated in thread 1"
    assert "The bad write came earlier" in bug.locator(".stack.noticed").inner_text()
    noticed = colour(bug.locator(".stack.noticed .line.here i"))
    assert noticed != colour(choose(page, "log_user").locator(".stack.access .line.here i"))


def colour(locator, of="color"):
    return locator.evaluate(f"element => getComputedStyle(element).{of}")


def test_full_coverage_is_green_only_beside_a_green_verdict(page, open_page, dangzero):
    clean = open_page(written(dangzero, "html", dangzero.run("ls").directory))
    green = colour(clean.locator(".sign"), "backgroundColor")
    assert colour(clean.locator(".meter rect + rect"), "fill") == green
    assert colour(page.locator(".meter rect + rect"), "fill") != green
    assert not {"coverage", "protected"} & set(page.inner_text("body").lower().split())


def test_its_own_words_are_explained(page):
    assert words(page.locator("#words dt")) == [
        *("Hit", "Holder", "The stacks part", "The callback", "Checked", "Backend")
    ]


def test_it_says_when_the_run_stopped_at_the_first_bug(page, open_page, dangzero):
    run = dangzero.run(compile_program(PROGRAMS / "outcomes.c"), "read", "write")
    stopped = open_page(written(dangzero, "html", run.directory))
    assert "stops at its first bug" in stopped.inner_text(".verdict")
    assert "stops at its first bug" not in page.inner_text(".verdict")


def test_a_free_of_the_stack_gets_no_allocation_and_no_object(page):
    bug = choose(page, "release_scratch")
    assert words(bug.locator(".timeline b")) == ["Invalid free"]
    assert bug.locator(".object svg").count() == 0


def test_holders_are_named(page):
    holders = choose(page, "on_timeout").locator(".holders")
    assert sorted(words(holders.locator("li > code"))) == [
        "global pending_timer",
        "heap, element [2] of the struct session *[8] "
        f"allocated in expire_in_background ({at('HOLDER')})",
    ]
    holders.locator("summary").click()
    assert "/* HOLDER */" in holders.locator(".line.here").inner_text()


def test_a_leak_shows_its_bytes_and_its_allocation(page):
    bug = choose(page, "lose_banners")
    assert words(bug.locator("h2")) == ["1,000 bytes in 10 objects that nothing points to"]
    assert words(bug.locator(".timeline b")) == ["Allocated", "Unreachable at exit"]
    assert "/* LEAK */" in bug.locator(".line.here").inner_text()


def test_the_suppression_hides_that_bug_and_is_counted(page, open_page, dangzero, tmp_path):
    (tmp_path / "known.supp").write_text(command(choose(page, "log_user"), "Suppress"))
    again = dangzero.run("--suppressions", "known.supp", "--leaks", compile_program(MANY_BUGS))
    after = open_page(written(dangzero, "html", again.directory))
    assert set(listed(page)) - set(listed(after)) == {"log_user"}
    assert "3 suppressed" in words(after.locator(".verdict .tag"))
    after.click("#runs summary")
    assert words(after.locator("#suppressed td")) == ["use-after-free in log_user", "3"]


def test_merged_runs_add_up_and_name_every_command(open_page, dangzero):
    program = compile_program(PROGRAMS / "outcomes.c")
    runs = [dangzero.run(program, "read", shard).directory for shard in ("one", "two")]
    page = open_page(written(dangzero, "html", *runs))
    assert page.inner_text("h1") == "1 distinct bug"
    assert page.inner_text(".subject") == "2 runs, merged"
    assert words(page.locator(".hits")) == ["\N{MULTIPLICATION SIGN}2"]
    assert [each.split()[-1] for each in words(page.locator(".processes li"))] == ["one", "two"]


def test_bugs_in_the_baseline_come_last_and_can_be_filtered_out(open_page, dangzero):
    program = compile_program(PROGRAMS / "outcomes.c")
    before = dangzero.run(program, "write").directory
    now = dangzero.run("--baseline", before, program, "write", "read").directory
    page = open_page(written(dangzero, "html", now))
    assert page.inner_text("h1") == "2 distinct bugs, 1 new"
    assert listed(page) == ["read_stale", "write_stale"]
    page.select_option("[data-filter=baseline]", "new")
    assert listed(page) == ["read_stale"]


def test_a_bug_that_survive_absorbed_says_so(open_page, dangzero):
    run = dangzero.run("--mode", "survive", compile_program(PROGRAMS / "outcomes.c"), "overrun")
    page = open_page(written(dangzero, "html", run.directory))
    assert words(page.locator(".row .tag")) == ["absorbed"]
    assert "--mode survive absorbed this bug" in shown_bug(page).inner_text()
    assert "does not detect reads after free" in page.inner_text(".coverage")


def test_a_stripped_program_gets_offsets_and_the_cure(open_page, dangzero):
    run = dangzero.run(compile_program(PROGRAMS / "outcomes.c", "-s"), "read")
    page = open_page(written(dangzero, "html", run.directory))
    assert listed(page)[0].startswith("outcomes+0x")
    assert words(page.locator(".remark")) == run.finding["symbol_hints"] != []


def test_a_stripped_function_is_listed_under_its_named_caller(open_page, dangzero):
    program = compile_program(PROGRAMS / "outcomes.c", "-s", "-rdynamic")
    page = open_page(written(dangzero, "html", dangzero.run(program, "read").directory))
    assert listed(page) == ["under main"]
    assert "outcomes+0x" in page.inner_text(".row .about")


def test_template_names_are_short_and_whole_on_request(open_page, dangzero):
    run = dangzero.run("--keep-going", compile_program(PROGRAMS / "templates.cpp"))
    page = open_page(written(dangzero, "html", run.directory))
    endings = [title.rpartition("::")[2] for title in listed(page)]
    assert endings == ["count_evicted", "read_evicted"]
    for row in page.locator(".row b").all():
        name, box = row.locator("bdi").bounding_box(), row.bounding_box()
        assert name["x"] + name["width"] <= box["x"] + box["width"] + 1
    bug = shown_bug(page)
    assert "basic_string" not in page.inner_text("body").partition("Suppress")[0]
    assert bug.locator(".advice").bounding_box()["height"] < 200
    bug.get_by_label("Full C++ names").check()
    assert "std::__cxx11::basic_string<char" in bug.locator(".stack.access").inner_text()
    library = bug.locator(".stack.free details")
    assert re.fullmatch(r"... \d+ library frames", library.inner_text().strip())
    library.locator("summary").click()
    assert "deallocate" in library.inner_text()


@pytest.mark.parametrize(
    ("example", "holder"),
    [
        ("growing_buffer.c", "local length_field, in write_message (thread 1)"),
        ("session_timeout.c", "global pending_timer.session"),
    ],
)
def test_a_holder_is_a_frame_s_variable_or_a_global_s_field(open_page, dangzero, example, holder):
    run = dangzero.run(compile_program(ROOT / "examples" / example))
    page = open_page(written(dangzero, "html", run.directory))
    assert words(page.locator(".holders li > code"))[0] == holder


def test_a_merged_leak_gives_its_size_in_each_run(open_page, dangzero, many_bugs):
    again = dangzero.run("--keep-going", "--leaks", compile_program(MANY_BUGS))
    page = open_page(written(dangzero, "html", many_bugs.directory, again.directory))
    remarks = words(choose(page, "lose_banners").locator(".remark"))
    assert remarks == ["This is the sum of 2 runs: 1,000 bytes in each."]


def test_the_hint_for_debian_s_perl_names_its_package_and_says_to_run_again(open_page, dangzero):
    run = dangzero.run("perl", ROOT / "tests/real/bugs/perl-regex-block.pl")
    page = open_page(written(dangzero, "html", run.directory))
    assert "install perl-debug. Then run it again." in " ".join(words(page.locator(".remark")))


def test_a_run_without_stacks_still_tells_the_story(open_page, dangzero):
    run = dangzero.run("--frames", "0", compile_program(PROGRAMS / "outcomes.c"), "read")
    page = open_page(written(dangzero, "html", run.directory))
    assert words(page.locator(".timeline li"))[:2] == [
        "Allocated stack not recorded",
        "Freed stack not recorded",
    ]


def test_a_pool_s_object_is_shown_like_any_other(open_page, dangzero):
    run = dangzero.run(compile_program(PROGRAMS / "pooled.c"))
    pool = read_json(written(dangzero, "json", run.directory))["findings"][0]["pool"]
    bug = shown_bug(open_page(written(dangzero, "html", run.directory)))
    assert words(bug.locator("h2")) == ["Read at offset 8 of a 32-byte pool object"]
    assert f"32 bytes, freed, from pool {pool:#x}" in bug.locator(".object p").inner_text()
    assert "/* FREE */" in bug.locator(".stack.free .line.here").inner_text()
