"""`tmgrade run --command`, with real tools."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from known_support import FINDS_ONE
from servers import COMMAND, environment, wait_until

ANSWERS = f"print({FINDS_ONE!r})"


@pytest.fixture
def run_tool(cli, tool, gold, tmp_path):
    def run(code, arguments="{task}", *words):
        command = tool(code, arguments)
        return cli("run", tmp_path / "run", "--gold", gold, "--systems", "club", "--command", command, *words)

    return run


def test_a_command_gets_a_copy_of_its_task_and_no_token(cli, tool, where, monkeypatch):
    monkeypatch.setenv("TMGRADE_TOKEN", "")
    code = f"""
task = Path(sys.argv[1].removeprefix("--in="))
assert task.read_text().endswith("$(exit 1) `false` {{output}}") and "TMGRADE_TOKEN" not in os.environ
assert not task.with_name("threats.json").exists()
print("Some chatter")
Path(sys.argv[2]).write_text({FINDS_ONE!r})
"""
    assert cli("run", *where, "--command", tool(code, "--in={task} {output}")).status == 0


@pytest.mark.parametrize(
    ("code", "arguments", "cause"),
    [
        ("sys.exit('No licence.')", "{task}", "exited with 1. No licence."),
        ("os.kill(os.getpid(), 9)", "{task}", "exited with 137"),
        ("pass", "{task} {output}", "wrote no file"),
        ("print(json.dumps({'error': {'message': 'Slow down.'}}))", "{task}", "Slow down."),
    ],
)
def test_a_commands_failure_is_named_and_leaves_its_slot_empty(run_tool, tmp_path, code, arguments, cause):
    failed = run_tool(code, arguments)
    assert (failed.status, cause in failed.err, list(tmp_path.glob("run/*/*"))) == (1, True, [])
    assert run_tool(ANSWERS).status == 0


def test_too_long_an_answer_is_the_tools_own_failure(run_tool):
    assert "wrote more than" in run_tool("print('x' * 17_000_000)").err
    assert "0 calls to make" in run_tool(ANSWERS).err


def test_a_program_that_cannot_start_stops_the_run(cli, gold, tmp_path):
    (script := tmp_path / "script").write_text("#!/no/such/interpreter\n")
    script.chmod(0o755)
    done = cli("run", tmp_path / "run", "--gold", gold, "--command", f"'{script}' {{task}}")
    assert (done.status, "cannot be run" in done.err) == (2, True)


def test_a_tool_reports_its_usage(cli, tool, where, report_of):
    code = f"Path(sys.argv[2]).write_text(json.dumps(dict(input_tokens=7, cost_usd=0.25))); {ANSWERS}"
    assert "reported $0.5000" in cli("run", *where, "--command", tool(code, "{task} {usage}")).err
    totals = {name: each.total for name, each in report_of(where).usage.items()}
    assert (totals["input_tokens"], totals["output_tokens"], totals["cost_usd"]) == (14, None, 0.5)


@pytest.mark.parametrize("usage", ['{"tokens": 7}', '{"cost_usd": -1}', "seven"])
def test_usage_that_cannot_be_read_stops_the_run(run_tool, usage):
    done = run_tool(f"Path(sys.argv[2]).write_text({usage!r}); {ANSWERS}", "{task} {usage}")
    assert (done.status, "{usage}" in done.err) == (2, True)


def test_a_key_that_a_tool_echoes_is_neither_printed_nor_stored(run_tool, tmp_path, monkeypatch):
    monkeypatch.setenv("TOOL_API_KEY", "first-4f9a8b7c")
    echo, arguments = (
        "[os.environ['TOOL_API_KEY'], *sys.argv[2:]]",
        "{task} --api-key=4f9a8b7c6d --sort-key by_risk_1",
    )
    said = run_tool(f"sys.exit(str({echo}))", arguments).err
    run_tool(f"print({echo})", arguments)
    for text in (said, (tmp_path / "run/club/text.txt").read_text()):
        assert "['[redacted]', '--api-key=[redacted]', '--sort-key', 'by_risk_1']" in text


@pytest.fixture
def family(tmp_path):
    """Code that starts a child, and one that leaves its session. The file then lists all three."""
    noted = tmp_path / "pids"
    code = f"""import subprocess
children = [subprocess.Popen(["sleep", "60"], start_new_session=apart).pid for apart in (False, True)]
Path({str(noted)!r}).write_text(" ".join(map(str, [os.getpid(), *children])))
"""
    return code, noted


def is_running(pid):
    return Path("/proc", pid).exists()


@pytest.mark.skipif(not Path("/proc/self").exists(), reason="Only Linux hands orphans to a supervisor.")
class TestNothingOutlivesItsCall:
    def test_when_the_tool_ends(self, run_tool, family):
        code, noted = family
        assert run_tool(code + ANSWERS).status == 0
        assert not any(map(is_running, noted.read_text().split()))

    @pytest.mark.parametrize(("ending", "status"), [(signal.SIGTERM, 130), (signal.SIGKILL, -9)])
    def test_when_the_run_is_killed(self, tool, family, gold, tmp_path, ending, status):
        code, noted = family
        words = [
            COMMAND,
            "run",
            tmp_path / "run",
            "--systems",
            "club",
            "--command",
            tool(code + "time.sleep(60)"),
        ]
        # As `&` in a script starts it: with SIGINT ignored.
        words = ["sh", "-c", 'trap "" INT; exec "$@"', "sh", *words]
        with subprocess.Popen(words, env=environment(gold=gold), start_new_session=True) as process:
            pids = wait_until(lambda: noted.exists() and noted.read_text().split())
            assert all(map(is_running, pids))
            os.killpg(process.pid, ending)
        assert process.returncode == status
        wait_until(lambda: not any(map(is_running, pids)), seconds=30)
