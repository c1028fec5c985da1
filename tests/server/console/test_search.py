import pandas as pd
import pytest

from simgraph.errors import UnavailableError
from simgraph.jobs.importing import import_tables
from simgraph.store import lookup
from simgraph.store.queries import query

ENDLESS = "UNWIND range(1, 100000) AS a UNWIND range(1, 100000) AS b MATCH (u:User) RETURN max(u.id), sum(b)"


def test_a_search_that_is_given_up_still_finds_an_id(home, monkeypatch):
    import_tables(home, {"users": pd.DataFrame({"user": ["7"], "handle": ["Ada"]})})
    monkeypatch.setattr(lookup, "_SEARCH_SECONDS", 0.1)
    monkeypatch.setattr(lookup, "query", lambda name: ENDLESS if "search" in name else query(name))
    assert lookup.search_users(home.database, "7", 5) == {"7": "Ada"}
    with pytest.raises(UnavailableError, match="Use the user's id"):
        lookup.search_users(home.database, "Ada", 5)
