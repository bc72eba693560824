"""Review over HTTP, against a real server."""

import pytest

from review_support import filled_csv, filled_workbook, rows_of, sheet
from servers import Server
from support import GOLD_DIR, prediction
from tmgrade import Client, TmgradeError
from tmgrade.server.service.access import create_token
from tmgrade.server.store.opening import open_database

OVERALL = {"clear_scenarios": 4, "enhances_experience": 5, "would_threat_model_again": "yes"}


@pytest.fixture
def client(server):
    with Client(server.url, retries=0) as connected:
        yield connected


@pytest.fixture
def posted(client, run):
    client.declare(run, systems=["helpdesk"], formats=["svg"])
    return client.submit(run, prediction("helpdesk", "svg"), system_id="helpdesk")


def refused(call, *args, **options):
    with pytest.raises(TmgradeError) as caught:
        call(*args, **options)
    return caught.value


def test_two_people_with_a_spreadsheet_close_a_sealed_run(client, run):
    client.declare(run, formats=["image", "svg"])
    for system in ("brochure", "helpdesk", "ledger"):
        for format in ("svg", "image"):
            client.submit(run, prediction(system, format), system_id=system)
    client.seal(run)

    client.upload_review(run, filled_workbook(client.sheets(run, reviewer_id="ann")))
    assert [gap.code for gap in client.report(run).closure_missing] == ["reviewers-missing"] * 3
    for name, still in (
        ("threats", {"labels-missing", "overall-missing"}),
        ("labels", {"overall-missing"}),
        ("overall", set()),
    ):
        client.upload_review(run, filled_csv(client.sheets(run, name)), reviewer_id="bo")
        gaps = client.report(run).closure_missing
        assert {gap.code for gap in gaps if gap.system_id == "helpdesk"} == still

    report = client.report(run)
    assert report.closure
    assert (report.sme.predictions_reviewed, report.sme.predictions, report.sme.reviewers) == (
        3,
        6,
        ["ann", "bo"],
    )
    assert report.sme.hamming_loss.stride.value == 0


def test_later_arrivals_do_not_change_what_the_next_reviewer_is_given(client, run):
    client.declare(run, systems=["helpdesk", "ledger"])
    first = client.submit(run, prediction("helpdesk", "svg"), system_id="helpdesk")
    other = client.submit(run, prediction("helpdesk", "image"), system_id="helpdesk")
    ledger = client.submit(run, prediction("ledger", "image"), system_id="ledger")

    def handed_out(**options):
        return [row["prediction_id"] for row in rows_of(client.sheets(run, "overall", **options))]

    assert handed_out() == [first.id, ledger.id]
    assert handed_out(systems=["helpdesk"], format="image") == [other.id]
    assert refused(handed_out, format="mermaid").code == "nothing-to-review"


def test_a_late_sheet_stays_with_the_revision_that_was_read(client, run, posted):
    books = [filled_workbook(client.sheets(run, reviewer_id=who)) for who in ("ann", "bo")]
    newer = client.submit(run, prediction("helpdesk", "svg") | {"perspective": "Ours."}, system_id="helpdesk")
    for book in books:
        receipt = client.upload_review(run, book)
        assert [(each.id, each.current) for each in receipt.predictions] == [(posted.id, False)]
        assert "newer revision" in receipt.warnings[0]
    assert client.reviews(posted.id).closure
    assert (client.reviews(newer.id).history, client.report(run).closure) == ([], False)


def test_a_sheet_of_another_run_is_refused_even_for_the_same_bytes(client, run, posted):
    client.submit(f"{run}-2", client.document(posted.id), system_id="helpdesk")
    error = refused(
        client.upload_review, f"{run}-2", filled_csv(client.sheets(run, "overall", reviewer_id="ann"))
    )
    assert error.extra["errors"][0]["column"] == "prediction_id"


