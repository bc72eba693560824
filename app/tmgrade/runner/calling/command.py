"""Calling any tool. It gets its input as files, and no shell stands between."""

import asyncio
import hashlib
import os
import re
import shlex
import shutil
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from tmgrade.core.errors import TmgradeError
from tmgrade.core.limits import DEFAULT_LIMITS
from tmgrade.core.text.encoding import as_bytes
from tmgrade.core.text.escaping import one_line
from tmgrade.core.text.phrasing import quote
from tmgrade.runner.calling.call import Call, Failure, Outcome

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_SHELL_WORDS = {"|", "||", "&&", ";", "<", ">", ">>", "2>", "2>&1"}
_MOST_BYTES = DEFAULT_LIMITS.max_body_bytes
_LAST_BYTES = 400
_SECONDS_BETWEEN_LOOKS = 0.2


class CommandCallee:
    """`files` are the placeholders that each call fills, apart from {prompt} and {output}."""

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

    async def answer(self, call: Call) -> Outcome:
        # Copies, since the known threats lie beside the originals.
        with TemporaryDirectory(prefix="tmgrade-", ignore_cleanup_errors=True) as scratch:
            home = Path(scratch)
            paths = {"output": home / "output"}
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
            content = answer.read_bytes() if answer.is_file() else b""
            if status:
                said = one_line(stderr.read_bytes()[-_LAST_BYTES:].decode(errors="replace"))
                return Outcome(content, Failure.ERROR, f"The command exited with {status}. {said}".strip())
            if not answer.is_file():
                return Outcome(b"", Failure.ERROR, "The command wrote no file at {output}.")
            return Outcome(content)

    async def close(self) -> None:
        """Nothing outlives a call."""


async def _run(words: list[str], stdout: Path, stderr: Path) -> int | None:
    # With the server's token, a tool could read the known threats.
    environment = {name: value for name, value in os.environ.items() if name != "TMGRADE_TOKEN"}
    with stdout.open("wb") as out, stderr.open("wb") as err:
        try:
            process = await asyncio.create_subprocess_exec(
                *words,
                stdin=asyncio.subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                env=environment,
                start_new_session=True,
            )
        except OSError as error:
            raise TmgradeError(f"{quote(words[0])} cannot be run: {error.strerror}.") from None
    try:
        while process.returncode is None and not _too_large(stdout, stderr):
            with suppress(TimeoutError):
                async with asyncio.timeout(_SECONDS_BETWEEN_LOOKS):
                    await process.wait()
        return process.returncode
    finally:
        with suppress(ProcessLookupError, PermissionError):
            if sys.platform == "win32":
                process.kill()
            else:
                os.killpg(process.pid, signal.SIGKILL)  # with all that it started
        await process.wait()


def _too_large(*files: Path) -> bool:
    return any(file.is_file() and file.stat().st_size > _MOST_BYTES for file in files)
