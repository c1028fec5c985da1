"""The loop that follows Jetstream into the database."""

import gc
import random
import time
from collections import deque
from collections.abc import Collection
from contextlib import closing, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import orjson

from simgraph import progress
from simgraph.config.home import Home
from simgraph.connectors.bluesky import reader_store
from simgraph.connectors.bluesky import stream_store as stream
from simgraph.connectors.bluesky.admission import Limits
from simgraph.connectors.bluesky.circle import Circle
from simgraph.connectors.bluesky.deletions import Deletions
from simgraph.connectors.bluesky.errands import Errands
from simgraph.connectors.bluesky.fetching import Fetcher, PacedFetcher
from simgraph.connectors.bluesky.intake import Intake
from simgraph.connectors.bluesky.members import read_members
from simgraph.connectors.bluesky.position import MOST_AHEAD, Position, resume_point, shown
from simgraph.connectors.bluesky.subscription import (
    CursorTooOldError,
    DisconnectedError,
    RefusedError,
    check_address,
    subscribe,
)
from simgraph.connectors.bluesky.upkeep import Upkeep
from simgraph.errors import InvalidInputError, SimGraphError, UnavailableError
from simgraph.files.platforms.entries import MALFORMED
from simgraph.files.platforms.jetstream import MICROS, Message, Translator, message_in
from simgraph.network.text import primary_language
from simgraph.store import log, state
from simgraph.units import DAY

FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.5, 60
_REPORT_SECONDS = 10
# A batch is one transaction, of which a circle stores only a small part.
_MESSAGES_A_BATCH, _SIFTED_A_BATCH = 5_000, 20_000
# A batch's documents all live until its commit, and collecting sooner would only pass over them.
_OBJECTS_A_COLLECTION = 200_000


@dataclass(frozen=True)
class StreamOptions:
    """The options of `simadmin stream bluesky`."""

    url: str
    languages: Collection[str] = ()
    accounts: Path | None = None
    enrol: bool = False
    replies: bool = False
    adult: bool = False
    silence: float = 30
    stop_after: int | None = None


def follow_stream(home: Home, options: StreamOptions) -> dict[str, Any]:
    """Store the stream until Ctrl-C, or until `stop_after` messages, and return its counts and status."""
    listed = prepare_stream(home, options)
    gc.set_threshold(_OBJECTS_A_COLLECTION)
    circle = Circle(replies=options.replies) if listed or options.enrol else None
    translator = Translator(frozenset(map(primary_language, options.languages)), options.replies)
    intake = Intake(home, Limits(translator, circle, options.enrol, Deletions()))
    errands, follower = Errands(intake), _Follower(home, options, intake)
    try:
        with suppress(KeyboardInterrupt):
            if circle:
                _begin_errands(home, intake, errands, circle, listed)
            follower.run()
            errands.end(at_once=False)
    finally:
        errands.end(at_once=True)
    return asdict(intake.counts) | stream_status(home) | {"seconds": follower.seconds}


def prepare_stream(home: Home, options: StreamOptions) -> list[str]:
    """Check a stream's options, set up the database for it, and return the names on its list of members."""
    check_address(options.url)
    listed = read_members(options.accounts) if options.accounts else []
    database, stored = home.database, state.read_state(home.database)
    # The stream holds too few follows to find similar users by, though enough for `auto` to trust them.
    if "candidates" not in home.settings.model_fields_set and stored.similarity == "{}":
        state.set_state(database, similarity='{"candidates": "cosharers"}')
    if "restricted_post" not in stored.traits:  # without it, a server would show the posts that are awaited
        state.add_traits(database, ["restricted_post"])
        log.announce(database, "imported", {})
    if (stored.stream_replies, stored.stream_adult) != (options.replies, options.adult):
        log.announce(database, "refresh", stream_replies=options.replies, stream_adult=options.adult)
    reader_store.set_enrols(database, enrols=options.enrol)  # a server may be ready before the stream is
    return listed


def stream_status(home: Home) -> dict[str, Any]:
    """Report how far the stream has come, what it has missed, and whom it is for."""
    stored, enrolled = stream.read_stream(home.database), reader_store.enrolled(home.database)
    return {
        "url": stored.url,
        "reached": stored.micros and shown(stored.micros / MICROS),
        "lag_seconds": stored.micros and max(time.time() - stored.micros / MICROS, 0),
        "gaps": stored.gaps,
        "last_gap": stored.last_gap and " to ".join(map(shown, stored.last_gap)),
        "enrolled": len(enrolled),
        "without_history": sum(not reader.fetched for reader in enrolled),
    }