def test_a_refused_upload_changes_nothing_and_an_accepted_one_changes_the_etags(http, run, posted):
    def tags():
        return {
            http.get(path).headers["etag"]
            for path in (f"/v1/runs/{run}/report", f"/v1/predictions/{posted.id}")
        }

    before, good = tags(), "ann,helpdesk,svg,T1,4,no,"
    response = http.post(
        f"/v1/runs/{run}/reviews", content=sheet("threats", good, "ann,helpdesk,svg,T2,6,no,")
    )
    assert (response.status_code, response.headers["content-type"]) == (422, "application/problem+json")
    assert [(each["row"], each["column"]) for each in response.json()["errors"]] == [(3, "realistic")]
    assert tags() == before
    assert http.get(f"/v1/predictions/{posted.id}/reviews").json()["history"] == []

    response = http.post(f"/v1/runs/{run}/reviews", content=sheet("threats", good, "ann,helpdesk,svg,T2,,,"))
    assert (response.status_code, response.json()["accepted"], response.json()["skipped"]) == (200, 1, 1)
    assert tags().isdisjoint(before)


def test_json_answers_merge_and_keep_their_history(client, posted):
    rating = {"threat_id": "T1", "realistic": 2, "false_positive": True}
    client.review(posted.id, "Zoë", {"overall": OVERALL, "threats": [rating, rating | {"threat_id": "t2"}]})
    labels = [{"threat_id": "T1", "stride_add": ["S"], "cia_remove": ["I"]}]
    client.review(posted.id, "ZOË", {"threats": [rating | {"realistic": 5}], "labels": labels})

    stored = client.reviews(posted.id)
    [review] = stored.reviews
    assert (review.reviewer_id, review.complete, review.overall.clear_scenarios) == ("Zoë", False, 4)
    assert [(each.threat_id, each.realistic) for each in review.threats] == [("T1", 5), ("T2", 2)]
    assert [(each.stride, each.cia) for each in review.labels] == [("ST", "")]
    assert [each.answer.sheet for each in stored.history] == [
        "overall",
        "threats",
        "threats",
        "threats",
        "labels",
    ]


@pytest.mark.parametrize(
    ("answers", "cause"),
    [
        ({}, "no answered row"),
        ({"closure": True}, "closure"),
        ({"overall": OVERALL | {"clear_scenarios": True}}, "clear_scenarios"),
        ({"overall": OVERALL, "labels": [{"threat_id": "T99"}]}, "/labels/0, threat_id"),
        ({"labels": [{"threat_id": "T1"}, {"threat_id": "T1", "cia_add": ["C"]}]}, "different cia"),
    ],
)
def test_bad_json_answers_store_nothing(client, posted, answers, cause):
    error = refused(client.review, posted.id, "ann", answers)
    assert (error.status, client.reviews(posted.id).history) == (422, [])
    assert cause in error.detail


def test_corrections_give_a_hamming_loss_but_close_nothing(client, run, posted):
    corrections = {"description": "Checked.", "helpdesk": [{"id": "T1", "stride": ["S", "T"], "cia": ["I"]}]}
    assert "reviewer_id" in refused(client.upload_review, run, corrections).detail
    client.upload_review(run, corrections, reviewer_id="ann", format="svg")
    report = client.report(run)
    assert (report.sme.hamming_loss.stride.value, report.sme.hamming_loss.cia.value) == (0.1667, 0)
    assert not report.closure


def test_reviewers_are_counted_over_all_uploads(client, run, posted):
    client.upload_review(run, sheet("overall", *(f"R{n},helpdesk,svg,4,4,no," for n in range(50))))
    assert refused(client.review, posted.id, "one more", {"overall": OVERALL}).code == "too-many-reviewers"
    client.review(posted.id, "r7", {"overall": OVERALL})
    assert len(client.reviews(posted.id).history) == 51


