"""A reviewer corrects and removes the threats that they added."""

import pytest

from servers import Server
from support import GOLD_DIR, prediction
from tmgrade import Client, TmgradeError


def test_a_missed_threat_is_corrected_and_removed_under_its_own_reviewer_only(db, tmp_path):
    with Server(tmp_path, gold=GOLD_DIR, db=db) as server, Client(server.url) as client:
        stored, other = (client.submit("r", prediction(format=each)).id for each in ("svg", "image"))
        first = client.add_missed_threat(stored, "ann", "Cheqes need one signature.", severity="low")
        second = client.add_missed_threat(stored, "ann", "Receipts are kept for ever.")
        assert client.add_missed_threat(stored, "Ann", second.description).id == second.id

        def tag():
            return server.http.get("/v1/runs/r/report").headers["ETag"]

        before = tag()
        corrected = client.correct_missed_threat(first, description="Cheques need one signature.")
        assert corrected == first.model_copy(update={"description": "Cheques need one signature."})
        assert (client.missed_threats("r")[0], tag() != before) == (corrected, True)
        with pytest.raises(TmgradeError, match="another threat with this description"):
            client.correct_missed_threat(first, description=second.description)
        for wrong in ({"reviewer_id": "bo"}, {"prediction_id": other}, {"id": 10**30}):
            for change in (client.correct_missed_threat, client.remove_missed_threat):
                with pytest.raises(TmgradeError, match="no missed threat"):
                    change(first.model_copy(update=wrong))

        client.remove_missed_threat(first)
        assert [each.id for each in client.missed_threats("r")] == [second.id]
