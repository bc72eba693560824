"""The service's speed and memory, each as a ratio within one run.

    .venv/bin/python eval/bench_service.py [--db postgresql://…/empty] [--quick] [PART ...]

Needs Linux and wrk. It starts its own server on loopback, on a scratch database, and stops it again.
"""

import argparse
import json
import random
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "tests"))

import tmgrade  # noqa: E402
from plain_gold import plain_gold  # noqa: E402
from servers import COMMAND, ServerProcess  # noqa: E402
from synthetic import report_markdown, sound_prediction  # noqa: E402

GOLD = dict(list(tmgrade.load_gold_set().items())[:10])
EXAMPLE = ROOT / "eval/examples/run/support-copilot/mermaid.json"
FORMATS = ("image", "mermaid", "svg")
CLIENTS = 16
ROUNDS = 3

# Each request has bytes of its own and, when storing, the next slot of the run, so none is a retry.
POSTING = """
local systems, formats, bodies = {%(systems)s}, {"image", "mermaid", "svg"}, {}
local n = %(first)d - 1
for _, system in ipairs(systems) do
  bodies[system] = io.open("%(folder)s/" .. system .. ".json"):read("*a")
end
function request()
  n = n + 1
  local system, format = systems[n %% #systems + 1], formats[math.floor(n / #systems) %% 3 + 1]
  local trial = math.floor(n / #systems / 3) + 1
  local query = "?system_id=" .. system .. "&format=" .. format .. "&trial=" .. trial
  return wrk.format("POST", wrk.path .. query, nil, '{"n": ' .. n .. "," .. bodies[system]:sub(2))
end
"""


