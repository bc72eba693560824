"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from tmgrade.core.errors import TmgradeError
from tmgrade.core.vocabulary import Rubric
from tmgrade.formats.model.fields import check_fields

if TYPE_CHECKING:
    from tmgrade.client import Client
    from tmgrade.reports.run import RunReport

GoldDir = Annotated[
    list[Path] | None,
    Option(
        envvar="TMGRADE_GOLD",
        help="A folder of systems, in place of the bundled gold. Several combine; `bundled` is one.",
    ),
]
CatalogDir = Annotated[
    Path | None,
    Option(envvar="TMGRADE_CATALOG", help="A folder with the published personas.json and threats.json."),
]
Systems = Annotated[
    list[str] | None,
    Option(help="The systems that the run expects, comma-separated. By default, the whole suite."),
]
Formats = Annotated[
    list[str] | None,
    Option(help="The run's formats, comma-separated. By default the three diagrams; outside full, text."),
]
Trials = Annotated[
    int | None, Option(help="How many predictions the run expects of each format. By default, one.")
]
Suite = Annotated[
    str | None, Option(help="The suite of gold systems, such as hard. By default, the default one.")
]
RubricOption = Annotated[
    Rubric | None,
    Option("--rubric", help="full reads prompt pack 3.0. inventory and threats read any dialect."),
]
FieldOption = Annotated[
    list[str] | None,
    Option("--field", help="Which column or key holds a field, as in text=Bedrohung. May be repeated."),
]
MatcherOption = Annotated[
    Literal["built-in", "none"] | None, Option("--matcher", help="none leaves the known threats unmatched.")
]
JudgeOption = Annotated[
    str | None,
    Option("--judge", help="Whose verdicts give the figures about content. By default, the run's judge."),
]
Metadata = Annotated[list[str] | None, Option(help="A key=value to keep with the run. May be repeated.")]
Url = Annotated[str | None, Option(envvar="TMGRADE_URL", help="The server, such as http://127.0.0.1:8000.")]
Token = Annotated[str | None, Option(envvar="TMGRADE_TOKEN", help="A bearer token, if the server needs one.")]
Db = Annotated[
    str | None,
    Option(envvar="TMGRADE_DB", help="A SQLite file or a postgresql:// URL. By default, tmgrade.db."),
]


def split(values: list[str] | None) -> list[str] | None:
    """The items of an option that may be repeated, comma-separated or both."""
    if not values:
        return None
    return [item.strip() for value in values for item in value.split(",") if item.strip()]


def pairs(values: list[str] | None, option: str) -> dict[str, str]:
    """The `key=value` items of a repeated option."""
    if bad := [value for value in values or [] if "=" not in value]:
        raise TmgradeError(f"{option} takes key=value, not {bad[0]!r}.")
    return {key.strip(): text.strip() for key, _, text in (value.partition("=") for value in values or [])}


def named_fields(values: list[str] | None) -> dict[str, str] | None:
    """What `--field` says, or None if it was not given."""
    check_fields(fields := pairs(values, "--field"))
    return fields or None


def connect(url: str | None, token: str | None) -> "Client":
    from tmgrade.client import DEFAULT_URL, Client

    return Client(url or DEFAULT_URL, token)


def report_if_allowed(client: "Client", run: str) -> "RunReport | None":
    """None for a token that may fill or judge a run, but not read it."""
    try:
        return client.report(run)
    except TmgradeError as error:
        if error.code != "scope-required":
            raise
        return None
