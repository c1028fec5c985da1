"""neo4j.conf, written anew for every start.

It holds no absolute path: Neo4j garbles any that is not ASCII.
"""

import shutil

from simgraph.localdb.browser import greeting, install_browser
from simgraph.localdb.jars import Distribution
from simgraph.localdb.layout import Layout, write_private
from simgraph.localdb.options import LOOPBACK, Memory, Ports

_LOCAL_ORIGINS = "ws://127.0.0.1:* ws://localhost:* http://127.0.0.1:* http://localhost:*"

STORAGE = {
    "db.tx_log.preallocate": "false",
    "db.tx_log.rotation.retention_policy": "100M size",
    # Recovery after a crash replays everything since the last checkpoint.
    "db.checkpoint.interval.time": "20s",
    "db.checkpoint.interval.tx": "2000",
}
_SERVING = {
    "server.default_listen_address": LOOPBACK,
    "server.directories.import": "import",  # LOAD CSV can read no file outside it
    "dbms.security.procedures.unrestricted": "gds.*",
    # With these a client notices a frozen server in ten seconds instead of two minutes.
    "server.bolt.connection_keep_alive": "2s",
    "server.bolt.connection_keep_alive_probes": "5",
    "server.bolt.connection_keep_alive_streaming_scheduling_interval": "1s",
    # Otherwise a full disk can leave it read-only for good, while it still answers.
    "internal.dbms.readonly.failover": "false",
    # A lock is an open transaction, which a stop would wait ten seconds for.
    "db.shutdown_transaction_end_timeout": "1s",
    # Otherwise every stop idles for seven seconds.
    "internal.dbms.bolt.netty_server_shutdown_quiet_period": "0",
}
_PRIVACY = {
    "dbms.usage_report.enabled": "false",
    "client.allow_telemetry": "false",
    "browser.remote_content_hostname_whitelist": f"{LOOPBACK},localhost",
    # Browser loads analytics and fonts from outside hosts even with telemetry off.
    "dbms.security.http_static_content_security_policy_header": (
        f"default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob: {_LOCAL_ORIGINS}"
    ),
}
_SCRATCH = {
    "server.http.enabled": "false",
    # A dump includes the log.
    "db.tx_log.rotation.retention_policy": "keep_none",
    "db.tx_log.rotation.size": "1M",
}


def configure_server(
    layout: Layout, distribution: Distribution, ports: Ports, memory: Memory, *, is_scratch: bool
) -> None:
    """Prepare the folders and neo4j.conf for one run, with GDS and Browser unless `is_scratch`."""
    for name in ("import", "logs", "plugins", "run", "web"):
        (layout.root / name).mkdir(exist_ok=True)
    if not is_scratch:
        _install_plugins(layout, distribution)
        install_browser(layout, distribution)
    this_run = {
        "server.bolt.listen_address": f"{LOOPBACK}:{ports.bolt}",
        "server.bolt.advertised_address": f"{LOOPBACK}:{ports.bolt}",
        "server.http.listen_address": f"{LOOPBACK}:{ports.http}",
        "server.http.advertised_address": f"{LOOPBACK}:{ports.http}",
        "server.memory.pagecache.size": f"{memory.page_cache_mb}m",
        "browser.post_connect_cmd": greeting(f"http://{LOOPBACK}:{ports.http}"),
    }
    write_settings(layout, STORAGE | _SERVING | _PRIVACY | this_run | (_SCRATCH if is_scratch else {}))


def write_settings(layout: Layout, settings: dict[str, str]) -> None:
    lines = [f"{key}={value}\n" for key, value in settings.items()]
    write_private(layout.conf / "neo4j.conf", "".join(["# SimGraph rewrites this at every start.\n", *lines]))


def _install_plugins(layout: Layout, distribution: Distribution) -> None:
    """Copy the jars that have procedures into plugins/.

    The others stay out, since Neo4j looks for procedures by loading every class there.
    """
    plugins = layout.root / "plugins"
    for earlier in plugins.glob("org.neo4j.gds.*.jar"):
        earlier.unlink()
    for jar in distribution.jars:
        if jar.has_procedures:
            shutil.copyfile(distribution.folder / jar.place, plugins / jar.place.name)
