"""Puts plain sets and dictionaries into the product's arrays and into Neo4j, and gets them back."""

import numpy as np
import pandas as pd

from simgraph.jobs.loading import load_network
from simgraph.network.events import FLAGS, LINKS, SHOW_LESS, SNOOZES
from simgraph.network.ids import Ids
from simgraph.network.network import NOBODY
from simgraph.network.rows import Rows
from simgraph.store.events import Submission, commit


def rows_of(pairs, row_ids: Ids, key_ids: Ids, count=None):
    """From a set of pairs of ids, or a dictionary that gives each a value."""
    pairs = pairs if isinstance(pairs, dict) else sorted(pairs)  # a set's order differs from run to run
    values = list(pairs.values()) if isinstance(pairs, dict) else np.ones(len(pairs))
    rows, keys = [row_ids.add(row) for row, _ in pairs], [key_ids.add(key) for _, key in pairs]
    return Rows.of(count or len(row_ids), rows, keys, values)


def pairs_of(rows, row_ids, key_ids):
    sources, targets, values = rows.entries()
    return dict(
        zip(zip(row_ids.named(sources), key_ids.named(targets), strict=True), values.tolist(), strict=True)
    )


def facts_of(network):
    """All that a network knows, free of its numbering."""
    users, posts = network.users, network.posts

    def name(ids, number):
        return None if number == NOBODY else ids[number]

    return {
        "users": {id_: bool(network.opted_out[n]) for n, id_ in enumerate(users) if not network.erased[n]},
        "posts": {
            id_: (
                None if np.isnan(network.at[n]) else network.at[n],
                network.is_published[n],
                network.hidden[n],
                name(users, network.author[n]),
                name(network.languages, network.language[n]),
                name(network.groups, network.group[n]),
                network.awaited[n],
            )
            for n, id_ in enumerate(posts)
            if not (network.deleted[n] or network.is_vacant[n])
        },
        **{
            link.table: {
                pair: time
                for pair, time in pairs_of(
                    network.links[link], users, users if link.to == "user" else posts
                ).items()
                if link.to == "user" or network.find_post(pair[1]) is not None
            }
            for link in LINKS
            if link is not SNOOZES
        },
        **{
            flag.name: {
                id_
                for n, id_ in enumerate(users if flag.on == "user" else posts)
                if network.flags[flag][n]
                and not (network.erased if flag.on == "user" else network.deleted)[n]
            }
            for flag in FLAGS
        },
        "accounts": {
            id_: (None if np.isnan(network.joined[n]) else network.joined[n], network.trusted[n])
            for n, id_ in enumerate(users)
            if not network.erased[n]
        },
        "replies": {
            id_: posts[network.parent[n]]
            for n, id_ in enumerate(posts)
            if network.parent[n] != NOBODY and not network.deleted[n]
        },
        "quotes": {
            id_: posts[network.quoted[n]]
            for n, id_ in enumerate(posts)
            if network.quoted[n] != NOBODY and not network.deleted[n]
        },
        "profiles": {
            id_: (network.handles.get(n), network.interests.get(n))
            for n, id_ in enumerate(users)
            if not network.erased[n]
        },
        "undiscoverable": {
            id_ for n, id_ in enumerate(users) if network.undiscoverable[n] and not network.erased[n]
        },
        **{
            name: {id_ for n, id_ in enumerate(posts) if getattr(network, name)[n] and not network.deleted[n]}
            for name in ("sensitive", "for_followers")
        },
        "traits": network.traits,
        "turned_down": turned_down(network),
    }


def turned_down(network):
    """{(reader, author): the latest `show_less`}, whether or not its post is still there."""
    readers, posts, times = network.links[SHOW_LESS].entries()
    rows = [*zip(readers, network.author[posts], times, strict=True)]
    rows += zip(*network.links[SNOOZES].entries(), strict=True)
    return {
        (network.users[reader], network.users[author]): time
        for reader, author, time in sorted(rows)
        if author != NOBODY and not network.erased[author]
    }


def frames_of(shares, follows, time):
    """Tables in which a third of the shares are likes, and another third both."""
    shares = pd.DataFrame(sorted(shares), columns=["user", "post"]).assign(time=time)
    return {
        "retweets": shares[shares.index % 3 != 0],
        "likes": shares[shares.index % 3 != 1],
        "follows": pd.DataFrame(sorted(follows), columns=["follower", "followee"]),
    }


def send(home, *events):
    commit(home.database, [Submission(list(events))])


def stored_edges(home, relationship):
    rows = home.database.run(
        f"MATCH (a)-[edge:{relationship}]->(b) RETURN collect([a.id, b.id, edge.score])"
    )[0][0]
    edges = {(a, b): score for a, b, score in rows}
    assert len(edges) == len(rows), "an edge is there twice"
    return edges


def stored_network(home):
    """All that is stored, with every text and view."""
    return load_network(home, texts_since=-np.inf, views_since=-np.inf)


def stored_graph(home):
    """Every user, post, tombstone and link, with all properties. Views are unpacked into links."""
    nodes = "MATCH (n:User|Post|SimGraphTombstone) RETURN labels(n)[0] AS l, n.id, n {.*} ORDER BY l, n.id"
    links = "MATCH (a)-[r:!VIEWED&!VIEWING]->(b) RETURN type(r), a.id, b.id, properties(r)"
    views = """
        MATCH (a)-->(views:SimGraphViews) UNWIND range(0, size(views.posts) - 1) AS place
        MATCH (b:Post {serial: views.posts[place]}) WITH a, b, min(views.times[place]) AS at
        RETURN 'SAW', a.id, b.id, CASE WHEN at < 4294967295 THEN {at: at} ELSE {} END"""
    run = home.database.run
    return [
        (label, id_, {key: value for key, value in properties.items() if key not in ("serial", "seen_at")})
        for label, id_, properties in run(nodes)
    ] + sorted(map(tuple, run(links) + run(views)), key=lambda row: str(row[:3]))
