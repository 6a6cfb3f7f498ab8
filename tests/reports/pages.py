"""Reading the HTML report as a user sees it."""


def listed(page):
    """The function of each bug in the list."""
    return page.locator(".row:visible b").all_text_contents()


def shown_bug(page):
    return page.locator("article:visible")


def shown_rank(page):
    return shown_bug(page).locator("header .rank").inner_text()


def choose(page, function):
    """Click on the bug in this function, and return its article."""
    row = page.locator(".row", has=page.locator(f"b:text-is('{function}')"))
    row.click()
    article = page.locator(row.get_attribute("href"))
    article.wait_for()
    return article


def words(locator):
    """The text of each match, with its white space made plain."""
    return [" ".join(text.split()) for text in locator.all_inner_texts()]


def command(article, title):
    return article.locator(".command", has_text=title).locator("pre").text_content()
