"""Records an invented network as a release stores it, for tests/releases.

In a checkout of the release: uv run python scripts/record_release.py tests/releases/VERSION
"""

import json
import lzma
import sys
import tarfile
import tempfile
import threading
from pathlib import Path
from typing import Any

from websockets.sync.server import ServerConnection, serve

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import jetstream_messages as sky
from releases.fronts import Fronts, routes
from served import event, eventually

END = sky.T0
TEXT = 'Two lines,\nwith "quotes", é and 😀 #kept'
# Each type of event once with a result that stays, and each undoing after what it undoes.
EVENTS = [
    event("user", "ann", handle="Ann é"),
    event("post", "ann", post="plain", text=TEXT, lang="fr"),
    event("post", "bob", post="reply", text="An answer", reply_to="plain"),
    event("post", "bob", post="for staff", text="Staff only", group="staff"),
    *(event("post", "bob", post=post) for post in ("hidden", "shown again", "deleted")),
    event("post", "erased", post="by the erased", text="Gone"),
    event("retweet", "ann", post="only shared", author="cy"),
    *(event(kind, "cy", post="plain") for kind in ("retweet", "like", "seen", "show_less")),
    *(event(kind, "bob", post="plain") for kind in ("retweet", "like", "unretweet", "unlike")),
    *(event(kind, "ann", target=kind) for kind in ("follow", "block", "mute", "dismiss")),
    *(event(un + kind, "bob", target="cy") for kind in ("follow", "block", "mute") for un in ("", "un")),
    *(event("hide", post="hidden"), event("hide", post="shown again"), event("unhide", post="shown again")),
    *(event("opt_out", "shy"), event("opt_out", "bob"), event("opt_in", "bob")),
    *(event("delete_post", post="deleted"), event("delete_user", "erased")),
]
MESSAGES = [
    sky.post("a", END - 30),
    sky.like("b", sky.uri("a", END - 30), at=END - 20),
    sky.follow("b", "a", at=END - 10),
    sky.opt_out("c", END),
]


def fill(fronts: Fronts, tables: Path) -> dict[str, str]:
    """Stores a little of everything, and returns a key of each scope."""
    fronts.simadmin("generate", tables, "--preset", "demo", "--users", 200, "--end", END, "--seed", 1)
    fronts.simadmin("import", tables)
    fronts.simadmin("rebuild", "--max-neighbors", 10)
    trained = fronts.simadmin("train")
    if not (trained["promoted"] and trained["blend"].get("choice") == "ranker"):
        sys.exit(f"A ranker did not go live: {trained}. Try another seed.")
    stream(fronts)
    fronts.simadmin("clock", "archive")
    with fronts.serving() as server:
        server.send(*(each | {"time": END} for each in EVENTS))
        eventually(lambda: "User erased" not in fronts.graph())
        for job in ({"kind": "topics", "count": 6}, {"kind": "bubbles"}, {"kind": "propagate"}):
            if (ended := server.run_job(**job))["state"] != "done":
                sys.exit(f"A job failed: {ended}")
    names = {"read": "read", "write": "write", "admin": "admin", "revoked": "admin"}
    keys = {name: fronts.simadmin("keys", "create", name, "--scope", names[name])["key"] for name in names}
    fronts.simadmin("keys", "revoke", "revoked")
    return keys


def stream(fronts: Fronts) -> None:
    def replay(socket: ServerConnection) -> None:
        for message in MESSAGES:
            socket.send(json.dumps(message))
        list(socket)  # until the client hangs up

    with serve(replay, "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"ws://127.0.0.1:{server.socket.getsockname()[1]}/subscribe"
        fronts.simadmin("stream", "bluesky", "--url", url, "--stop-after", len(MESSAGES))


def answers(fronts: Fronts, export: Path) -> dict[str, Any]:
    with fronts.serving() as server:
        served = routes(server)
    return {
        "routes": served,
        "graph": fronts.graph(),
        "export": fronts.export(export),
        "commands": fronts.commands(),
        "similar": fronts.similar(),
    }


def archive(home: Path, file: Path) -> None:
    def anonymous(entry: tarfile.TarInfo) -> tarfile.TarInfo:
        return entry.replace(uid=0, gid=0, uname="", gname="", deep=False)

    with tarfile.open(file, "w:xz") as tar:
        for name in ("neo4j/data", "neo4j/password"):
            tar.add(home / name, name, filter=anonymous)


def record(folder: Path) -> None:
    folder.mkdir()
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        fronts = Fronts(scratch / "home")
        try:
            keys = fill(fronts, scratch / "tables")
            expected = answers(fronts, scratch / "export") | {"keys": keys}
        finally:
            fronts.simadmin("db", "stop")
        fronts.simadmin("db", "backup", folder / "backup.dump")
        archive(fronts.home, folder / "home.tar.xz")
    (folder / "expected.json.xz").write_bytes(lzma.compress(json.dumps(expected, sort_keys=True).encode()))


if __name__ == "__main__":
    record(Path(sys.argv[1]).resolve())
