"""A page in real Chromium, which must raise no error and load nothing from elsewhere."""

from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

HOSTILE = '<script>window.hit = 1</script><img src="x.png" onerror="window.hit = 1"> & $$\\frac{$$'
PHONE = {"width": 360, "height": 780}

expect.set_options(timeout=60_000)


@contextmanager
def chromium(path):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@contextmanager
def opened(browser, url, **options):
    requests, errors = [], []
    page = browser.new_page(**options)
    page.set_default_timeout(60_000)
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.goto(url)
    try:
        yield page
        assert not page.evaluate("'hit' in window")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    finally:
        page.close()
    # A test may stop the server.
    assert not [error for error in errors if "ERR_CONNECTION" not in str(error)]
    home = "/".join(url.split("/")[:3]) + "/" if url.startswith("http") else url
    assert all(each.startswith((home, "data:", "blob:")) for each in requests)


def chart(page, title):
    """The first of that title on show, once it is drawn."""
    found = page.locator(".chart.drawn:visible", has=page.locator("h4", has_text=title)).first
    found.scroll_into_view_if_needed()
    return found