def _begin_errands(home: Home, intake: Intake, errands: Errands, circle: Circle, listed: list[str]) -> None:
    # These need atproto, which is slow to load.
    from simgraph.connectors.bluesky.directory import Directory
    from simgraph.connectors.bluesky.enrolment import Enrolment
    from simgraph.connectors.bluesky.history import History
    from simgraph.connectors.bluesky.vetting import Vetting

    urgent, patient = (Directory(home.settings, paced) for paced in PacedFetcher.pair(Fetcher()))
    history = History(home, intake, errands, circle, urgent, patient)
    enrolment = Enrolment(home, intake, errands, circle, history, urgent, listed)
    vetting = Vetting(home, intake, errands, patient, urgent)
    errands.begin(enrolment.resolve_handles, [enrolment.step, history.step, vetting.step])


class _Follower:
    """The loop that stores messages and reconnects after a failure."""

    def __init__(self, home: Home, options: StreamOptions, intake: Intake) -> None:
        self._home, self._options, self._intake, self._counts = home, options, intake, intake.counts
        self._upkeep = Upkeep(home, intake)
        self._at_start, self._began = intake.stored, time.time_ns() // 1000
        self._has_connected = intake.stored.url == options.url
        self._latest: deque[tuple[int, int | None]] = deque(maxlen=2 * MOST_AHEAD)  # these will come again
        self._reported = time.monotonic(), 0
        self._refused_seq: int | None = None
        self.seconds = 0.0  # for which it has run

    def run(self) -> None:
        began = time.monotonic()
        try:
            self._keep_following()
        finally:
            self.seconds = time.monotonic() - began

    def _keep_following(self) -> None:
        url, intake, failures = self._options.url, self._intake, 0
        progress.note(f"Following {url}, keeping {intake.retention / DAY:g} days.")
        while True:
            reached = intake.stored.micros
            try:
                self._follow()
                self._upkeep.finish(intake.stored)
                return
            except (DisconnectedError, UnavailableError) as error:
                if isinstance(error, RefusedError) and not self._has_connected:
                    raise InvalidInputError(f"{error}. Check --url.") from None
                if isinstance(error, CursorTooOldError):
                    self._refused_seq = resume_point(intake.stored, url)[1]
                why = str(error).rstrip(".")
            failures = 0 if intake.stored.micros != reached else min(failures + 1, 20)
            pause = min(FIRST_PAUSE_SECONDS * 2**failures, _LONGEST_PAUSE_SECONDS) * random.uniform(0.5, 1)
            progress.note(f"Interrupted: {why}. Trying again in {pause:.1f} s.")
            time.sleep(pause)
            self._counts.reconnections += 1
            with suppress(SimGraphError):
                self._revive_database()

    def _revive_database(self) -> None:
        if not self._home.database.answers():
            if self._home.is_local:
                self._home.server.revive()
            self._home.reconnect()

    def _follow(self) -> None:
        options, intake = self._options, self._intake
        intake.stored = stream.read_stream(self._home.database)  # a commit may have outlived its answer
        position, repeats = Position(intake.stored, options.url, intake.retention), set(self._latest)
        batch_size = _SIFTED_A_BATCH if intake.limits.circle else _MESSAGES_A_BATCH
        with closing(subscribe(options.url, self._cursor(), options.silence, batch_size)) as batches:
            for batch in batches:
                self._has_connected = True
                if messages := self._messages_in(batch):
                    reached = position.after(intake.stored, messages)
                    reached.pruned_at = self._upkeep.pruned_at or reached.pruned_at
                    intake.take(messages, reached)
                    self._count(messages, repeats)
                    self._upkeep.step(reached)
                if options.stop_after and self._counts.messages >= options.stop_after:
                    return

    def _cursor(self) -> int | None:
        micros, seq = resume_point(self._intake.stored, self._options.url)
        if micros is None and self._counts.reconnections and self._intake.counts.events:
            return self._began  # the stream must bring the deletions of what has been fetched meanwhile
        return micros if seq in (None, self._refused_seq) else seq

    def _messages_in(self, batch: list[bytes]) -> list[Message]:
        messages, latest = [], time.time_ns() // 1000
        for frame in batch:
            try:
                if message := message_in(orjson.loads(frame)):
                    messages.append(message if message.micros <= latest else message._replace(micros=latest))
            except MALFORMED:
                self._counts.malformed += 1
        return messages

    def _count(self, messages: list[Message], repeats: set[tuple[int, int | None]]) -> None:
        """Count the messages that neither an earlier connection nor an earlier run has brought."""
        start, places = self._at_start, [(message.micros, message.seq) for message in messages]
        seq, micros = (start.seq if start.url == self._options.url else None) or 0, start.micros or 0
        self._latest += places
        self._counts.messages += sum(
            (at, number) not in repeats and (at > micros or (number > seq if number else at == micros))
            for at, number in places
        )
        now, (then, count), counts = time.monotonic(), self._reported, self._counts
        if now - then >= _REPORT_SECONDS:
            lag, rate = max(time.time() - self._intake.now, 0), (counts.messages - count) / (now - then)
            progress.note(
                f"{rate:,.0f} messages/s, {lag:,.1f} s behind; "
                f"{counts.events:,} events stored, {counts.malformed:,} messages malformed."
            )
            self._reported = now, counts.messages
