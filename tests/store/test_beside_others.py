"""What the store does when other work runs beside it."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from simgraph.network.events import Event
from simgraph.store import log, state
from simgraph.store.database import retrying
from simgraph.store.events import Submission, commit


def write_in_bulk(database):
    with state.locked(database, bulk=True):
        pass


@pytest.mark.parametrize(("has_company", "announced"), [(False, "similar"), (True, "reload")])
def test_bulk_work_that_clears_the_mark_of_another_makes_servers_reload(open_home, has_company, announced):
    ours, theirs = open_home().database, open_home().database
    with log.bulk_work(ours, "similar"):
        if has_company:
            write_in_bulk(theirs)
        write_in_bulk(ours)
    stored, changes = log.changes_since(ours, 0)
    assert (stored.bulk_at, changes[-1].kind) == (None, announced)


def test_the_loser_of_a_deadlock_runs_again(home):
    database, both_hold_one, attempts = home.database, threading.Barrier(2), []
    database.run("CREATE (:User {id: 'a', turns: 0}), (:User {id: 'b', turns: 0})")

    def lock_in_turn(users):
        with database.transaction() as run:
            attempts.append(users)
            for user in users:
                run("MATCH (user:User {id: $id}) SET user.turns = user.turns + 1", id=user)
                if user == users[0] and attempts.count(users) == 1:
                    both_hold_one.wait(60)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda users: retrying(lambda: lock_in_turn(users)), ["ab", "ba"]))
    assert len(attempts) > 2
    assert database.run("MATCH (user:User) RETURN collect(user.turns)")[0][0] == [2, 2]


def test_only_old_receipts_are_forgotten(home):
    database = home.database
    commit(database, [Submission([Event("user", 0, "a")], receipt) for receipt in ("old", "new")])
    database.run("MATCH (receipt:SimGraphReceipt {id: 'old'}) SET receipt.at = 0")
    log.trim_receipts(database)
    assert database.run("MATCH (receipt:SimGraphReceipt) RETURN collect(receipt.id)")[0][0] == ["new"]
