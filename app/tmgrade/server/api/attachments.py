"""The files in a request, whether it is one file or a form of them, as `curl -F` and browsers send."""

from email.message import Message
from email.parser import HeaderParser

from fastapi import Request

from tmgrade.core.errors import TmgradeError
from tmgrade.core.text.phrasing import quote, snippet
from tmgrade.review.uploads import SentFile
from tmgrade.server.api.bodies import read_body

_MOST_FILES = 10
_LONGEST_HEADERS = 4_000


class UnreadableFormError(TmgradeError):
    code = "unreadable-body"


async def read_attachments(request: Request) -> list[SentFile]:
    body, claimed = await read_body(request), _headers(f"Content-Type: {request.headers.get('content-type')}")
    boundary = claimed.get_boundary()
    if claimed.get_content_type() != "multipart/form-data" or not boundary:
        return [SentFile(None, body)]
    # Split by hand: the email package reads line by line, and holds up the server over a large file.
    _, *parts = (b"\r\n" + body).split(b"\r\n--" + boundary.encode(errors="replace"), _MOST_FILES + 1)
    if not parts or not parts.pop().startswith(b"--"):
        raise UnreadableFormError(f"The form is cut off, or has more than {_MOST_FILES} files.")
    # A browser sends a file field that was left empty as a file with no name and no content.
    if files := [file for file in map(_file, parts) if file.name or file.data]:
        return files
    raise UnreadableFormError("No file was chosen.")


def _file(part: bytes) -> SentFile:
    head, _, data = part.partition(b"\r\n\r\n")
    headers = _headers(head[:_LONGEST_HEADERS].decode(errors="replace").lstrip())
    if (name := headers.get_filename()) is None:
        field = quote(str(headers.get_param("name", "", "content-disposition")))
        raise UnreadableFormError(
            f"The form's field {field} is not a file. Attach a file as -F file=@review.xlsx, "
            "and put reviewer_id, format and trial in the query."
        )
    return SentFile(snippet(name) or None, data)


def _headers(text: str) -> Message:
    return HeaderParser().parsestr(text)
