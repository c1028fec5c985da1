"""The rebuild of the SIMILAR edges, with either builder."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from simgraph import fanout, progress
from simgraph.choices import Builder, Strategy
from simgraph.config.home import Home
from simgraph.config.settings import validated
from simgraph.config.sizing import require_room
from simgraph.errors import InvalidInputError, NotFoundError
from simgraph.models.similarity.builder import NativeBuilder
from simgraph.models.similarity.changes import differences, shape
from simgraph.models.similarity.settings import SimilaritySettings
from simgraph.network.arrays import Edges
from simgraph.network.events import FOLLOWS, SHARES
from simgraph.store import cypher_builder, erasure, log, lookup, state
from simgraph.store.database import Database
from simgraph.store.loading import Loader
from simgraph.store.similar import write_differences
from simgraph.store.state import running_alone
from simgraph.store.topics import has_model

_CYPHER_SECONDS = 4
_LOADED_A_SECOND = 2_000_000


def rebuild(
    home: Home,
    strategy: Strategy = "scratch",
    engine: Builder = "auto",
    users: Sequence[str] | None = None,
    chosen: SimilaritySettings | None = None,
    *,
    wait_for_lock: bool = False,
    skip_unknown: bool = False,
) -> dict[str, Any]:
    """Rebuild the SIMILAR edges of `users`, or of everyone, and report what changed.

    What `chosen` sets (by default, what the home's settings set) overrides the last rebuild's settings.
    `skip_unknown` is for a job, whose users may have been erased since it was asked for.
    """
    scheduler = home.settings.scheduler
    engine = _engine_beside(scheduler, engine)
    database = home.database
    began = time.monotonic()
    users = None if users is None else _existing(database, users, skip_unknown=skip_unknown)
    with (
        fanout.using(scheduler),
        running_alone(database, "rebuild", wait_for_lock=wait_for_lock) as check_lock,
    ):
        settings = _settings(database, home.settings.similarity if chosen is None else chosen)
        if settings.stories and not has_model(database):
            progress.note("No post has a story yet, so each counts alone. Run `simadmin topics` first.")
        # The Cypher builder's estimate does not know how many more co-sharers stories bring.
        engine = _choose(
            database, "native" if settings.stories and engine == "auto" else engine, strategy, users
        )
        result: dict[str, Any] = {"engine": engine, "strategy": strategy, **settings.model_dump()}
        result |= {"added": 0, "changed": 0, "removed": 0}
        edges = None
        if strategy != "keep":
            if engine == "native":
                require_room(home, "rebuild")
            seq = state.read_state(database).seq
            erasure.purge(database)
            with log.bulk_work(database, "similar", users):
                if engine == "native":
                    changes, edges = _build_natively(database, strategy, users, settings, check_lock)
                else:
                    builder = cypher_builder.CypherBuilder(database, settings, check_lock)
                    changes = {**builder.build(strategy, users), "candidates": builder.candidates}
            result |= changes
            if users is None:
                state.set_state(
                    database, similarity=settings.model_dump_json(), rebuilt_at=time.time(), rebuilt_seq=seq
                )
        if users is None:
            result |= shape(edges or Loader(database).similar()[:3])
        else:
            result["edges"] = state.totals(database)["similar"]
    return result | {"seconds": time.monotonic() - began}


def stored_settings(database: Database) -> SimilaritySettings:
    """Read the settings of the last rebuild of everyone. Before the first, nothing is set."""
    return SimilaritySettings.model_validate_json(state.read_state(database).similarity)


def settings_for_job(home: Home, chosen: dict[str, Any]) -> SimilaritySettings:
    """Layer a job's chosen settings over the last rebuild's, and those over the home's.

    In a server, the last rebuild's come before the home's because they were chosen for this graph.
    """
    layers = home.settings.similarity, stored_settings(home.database)
    defaults = {
        name: value for layer in layers for name, value in layer.model_dump(exclude_unset=True).items()
    }
    return validated(SimilaritySettings, defaults | chosen)


def _settings(database: Database, chosen: SimilaritySettings) -> SimilaritySettings:
    return validated(
        SimilaritySettings, stored_settings(database).model_dump() | chosen.model_dump(exclude_unset=True)
    )


def _existing(database: Database, users: Sequence[str], *, skip_unknown: bool) -> list[str]:
    known = lookup.names(database, users)
    if not skip_unknown and (missing := [user for user in users if user not in known]):
        raise NotFoundError.of("user", missing[0])
    return list(known)


def _engine_beside(scheduler: str | None, engine: Builder) -> Builder:
    if scheduler and engine == "cypher":
        raise InvalidInputError(
            f"The Cypher builder runs inside Neo4j, not on the scheduler {scheduler}. "
            "Leave out --engine cypher, or the scheduler."
        )
    return "native" if scheduler else engine


def _choose(database: Database, engine: Builder, strategy: Strategy, users: Sequence[str] | None) -> Builder:
    """Resolve `auto` to a builder, and refuse the Cypher builder where it cannot run."""
    if engine == "native":
        return engine
    if not state.has_gds(database):
        if engine == "cypher":
            raise InvalidInputError(
                f"The Cypher builder needs Graph Data Science, which {database.address.uri} lacks or cannot "
                "run. Install that plugin, or use --engine native: the edges are the same."
            )
        return "native"
    if engine == "cypher":
        return engine
    # The native builder reads the whole network, even for one user.
    loading = sum(state.totals(database).values()) / _LOADED_A_SECOND if users else 0
    is_quick = cypher_builder.estimated_seconds(database, strategy, users) <= max(_CYPHER_SECONDS, loading)
    return "cypher" if is_quick else "native"


def _build_natively(
    database: Database,
    strategy: Strategy,
    users: Sequence[str] | None,
    settings: SimilaritySettings,
    check_lock: Callable[[], object],
) -> tuple[dict[str, Any], Edges | None]:
    """Build in memory and write the differences. Return their counts, and the new graph if it is whole."""
    loader = Loader(database)
    ids, old = loader.users.ids, loader.similar()
    if settings.stories:
        builder = NativeBuilder.of(loader.network(links=(FOLLOWS, *SHARES)), settings)
    else:
        builder = NativeBuilder(loader.pattern(SHARES), loader.pattern([FOLLOWS]), ids.ranks(), settings)
    numbers = None
    if users is not None:
        numbers = np.array([n for user in users if (n := ids.find(user)) is not None], np.int32)
    built = builder.build(strategy, old.as_rows(len(ids)), numbers)
    if numbers is not None:
        old = old.out_of(numbers)
    found, new = differences(old[:3], built), built.entries()
    write_differences(database, loader.users, old, new, found, check_lock)
    return found.counts() | {"candidates": builder.candidates}, new if users is None else None
