"""Damaged events, cursors, tokens and settings are understood or refused in words."""

import json
import time

import numpy as np
import orjson

from bluesky_accounts import SERVICE, SKELETON, Account, encoded
from connectors.bluesky.test_generator import Internet
from fuzz.mutations import at_worst_refused, cases, damaged, distorted, odd_value
from fuzz.samples import EVENTS
from jetstream_messages import T0, did
from simgraph.config.settings import FILE_NAME, Settings, load_settings
from simgraph.connectors.bluesky.tokens import TokenError
from simgraph.engine.state import State
from simgraph.experiments.ranking import Ranking
from simgraph.files.events import read_events
from simgraph.models.posts import Scored
from simgraph.models.propagation.settings import PropagationSettings
from simgraph.network.events import Event
from simgraph.network.network import Network
from simgraph.network.rows import Rows
from simgraph.server.cursors import from_cursor, to_cursor

SETTINGS = b"""
lifetime_hours = 48.5
tau = 0.01
candidates = "follows"
cache_dir = "~/cache"
api_key = 'a key'
bluesky_hostname = "feeds.example.org"
"""


def empty_state():
    return State(Network(), Rows(), T0, 3600, PropagationSettings())


def test_events_that_are_taken_can_be_logged_and_applied():
    state = empty_state()
    for draw in cases("events", 600):
        content = json.dumps(distorted(draw, EVENTS[:4]) if draw.random() < 0.7 else EVENTS).encode()
        content = damaged(draw, content) if draw.random() < 0.4 else content
        with at_worst_refused(content):
            for event in read_events(content, T0, T0, is_archive=draw.random() < 0.1):
                orjson.dumps(tuple(event))
                assert 0 <= event.time <= T0
                state.apply(event)
    assert len(state.network.users) > 3


def test_a_cursor_gives_its_ranking_or_nothing():
    state = empty_state()
    for post in "pqr":
        state.apply(Event("retweet", T0, "a", post))
    rest = Scored(np.array([2, 0], np.int32), np.array([0.5, 0.25]))
    cursor = to_cursor(b"secret", "a", Ranking(rest, ("news",), "feed"), state.window)
    texts = [damaged(draw, cursor.encode()).decode(errors="replace") for draw in cases("cursors", 600)]
    taken = set()
    for text in (cursor, *texts):
        with at_worst_refused(text):
            found, *origin = from_cursor(b"secret", "a", text, state.window)
            assert origin == [("news",), "feed", 0, None, None, None]
            assert (found.posts.tolist(), found.scores.tolist()) == ([2, 0], [0.5, 0.25])
            taken.add(text)
    assert cursor in taken


def test_a_token_names_its_signer_or_no_one():
    ann, forger = Account(did("ann")), Account(did("ann"))
    header = {"typ": "JWT", "alg": ann.algorithm}
    claims = {"iss": ann.did, "aud": SERVICE, "exp": int(time.time()) + 9999, "iat": T0, "lxm": SKELETON}
    internet = Internet(ann.document())
    assert internet.reader_of(ann.token(**claims)) == ann.did
    for draw in cases("tokens", 200):
        odd_header, odd_claims = distorted(draw, header), distorted(draw, claims)
        forged = [
            f"Bearer {encoded(odd_header)}.{encoded(claims)}.{encoded(draw.randbytes(64))}",
            f"Bearer {encoded(odd_value(draw))}.{encoded(odd_value(draw))}.{encoded(odd_value(draw))}",
            f"Bearer {encoded(header)}.{encoded(damaged(draw, json.dumps(claims).encode()))}.AAAA",
            forger.token(**odd_claims),
            damaged(draw, forger.token().encode()).decode("latin-1"),
        ]
        with at_worst_refused(token := draw.choice(forged), TokenError):
            assert internet.reader_of(token) is None
        with at_worst_refused(token := ann.token(**odd_claims), TokenError):
            assert internet.reader_of(token) in (ann.did, None)


def test_a_damaged_did_document_lets_no_one_else_in():
    ann, forger = Account(did("ann")), Account(did("ann"))
    assert Internet(ann.document()).reader_of(ann.token()) == ann.did
    for draw in cases("documents", 100):
        with at_worst_refused(document := distorted(draw, ann.document()), TokenError):
            assert Internet(document).reader_of(forger.token()) is None


def test_settings_that_are_taken_can_be_used(tmp_path):
    taken = set()
    for draw in cases("settings", 400):
        line = f"{draw.choice(list(Settings.model_fields))} = {json.dumps(odd_value(draw))}"
        line = line.replace("NaN", "nan").replace("Infinity", "inf")
        content = damaged(draw, SETTINGS) if draw.random() < 0.5 else line.encode()
        (tmp_path / FILE_NAME).write_bytes(content)
        with at_worst_refused(content):
            settings = load_settings(tmp_path)
            assert Settings.model_validate_json(settings.with_secrets()) == settings
            assert np.isfinite([settings.lifetime, settings.similarity.tau, settings.propagation.beta]).all()
            taken.add(settings.with_secrets())
    assert len(taken) > 20