def document(gold, size):
    """A valid prediction of about `size` bytes, grown by adding threats with long scenarios."""
    doc = sound_prediction(gold)
    threats, order = doc["threats"], doc["review_order"]
    # Words in a seeded order compress no better than a model's prose.
    words, choose = re.findall("[a-z]+", EXAMPLE.read_text(encoding="utf-8")), random.Random(0).choices
    for _ in range(max(0, size - len(json.dumps(doc))) // 1380):
        n, prose = len(threats) + 1, " ".join(choose(words, k=38))
        importance = threats[0]["importance"] | {"review_position": n}
        threats.append(
            threats[0] | {"id": f"T{n}", "scenario": f"Case {n}: {prose}", "importance": importance}
        )
        order.append(order[0] | {"position": n, "threat_id": f"T{n}"})
    doc["report"]["markdown"] = report_markdown(doc)
    return json.dumps(doc).encode()


class Bench:
    def __init__(self, server, folder, quick):
        self.server, self.http, self.folder = server, server.http, folder
        self.seconds, self.large = (2, 600) if quick else (5, 10_020)
        self.bodies = {name: document(gold, 100_000) for name, gold in GOLD.items()}
        for name, body in self.bodies.items():
            (folder / f"{name}.json").write_bytes(body)
        self.sent = 0
        self.results = []

    def verdict(self, what, figure, target, met):
        self.results.append(met)
        print(f"{'met ' if met else 'MISS'}  {what}: {figure} (target {target})", flush=True)

    def wrk(self, path, *options, seconds=None):
        words = [
            "wrk",
            "-t1",
            f"-c{CLIENTS}",
            f"-d{seconds or self.seconds}s",
            "--timeout",
            "30s",
            "--latency",
        ]
        out = subprocess.check_output([*words, *options, self.server.url + path], text=True)
        assert "Non-2xx" not in out, out
        assert "Socket errors" not in out, out
        amount, unit = re.search(r"99%\s+([\d.]+)(\w+)", out).groups()
        p99 = float(amount) * {"us": 0.001, "ms": 1, "s": 1000}[unit]
        return float(re.search(r"Requests/sec:\s+([\d.]+)", out)[1]), p99

    def posting(self, path, seconds=None):
        script = self.folder / "post.lua"
        names = ", ".join(map(json.dumps, GOLD))
        script.write_text(POSTING % {"systems": names, "folder": self.folder, "first": self.sent})
        rate = self.wrk(path, "-s", script, seconds=seconds)[0]
        self.sent += int(rate * (seconds or self.seconds) * 1.1) + 2 * CLIENTS
        return rate

    def declare(self, run, trials):
        self.http.put(f"/v1/runs/{run}", json={"systems": list(GOLD), "trials": trials}).raise_for_status()

    def post(self, run, n, mark=0):
        system, format, trial = list(GOLD)[n % 10], FORMATS[n // 10 % 3], n // 30 + 1
        body = b'{"n": [%d, %d],' % (n, mark) + self.bodies[system][1:]
        reply = self.http.post(
            f"/v1/runs/{run}/predictions?system_id={system}&format={format}&trial={trial}", content=body
        )
        assert (reply.status_code, reply.json().get("valid")) == (201, True), reply.text[:2000]

    def fill(self, run, numbers):
        with ThreadPoolExecutor(6) as pool:
            list(pool.map(lambda n: self.post(run, n), numbers))

    def runs(self):
        """A run of 30 and a large one, made on first use."""
        sizes = {"small": 30, "large": self.large}
        for run, size in sizes.items():
            if self.http.get(f"/v1/runs/{run}").status_code == 404:
                self.declare(run, size // 30)
                self.fill(run, range(size))
        return sizes

    def unchanged(self, run):
        tag = self.http.get(f"/v1/runs/{run}/report").headers["ETag"]
        assert self.http.get(f"/v1/runs/{run}/report", headers={"If-None-Match": tag}).status_code == 304
        return f"/v1/runs/{run}/report", "-H", f"If-None-Match: {tag}"

    def megabytes(self):
        """Resident memory of the server and every process under it."""
        out = subprocess.check_output(["ps", "-o", "rss=", "--sid", str(self.server.process.pid)], text=True)
        return sum(map(int, out.split())) / 1024


def paired(first, second):
    """The medians of two measurements, taken in turns so that both meet the same noise."""
    return map(statistics.median, zip(*[(first(), second()) for _ in range(ROUNDS)], strict=True))


def memory(bench):
    bench.declare("memory", bench.large // 30)
    warm = bench.large // 5
    bench.fill("memory", range(warm))
    before = bench.megabytes()
    bench.fill("memory", range(warm, bench.large))
    bench.runs()
    after = bench.megabytes()
    what = f"memory after {2 * bench.large:,} posts / after {warm:,}"
    bench.verdict(
        what,
        f"{after:.0f} / {before:.0f} MB = {after / before:.2f}",
        "flat, taken as 1.10",
        after <= 1.1 * before,
    )


def posts(bench):
    bench.declare("posts", 10_000)
    stored, graded = paired(
        lambda: bench.posting("/v1/runs/posts/predictions"), lambda: bench.posting("/v1/grade")
    )
    kept = bench.http.get("/v1/runs/posts/report").json()["slots"]["valid"]
    assert kept >= 0.8 * stored * bench.seconds * ROUNDS, "the posts were not all new"
    figure = f"{stored:.0f} / {graded:.0f} a second = {stored / graded:.2f}"
    bench.verdict("stored POSTs / POST /v1/grade", figure, "0.5 or more", stored >= graded / 2)


def polls(bench):
    for run, size in bench.runs().items():
        poll = bench.unchanged(run)
        polled, health = paired(lambda poll=poll: bench.wrk(*poll)[0], lambda: bench.wrk("/healthz")[0])
        figure = f"{polled:.0f} / {health:.0f} a second = {polled / health:.2f}"
        bench.verdict(
            f"304 polls of a run of {size:,} / healthz", figure, "0.7 or more", polled >= 0.7 * health
        )


def reports(bench):
    def after_a_change(run):
        bench.post(run, 0, mark=time.time_ns())
        started = time.perf_counter()
        bench.http.get(f"/v1/runs/{run}/report").raise_for_status()
        return (time.perf_counter() - started) * 1000

    bench.runs()
    large, small = (statistics.median(after_a_change(run) for _ in range(21)) for run in ("large", "small"))
    figure = f"{large:.1f} / {small:.1f} ms = {large / small:.2f}"
    bench.verdict(f"changed report of {bench.large:,} / of 30", figure, "10 or less", large <= 10 * small)


def listing(bench):
    """The list of 1,000 runs, each with a prediction. A page is cold until its summaries are cached."""
    names = [f"listed-{n}" for n in range(1000)]
    for run in names:
        bench.declare(run, 1)
        bench.post(run, 0)

    def page(limit, cursor=None):
        started = time.perf_counter()
        reply = bench.http.get("/v1/runs", params={"limit": limit} | ({"cursor": cursor} if cursor else {}))
        took, listed = (time.perf_counter() - started) * 1000, reply.raise_for_status().json()
        assert len(listed["items"]) == limit
        return took, listed["next_cursor"]

    # The first page only loads the code. Each later one has runs that no page has had.
    cursor, cold = page(50)[1], []
    for limit in (50, 50, 500, 50):
        took, cursor = page(limit, cursor)
        cold.append(took)
    first = cold.pop(2), statistics.median(cold)
    page(500)
    again = paired(lambda: page(500)[0], lambda: page(50)[0])
    for state, (long, short) in (("cold", first), ("warm", again)):
        figure = f"{long:.0f} / {short:.1f} ms = {long / short:.2f}"
        bench.verdict(f"{state} list of 500 runs / of 50", figure, "10 or less", long <= 10 * short)


def latency(bench):
    bench.runs()
    bench.declare("busy", 10_000)
    name, gold = next(iter(GOLD.items()))
    huge, stop, seconds = document(gold, 10_000_000), threading.Event(), 3 * bench.seconds

    def grade_huge():
        count = 0
        while not stop.is_set():
            assert bench.http.post(f"/v1/grade?system_id={name}", content=huge).json()["valid"]
            count += 1
        return count

    with ThreadPoolExecutor(2) as pool:
        posters = pool.submit(bench.posting, "/v1/runs/busy/predictions", seconds + 1)
        graded = pool.submit(grade_huge)
        try:
            p99 = bench.wrk(*bench.unchanged("large"), seconds=seconds)[1]
        finally:
            stop.set()
    load = f"{posters.result():.0f} posts a second, {graded.result()} documents of {len(huge) / 1e6:.0f} MB"
    bench.verdict(f"p99 of polls under load ({load})", f"{p99:.0f} ms", "under 100 ms", p99 < 100)


def matching(bench):
    """Polls, while eight clients keep every grader busy with the matcher."""
    bench.declare("polled", 1)
    hard = tmgrade.load_gold_set(suite="hard")["ev-charging"]
    upload = hard.inventory | {"system_id": "matched", "known_threats": hard.threats}
    bench.http.put("/v1/gold/matched", json=upload).raise_for_status()
    answer, stop = (ROOT / "eval/labelled/documents/ev-charging/careful.json").read_bytes(), threading.Event()

    def grade_answers(path="/v1/grade?system_id=matched&rubric=threats"):
        count = 0
        while not stop.is_set():
            assert bench.http.post(path, content=answer).json()["known_threats"]
            count += 1
        return count

    with ThreadPoolExecutor(8) as pool:
        clients = [pool.submit(grade_answers) for _ in range(8)]
        try:
            p99 = bench.wrk(*bench.unchanged("polled"), seconds=3 * bench.seconds)[1]
        finally:
            stop.set()
    what = f"p99 of polls while {sum(each.result() for each in clients)} documents were matched"
    bench.verdict(what, f"{p99:.0f} ms", "under 100 ms", p99 < 100)


def startup(bench):
    def best(*words):
        times = []
        for _ in range(7):
            started = time.perf_counter()
            subprocess.run(words, check=True, stdout=subprocess.DEVNULL)
            times.append((time.perf_counter() - started) * 1000)
        return min(times)

    grading, importing = paired(
        lambda: best(COMMAND, "grade", EXAMPLE, "--matcher", "none"),
        lambda: best(sys.executable, "-c", "import pydantic, typer, rich.console"),
    )
    figure = f"{grading:.0f} / {importing:.0f} ms = {grading / importing:.2f}"
    bench.verdict("tmgrade grade FILE / importing its libraries", figure, "under 3", grading < 3 * importing)


PARTS = {part.__name__: part for part in (memory, posts, polls, reports, listing, latency, matching, startup)}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; by default, all"
    )
    parser.add_argument("--db", help="an empty PostgreSQL database; by default, a scratch SQLite file")
    parser.add_argument("--quick", action="store_true", help="shorter loads and a large run of 600")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    with (
        tempfile.TemporaryDirectory() as scratch,
        ServerProcess(
            Path(scratch), gold=plain_gold(Path(scratch)), **({"db": args.db} if args.db else {})
        ) as server,
    ):
        bench = Bench(server, Path(scratch), args.quick)
        print(f"Documents of {statistics.mean(map(len, bench.bodies.values())) / 1000:.0f} kB on average.")
        for name in args.parts or PARTS:
            PARTS[name](bench)
    sys.exit(0 if all(bench.results) else 1)


if __name__ == "__main__":
    main()
