import json
import threading
from concurrent.futures import ThreadPoolExecutor

from servers import wait_until
from support import prediction
from tmgrade.core.errors import TmgradeError
from tmgrade.server.service import run_reports, submissions
from tmgrade.server.service.batching import Batcher
from tmgrade.server.service.submissions import Submission


def all_at_once(batcher, key, jobs):
    """Starts the jobs one by one while an earlier batch has the turn, so that they make up the next."""
    release, busy = threading.Event(), threading.Event()

    def hold(items):
        busy.set()
        release.wait(60)
        return items

    with ThreadPoolExecutor(len(jobs) + 1) as pool:
        pool.submit(batcher.run, key, None, hold)
        busy.wait(60)
        futures = []
        for job in jobs:
            futures.append(pool.submit(job))
            wait_until(lambda: len(batcher.queues[key].waiting) == len(futures))
        release.set()
    return futures


def test_one_commit_holds_posts_retries_revisions_and_refusals(service):
    def post(format, trial=1, **fields):
        data = json.dumps(prediction(format=format) | fields).encode()
        return lambda: submissions.submit(service, "r", Submission(data, trial=trial))

    jobs = [post("svg"), post("svg", trial=2), post("svg"), post("svg", threats=[]), post("image")]
    first, refused, retry, revised, other = all_at_once(service.batcher, "r", jobs)
    assert refused.exception().code == "unexpected-slot"
    assert (retry.result()[0].id, retry.result()[1]) == (first.result()[0].id, False)
    assert [each.result()[0].revision for each in (first, revised, other)] == [1, 2, 1]
    slots = run_reports.report(service, "r").value.slots
    assert (slots.graded, slots.valid, slots.revised, slots.missing) == (2, 1, 1, 7)
    assert run_reports.summaries(service, complete=False).items[0].slots == slots


def test_a_failed_batch_fails_everyone_in_it_and_nobody_after():
    batcher, batches = Batcher(), []

    def fail(items):
        batches.append(items)
        raise TmgradeError("The disk is full.")

    futures = all_at_once(batcher, "r", [lambda n=n: batcher.run("r", n, fail) for n in range(3)])
    assert batches == [[0, 1, 2]]
    assert [each.exception().detail for each in futures] == ["The disk is full."] * 3
    assert batcher.run("r", 7, lambda items: [n + 1 for n in items]) == 8
