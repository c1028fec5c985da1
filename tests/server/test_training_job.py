"""A server trains the feed by itself, and follows a rollback."""

import pytest

from served import eventually
from simgraph.jobs.importing import import_tables
from training.slow_sharers import patient_network


def test_a_server_trains_on_schedule_and_follows_a_rollback(start_server, home, simadmin):
    import_tables(home, patient_network())
    blend = simadmin("recommend", "w0", "--limit", 1, "--json")["items"][0]
    server = start_server(train_hours=1e-4, new_user_seconds=0.1, rebuild_hours=0)

    def best():
        return server.page("w0")["items"][0]

    def serves_the_blend():
        # By its score, since both models may put the same post first.
        return best()["score"] == pytest.approx(blend["score"])

    assert eventually(lambda: not serves_the_blend())
    assert [job["kind"] for job in server.get("/v1/jobs")["items"]] == ["train"]
    assert server.get("/v1/users/w0/explanation", post=best()["post"])["signals"]
    simadmin("train", "--rollback")
    assert eventually(serves_the_blend)

    kept = server.run_job(kind="train", model="feed", keep_rollbacks=True)["result"]
    assert (kept["version"], "rolled back" in kept["message"]) == (None, True)
    assert server.run_job(kind="train", model="feed")["result"]["promoted"]
