"""Running a stream against a stand-in, and reading what it stored."""

from simgraph.connectors.bluesky import stream_store as stream
from simgraph.connectors.bluesky.streaming import StreamOptions, follow_stream


def add(server, *messages):
    """Adds messages to the server's, a microsecond apart."""
    for message in messages:
        latest = server.messages[-1]["time_us"] if server.messages else 0
        server.messages.append(message | {"time_us": max(message["time_us"], latest + 1)})


def send(home, server, *messages, **options):
    """Adds messages to the server's, and follows it to its end."""
    repeated = int(server.version == 1 and stream.read_stream(home.database).micros is not None)
    add(server, *messages)
    return follow_stream(
        home, StreamOptions(server.url, **{"stop_after": len(messages) + repeated} | options)
    )


def pairs(home, relationship):
    return {tuple(row) for row in home.database.run(f"MATCH (a)-[:{relationship}]->(b) RETURN a.id, b.id")}


def ids(home, label, condition="true"):
    return {row[0] for row in home.database.run(f"MATCH (n:{label}) WHERE {condition} RETURN n.id")}
