"""A server trains the feed by itself, and follows a rollback."""

from evaluation.patient import patient_network
from served import eventually
from simgraph.service.importing import import_tables


def test_a_server_trains_on_schedule_and_follows_a_rollback(start_server, home, simadmin):
    import_tables(home, patient_network())
    blend = simadmin("recommend", "w0", "--limit", 1, "--json")["items"][0]["post"]
    server = start_server(train_hours=1e-4, new_user_seconds=0.1, rebuild_hours=0)

    def best():
        return server.page("w0")["items"][0]["post"]

    assert eventually(lambda: best() != blend)
    assert [job["kind"] for job in server.get("/v1/jobs")["items"]] == ["train"]
    assert server.get("/v1/users/w0/explanation", post=best())["signals"]
    simadmin("train", "--rollback")
    assert eventually(lambda: best() == blend)
