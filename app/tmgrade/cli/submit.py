"""`tmgrade submit`: a run folder, to a server."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from tmgrade.cli.folders import Folders
from tmgrade.cli.options import (
    FieldOption,
    Formats,
    JudgeOption,
    MatcherOption,
    Metadata,
    RubricOption,
    Suite,
    Systems,
    Token,
    Trials,
    Url,
    connect,
    named_fields,
    pairs,
    report_if_allowed,
    split,
)
from tmgrade.cli.output import printable, show_findings, show_outline, warn
from tmgrade.core.errors import TmgradeError
from tmgrade.core.text.phrasing import plural
from tmgrade.reports.prediction import Report
from tmgrade.runner.answering.recipe import folder_recipe
from tmgrade.runs.files import read_usage, scan_folder
from tmgrade.runs.folder import read_prediction
from tmgrade.runs.plan import Slot
from tmgrade.runs.render.outline import run_outline
from tmgrade.runs.verdicts.files import kept_verdicts

if TYPE_CHECKING:
    from tmgrade.client import Client

_AT_ONCE = 4
_FINDINGS_PER_FILE = 3


def submit(
    folder: Annotated[
        Path, Argument(exists=True, file_okay=False, help="A run folder of <system_id>/<format>.json.")
    ],
    run: Annotated[str, Option(help="The run's name on the server.")],
    url: Url = None,
    token: Token = None,
    systems: Systems = None,
    formats: Formats = None,
    trials: Trials = None,
    suite: Suite = None,
    rubric: RubricOption = None,
    field: FieldOption = None,
    matcher: MatcherOption = None,
    judge: JudgeOption = None,
    metadata: Metadata = None,
    seal: Annotated[bool, Option("--seal", help="Seal the run once every file is stored.")] = False,
) -> None:
    """Upload a run folder with its verdicts. It is safe to run again: what is stored is left as it is."""
    recipe = folder_recipe(folder)
    told = Folders(
        None, None, systems, formats, trials, suite, rubric, matcher, judge, fields=named_fields(field)
    )
    wanted = told.following(recipe).recalling(folder)
    labels = (recipe.declaration["metadata"] if recipe else {}) | pairs(metadata, "--metadata")
    with connect(url, token) as client:
        info = client.declare(
            run,
            systems=split(wanted.systems),
            formats=split(wanted.formats),
            trials=wanted.trials,
            metadata=labels or None,
            suite=wanted.suite,
            rubric=wanted.rubric,
            matcher=matcher,
            judge=wanted.judge,
            fields=wanted.fields,
        )
        found = scan_folder(folder, info.systems, info.formats, info.trials, info.rubric)
        for line in found.ignored:
            warn(f"ignored: {line}")
        reports = _upload(client, run, found.files)
        for slot, report in reports.items():
            show_findings(found.files[slot], report, _FINDINGS_PER_FILE)
        _upload_verdicts(client, folder, reports)
        all_stored = len(reports) == len(found.files)
        if seal and all_stored:
            client.seal(run)
        expected = len(info.systems) * len(info.formats) * info.trials
        sound = _show_run(client, run, reports, expected)
    raise Exit(2 if not all_stored else 0 if sound else 1)


def _upload(client: "Client", run: str, files: dict[Slot, Path]) -> dict[Slot, Report]:
    from rich.console import Console
    from rich.progress import track

    def send(slot: Slot) -> Report | None:
        try:
            return client.submit(
                run,
                read_prediction(files[slot]),
                **slot._asdict(),
                record_failure=True,
                **read_usage(files[slot]).model_dump(),
            )
        except OSError as error:
            warn(f"not stored: {files[slot]}: {error.strerror}.")
        except TmgradeError as error:
            if error.status not in (413, 422):
                raise  # no other file would fare better
            warn(f"not stored: {files[slot]}: {error.detail}")
        return None

    stderr = Console(stderr=True)
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        sent = pool.map(send, files)
        shown = track(
            sent, "Submitting", len(files), console=stderr, transient=True, disable=not stderr.is_terminal
        )
        return {slot: report for slot, report in zip(files, shown, strict=True) if report}


def _upload_verdicts(client: "Client", folder: Path, reports: dict[Slot, Report]) -> None:
    from tmgrade.runner.judging.uploading import upload_verdicts

    stored, stale, refused = Counter[str](), Counter[str](), dict[str, str]()
    for slot, report in reports.items():
        if not (report.status == "graded" and report.id):
            continue
        for kept in kept_verdicts(folder, slot, report.provenance.document_sha256):
            if kept.judge in refused:
                continue
            try:
                uploaded = upload_verdicts(client, report.id, kept)
            except TmgradeError as error:
                if error.status not in (403, 409):
                    raise
                refused[kept.judge] = error.detail
            else:
                stored[kept.judge] += uploaded.stored
                stale[kept.judge] += uploaded.stale
    for judge, count in (+stored).items():
        print(printable(f"Stored {plural(count, 'verdict')} by {judge}."))
    for judge, count in (+stale).items():
        warn(f"not stored: {plural(count, 'verdict')} by {judge}, on other texts than the server's run has.")
    for judge, why in refused.items():
        warn(f"not stored: the verdicts by {judge}, whose figures stay null until it judges there. {why}")


def _show_run(client: "Client", run: str, reports: dict[Slot, Report], expected: int) -> bool:
    print(f"Stored {len(reports)} of the {expected} predictions that the run {run} expects.\n")
    if (report := report_if_allowed(client, run)) is None:
        # A token that may only submit is judged by the answers that it got.
        return sum(each.sound for each in reports.values()) == expected
    show_outline(run_outline(report))
    return report.sound
