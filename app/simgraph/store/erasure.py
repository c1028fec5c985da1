"""The purge of what has been erased. The tombstones are already committed, so it can stop and resume."""

import time
from collections.abc import Callable

from simgraph import progress
from simgraph.network.events import SHOW_LESS_SECONDS, Event
from simgraph.network.text import tombstone_of
from simgraph.store import feeds, log, pages, views
from simgraph.store.database import Database
from simgraph.store.events import Submission, commit
from simgraph.store.loading import loading
from simgraph.store.queries import query
from simgraph.store.state import invalidate_prob, locked
from simgraph.store.topic_names import forget_unused_terms

_POSTS_A_BATCH = 1_000
_POSTS_A_PRUNING = 5_000

# Whether a post's id says that it is from before a time.
DatesItself = Callable[[str, float], bool]


def purge(database: Database) -> None:
    """Delete the users and posts marked as erased, with their links and those users' posts and pages."""
    feeds.forget_erased(database)
    while database.one("erase/pending")["pending"]:
        with progress.task("Purging erased users and posts"):
            while posts := database.one("erase/posts_of_erased", limit=_POSTS_A_BATCH)["posts"]:
                _erase_posts(database, posts)
            feeds.forget_erased(database)
            log.delete_in_batches(database, query("erase/views"))
            log.delete_in_batches(database, query("erase/links"))
            forget_unused_terms(database)
            log.delete_in_batches(database, query("erase/nodes"))
    pages.forget_erased(database)


def erase_named(database: Database, tombstones: set[str]) -> None:
    """Erase the stored users and posts that these tombstones name. Each is a hash, so every id is tried."""
    if not tombstones:
        return
    with loading(database) as loader:
        network, now = loader.network(links=()), int(time.time())
    users = (id_ for id_ in network.users if tombstone_of("user", id_) in tombstones)
    posts = (id_ for id_ in network.posts if tombstone_of("post", id_) in tombstones)
    deletions = [Event("delete_user", now, user=id_) for id_ in users]
    deletions += [Event("delete_post", now, post=id_) for id_ in posts]
    for start in range(0, len(deletions), _POSTS_A_BATCH):
        commit(database, [Submission(deletions[start : start + _POSTS_A_BATCH])])
    purge(database)


def count_older(database: Database, before: float) -> dict[str, int]:
    """Count the posts and shares that pruning at this time would remove."""
    return database.one("erase/count_old", before=before).data()


def prune(database: Database, before: float, dates_itself: DatesItself | None = None) -> None:
    """Remove the posts from before a time, with all that points to them."""
    with log.bulk_work(database, "pruned", before), progress.task("Pruning") as advance:
        # A few at a time, since each batch of a purge passes over all that is marked.
        while posts := database.one("erase/old_posts", before=before, limit=_POSTS_A_PRUNING)["posts"]:
            prune_posts(database, posts, before, dates_itself)
            advance(len(posts))
        while marked := _mark_timeless(database, before):
            purge(database)
            advance(marked)
        forget_traces(database, before)


def prune_posts(
    database: Database, posts: list[str], before: float, dates_itself: DatesItself | None
) -> None:
    """Remove these posts. Each gets a tombstone, unless its id alone will show that it is too old."""
    unmarked = (post for post in posts if not (dates_itself and dates_itself(post, before)))
    with locked(database, bulk=True) as (run, _):
        invalidate_prob(run)
        run(query("write/tombstones"), rows=[(tombstone_of("post", post), True) for post in unmarked])
        run(query("write/mark_deleted"), rows=[("post", post) for post in posts])
    purge(database)


def forget_traces(database: Database, before: float) -> None:
    """Delete what outlasts a removed post: its views from before this time, and `show_less` once worn off."""
    views.trim(database, before)
    log.delete_in_batches(database, query("erase/old_snoozes"), before=before - SHOW_LESS_SECONDS)


def erased_among(database: Database, tombstones: list[str]) -> set[str]:
    """Return those of these tombstones that the database holds."""
    return set(database.one("lookup/tombstones", ids=tombstones)["erased"])


def has_tombstones(database: Database) -> bool:
    return bool(database.one("lookup/has_tombstones")["any"])


def _mark_timeless(database: Database, before: float) -> int:
    with locked(database) as (run, _):
        marked: int = run(query("erase/mark_timeless"), before=before, limit=_POSTS_A_PRUNING)[0][0]
        if marked:
            run(query("state/lock"), bulk=database.client)
        return marked


def _erase_posts(database: Database, posts: list[str]) -> None:
    commit(database, [Submission([Event("delete_post", int(time.time()), post=post) for post in posts])])
    # An imported tombstone may have preceded the event, which is then dropped: mark the posts regardless.
    with locked(database) as (run, _):
        run(query("write/mark_deleted"), rows=[("post", post) for post in posts])
