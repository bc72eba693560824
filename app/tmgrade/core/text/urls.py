"""Showing a URL that may hold a password."""

import re

# Up to the last @, since people do not percent-encode the @, / or # in a password.
_IN_USER_PART = re.compile(r":(?!//).*@", re.DOTALL)
_AS_PARAMETER = re.compile(r"(password\s*=).*", re.DOTALL | re.IGNORECASE)


def without_password(url: str) -> str:
    """A URL with its password hidden, and at times more.

    It works on text that no parser accepts, which is when a URL is most often shown.
    """
    return _IN_USER_PART.sub(":***@", _AS_PARAMETER.sub(r"\1***", url))
