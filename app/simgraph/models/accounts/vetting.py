"""Which accounts the default who-to-follow suggests: those that are present, and trusted or near the user."""

import numpy as np

from simgraph.compiled import kernel
from simgraph.models.trust.trust import Standings, Trust
from simgraph.network.arrays import Flags, Numbers
from simgraph.network.network import Network
from simgraph.network.row_kernels import place_of
from simgraph.network.rows import END, START, RowArrays, Rows
from simgraph.network.window import Window
from simgraph.units import DAY

_DORMANT_SECONDS = 30 * DAY
_LEAST_TRUST = 0.04  # more than any one account can give


class Vetting:
    """The tests that an account must pass to be suggested."""

    def __init__(self, network: Network, window: Window, trust: Trust) -> None:
        self._network, self._window, self._trust = network, window, trust
        self._standings: Standings | None = None
        self._expects_acts = False

    def is_present(self, accounts: Numbers) -> Flags:
        """Flag the accounts that are neither dormant nor known only as a name in someone's share."""
        standings = self._current()
        is_present: Flags = ~standings.is_mere_name.take(accounts)
        if self._window.by_fingerprint:  # without live posts, the data does not say who is active
            last_act = standings.last_act.take(accounts)
            # An account that has never acted has been quiet since it was first followed.
            unknown = standings.first_followed.take(accounts) if self._expects_acts else np.inf
            is_present &= (
                np.where(last_act > -np.inf, last_act, unknown) >= self._window.now - _DORMANT_SECONDS
            )
        return is_present

    def is_vouched(self, ties: Numbers, accounts: Numbers, tied_to: Rows) -> Flags:
        """Flag the accounts that have some trust, are among a user's `ties`, or have a tie from one.

        `tied_to` has the rows account → those who have a tie to it.
        """
        is_vouched: Flags = self._current().trust.take(accounts) >= _LEAST_TRUST
        if not is_vouched.all():
            is_vouched[~is_vouched] = _is_near(np.sort(ties), accounts[~is_vouched], tied_to.arrays)
        return is_vouched

    def _current(self) -> Standings:
        if (standings := self._trust.standings) is not self._standings:
            self._standings, acts = standings, standings.last_act[standings.first_followed < np.inf]
            # An account with no dated act is dormant only where the data would have shown one.
            start = self._window.now - _DORMANT_SECONDS
            is_long = (
                min(
                    np.nanmin(times, initial=np.inf)
                    for times in (self._network.at, self._network.past.first_act)
                )
                < start
            )
            self._expects_acts = bool(is_long and 2 * np.count_nonzero(acts > start) > len(acts))
        return standings


@kernel
def _is_near(ties: Numbers, accounts: Numbers, tied_to: RowArrays) -> Flags:
    """Flag the accounts that are among the sorted `ties`, or have one of those in their row of `tied_to`."""
    spans, keys, _ = tied_to
    is_near = np.zeros(len(accounts), np.bool_)
    for i, account in enumerate(accounts):
        place = np.searchsorted(ties, account)
        is_near[i] = place < len(ties) and ties[place] == account
        if spans[account, START] < spans[account, END]:
            for tie in ties:
                if is_near[i]:
                    break
                is_near[i] = place_of(spans, keys, account, tie) >= 0
    return is_near
