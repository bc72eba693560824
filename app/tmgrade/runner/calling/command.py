"""Calling any tool. It gets its input as files, and no shell stands between."""

import asyncio
import hashlib
import os
import re
import shlex
import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from tmgrade.core.errors import ProviderFailedError, TmgradeError, UnreadableDocumentError
from tmgrade.core.jsonio.validation import read_shaped
from tmgrade.core.limits import DEFAULT_LIMITS
from tmgrade.core.text.encoding import as_bytes
from tmgrade.core.text.escaping import one_line
from tmgrade.core.text.phrasing import quote
from tmgrade.formats.replies.answer import answer_in
from tmgrade.reports.usage import Usage
from tmgrade.runner.calling import supervisor
from tmgrade.runner.calling.call import Call, ConfigurationError, Failure, Outcome
from tmgrade.runner.calling.redaction import Redactor

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_SHELL_WORDS = {"|", "||", "&&", ";", "<", ">", ">>", "2>", "2>&1"}
_MOST_BYTES = DEFAULT_LIMITS.max_body_bytes
_LAST_CHARACTERS = 400
# As a shell exits when a program is absent or cannot be run.
_CANNOT_RUN = (126, 127)
_SECONDS_BETWEEN_LOOKS = 0.2


class CommandCallee:
    """A tool's command line. `files` are its placeholders beside {prompt}, {output} and {usage}."""

    def __init__(self, command: str, files: Sequence[str]) -> None:
        try:
            self._words = shlex.split(command)
        except ValueError as error:
            raise TmgradeError(f"The command cannot be split into words: {error}.") from None
        self._named = set(_PLACEHOLDER.findall(command))
        if self._named.isdisjoint(inputs := [*files, "prompt"]):
            choices = " or ".join(f"{{{name}}}" for name in inputs)
            raise TmgradeError(f"The command would get no input. Put {choices} where it takes a path.")
        for word in _SHELL_WORDS.intersection(self._words):
            raise TmgradeError(f"No shell reads the command, so {word} does nothing. Wrap it in sh -c '…'.")
        if shutil.which(self._words[0]) is None:
            raise TmgradeError(f"There is no program {quote(self._words[0])} to run.")
        # Its arguments may hold a key.
        digest = hashlib.sha256(as_bytes(shlex.join(self._words))).hexdigest()[:8]
        self.name = f"command/{Path(self._words[0]).name[:60]}-{digest}"
        self._redactor = Redactor.for_command(self._words)

    async def answer(self, call: Call) -> Outcome:
        # Copies, since the known threats lie beside the originals.
        with TemporaryDirectory(prefix="tmgrade-", ignore_cleanup_errors=True) as scratch:
            home = Path(scratch)
            paths = {"output": home / "output", "usage": home / "usage.json"}
            for key, (name, content) in {
                "prompt": ("prompt.md", as_bytes(call.prompt)),
                **call.files,
            }.items():
                paths[key] = home / name
                paths[key].write_bytes(content)
            words = [_PLACEHOLDER.sub(lambda it: str(paths.get(it[1], it[0])), word) for word in self._words]
            stdout, stderr = home / "stdout", home / "stderr"
            status = await _run(words, stdout, stderr)
            answer = paths["output"] if "output" in self._named else stdout
            if _too_large(answer, stdout, stderr):
                return Outcome(b"", Failure.CUT_OFF, f"The command wrote more than {_MOST_BYTES:,} bytes.")
            if status:
                said = one_line(self._redactor.text(stderr.read_text(errors="replace"))[-_LAST_CHARACTERS:])
                detail = f"The command exited with {status}. {said}".strip()
                if status in _CANNOT_RUN:
                    raise ConfigurationError(detail)
                return Outcome(b"", Failure.ERROR, detail)
            usage = _reported(paths["usage"])
            if not answer.is_file():
                return Outcome(b"", Failure.ERROR, "The command wrote no file at {output}.", usage)
            return _outcome_of(self._redactor.content(answer.read_bytes()), usage)

    async def close(self) -> None:
        """Do nothing, since no process outlives its call."""


def _reported(file: Path) -> Usage:
    try:
        return read_shaped(file, Usage) if file.is_file() else Usage()
    except TmgradeError as error:
        cause = error.detail.replace(str(file), "{usage}")
        raise ConfigurationError(f"{cause} It takes input_tokens, output_tokens and cost_usd.") from None


def _outcome_of(content: bytes, usage: Usage) -> Outcome:
    """The outcome of a tool that exited with 0. Its output may still be a provider's error."""
    try:
        answer_in(content)
    except ProviderFailedError as error:
        return Outcome(b"", Failure.ERROR, error.detail, usage)
    except UnreadableDocumentError:
        pass  # a poor answer, which grading explains
    return Outcome(content, usage=usage)


async def _run(words: list[str], stdout: Path, stderr: Path) -> int | None:
    """The tool's exit status, or None if it was ended for writing too much."""
    # With the server's token, a tool could read the known threats.
    environment = {name: value for name, value in os.environ.items() if name != "TMGRADE_TOKEN"}
    with stdout.open("wb") as out, stderr.open("wb") as err:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-I", "-S", supervisor.__file__, *words),
            stdin=asyncio.subprocess.PIPE,
            stdout=out,
            stderr=err,
            env=environment,
            start_new_session=True,  # so that it survives whatever kills our process group
        )
    try:
        while process.returncode is None and not _too_large(stdout, stderr):
            with suppress(TimeoutError):
                async with asyncio.timeout(_SECONDS_BETWEEN_LOOKS):
                    await process.wait()
        return process.returncode
    finally:
        assert process.stdin is not None
        process.stdin.close()
        await process.wait()


def _too_large(*files: Path) -> bool:
    return any(file.is_file() and file.stat().st_size > _MOST_BYTES for file in files)
