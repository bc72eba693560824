"""Reading pages in tests."""

import re
from contextlib import contextmanager
from html import unescape

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script></text></textarea>\"'><blink>{{7*7}}&lt;"
PHONE = {"width": 360, "height": 740}
FINDS_NONE = "| Threat | Component |\n|-|-|\n| An attacker could spoof the Treasurer. | Treasurer |\n"


def words(reply):
    """The text of a page, in one line."""
    assert reply.status_code == 200, reply.text
    main = reply.text.partition("<main")[2].partition(">")[2]
    spaced = re.sub(r"</?(?:bdi|b|a|code)\b[^>]*>", "", main)
    return " ".join(unescape(re.sub("<[^>]*>", " ", spaced)).split())


def links(reply):
    return [unescape(each) for each in re.findall('href="(/[^"#]*)', reply.text)]


def press(page, keys):
    page.wait_for_load_state()  # a page shows before its shortcuts have loaded
    for key in keys.split():
        page.keyboard.press(key)


@contextmanager
def lose_replies(page, address):
    """Requests to `address` reach the service, and the page never hears back."""
    page.route(address, lambda route: (route.fetch(), route.abort()))
    yield
    page.unroute(address)


def second_tab(page):
    tab = page.context.new_page()
    tab.goto(page.url)
    return tab
