"""What who-to-follow knows beyond the `Network`. It is read only when suggestions are asked for."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from simgraph.models.accounts.profiles import Entries


@dataclass(frozen=True)
class Subjects:
    """How much each user writes about each subject. Keys index `names`; a pair may be repeated."""

    entries: Entries = field(default_factory=Entries)
    names: Sequence[str] = ()


@dataclass(frozen=True)
class Facts:
    replies: Entries = field(default_factory=Entries)  # user → an author whom they answered
    weights: Entries = field(default_factory=Entries)  # follower → followee, for follows that have a weight
    hashtags: Subjects = field(default_factory=Subjects)
    topics: Subjects = field(default_factory=Subjects)