def test_a_token_reviews_only_as_its_own_reviewer(tmp_path):
    db = open_database(str(tmp_path / "tmgrade.db"), create=True)
    secrets = [
        create_token(db, "pipeline", ["submit", "read"]),
        create_token(db, "ann's laptop", ["review"], "Ann"),
        create_token(db, "coordinator", ["admin"]),
    ]
    db.close()
    with Server(tmp_path, gold=GOLD_DIR) as server:
        pipeline, ann, admin = (Client(server.url, secret) for secret in secrets)
        with pipeline, ann, admin:
            posted = pipeline.submit("r", prediction("helpdesk", "svg"), system_id="helpdesk")
            own, both = (
                ann.sheets("r", "overall"),
                sheet("overall", "ann,helpdesk,svg,4,4,no,", "bo,helpdesk,svg,4,4,no,"),
            )
            assert rows_of(own)[0]["reviewer_id"] == "Ann"

            assert refused(pipeline.upload_review, "r", both).code == "scope-required"
            assert refused(pipeline.review, posted.id, "ann", {"overall": OVERALL}).code == "scope-required"
            assert refused(ann.upload_review, "r", both).code == "wrong-reviewer"
            assert (
                refused(ann.upload_review, "r", filled_csv(own, reviewer_id=""), reviewer_id="bo").status
                == 403
            )
            assert refused(ann.review, posted.id, "bo", {"overall": OVERALL}).code == "wrong-reviewer"
            assert refused(ann.reviews, posted.id).code == "scope-required"

            ann.upload_review("r", filled_csv(own, reviewer_id=""))
            admin.upload_review("r", both)
            history = [
                (each.answer.reviewer_id, each.uploaded_by) for each in pipeline.reviews(posted.id).history
            ]
            assert history == [("Ann", "ann's laptop"), ("ann", "coordinator"), ("bo", "coordinator")]


def test_a_form_of_files_is_one_upload(client, http, run, posted):
    workbook = filled_workbook(client.sheets(run, reviewer_id="ann"))
    overall = filled_csv(client.sheets(run, "overall", reviewer_id="bo"))
    faulty = filled_csv(client.sheets(run, "threats", reviewer_id="bo"), realistic="9")
    files = [("file", ("ann.xlsx", workbook)), ("more", ("bo.csv", overall))]
    refusal = http.post(f"/v1/runs/{run}/reviews", files=[*files, ("file", ("Zoë.csv", faulty))]).json()
    assert {each["file"] for each in refusal["errors"]} == {"Zoë.csv"}
    assert client.report(run).sme.reviewers == []
    assert http.post(f"/v1/runs/{run}/reviews", files=files).is_success
    assert client.report(run).sme.reviewers == ["ann", "bo"]


FILE_PART = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.csv"\r\n\r\nx\r\n'


@pytest.mark.parametrize(
    ("body", "says"),
    [
        (FILE_PART, "cut off"),
        (b"", "cut off"),
        (FILE_PART * 11 + b"--b--", "more than 10 files"),
        (FILE_PART.replace(b'; filename="a.csv"', b"") + b"--b--", "field 'file' is not a file"),
        (FILE_PART.replace(b"a.csv", b"").replace(b"x", b"") + b"--b--", "No file was chosen"),
    ],
)
def test_a_form_without_whole_files_is_refused_with_the_cause(http, run, posted, body, says):
    headers = {"Content-Type": "multipart/form-data; boundary=b"}
    reply = http.post(f"/v1/runs/{run}/reviews", content=body, headers=headers)
    assert (reply.status_code, says in reply.json()["detail"]) == (422, True)


@pytest.mark.parametrize(
    ("first", "second", "alike"),
    [
        ("ann", "ann.", True),
        ("Ann Lee", "ann_lee", True),
        ("zoe", "Zoë", True),
        ("ann", "ANN", False),
        ("R1", "R2", False),
        ("ann", "anna", False),
    ],
)
def test_ids_that_may_be_one_person_are_warned_of(client, http, run, posted, first, second, alike):
    assert client.review(posted.id, first, {"overall": OVERALL}).warnings == []
    assert ("are alike" in http.get(f"/review/runs/{run}", params={"reviewer": second}).text) == alike
    warnings = client.review(posted.id, second, {"overall": OVERALL}).warnings
    assert len(warnings) == alike
    assert client.report(run).sme.warnings == warnings
    assert client.review(posted.id, "cy", {"overall": OVERALL}).warnings == []
