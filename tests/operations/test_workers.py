"""`--workers`. `scripts/check-lowest` also runs this on the oldest libraries that may be installed."""

from concurrent.futures import ThreadPoolExecutor

from servers import ServerProcess
from support import GOLD_DIR, prediction


def test_two_new_workers_take_a_burst_of_posts_and_show_them(tmp_path):
    with ServerProcess(tmp_path, gold=GOLD_DIR, workers=2, graders=1) as server:
        server.http.put("/v1/runs/r", json={"trials": 16}).raise_for_status()

        def post(trial):
            return server.http.post(f"/v1/runs/r/predictions?trial={trial}", json=prediction()).status_code

        with ThreadPoolExecutor(16) as pool:
            assert list(pool.map(post, range(1, 17))) == [201] * 16
        assert server.http.get("/v1/runs/r/report").json()["slots"]["valid"] == 16
        for path in ("/runs/r", "/v1/runs/r/sheets.xlsx", "/openapi.json", "/metrics"):
            assert server.http.get(path).status_code == 200
