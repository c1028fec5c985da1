"""Finds the columns that could hold each field of a kind of table."""

from collections.abc import Mapping, Sequence

from simgraph.files.kinds import Kind, lacks_direction, plain

Match = dict[str, list[int]]  # for each field, its column and then its rivals, which are as well named


def match_columns(
    kind: Kind, header: Sequence[str], renamed: Mapping[str, str], settled: Mapping[str, int]
) -> Match:
    """Give each field the free column that bears its best name, or the one that is `settled` for it."""
    names = [plain(name) for name in header]
    native, synonyms = kind.is_native(names), kind.fields
    taken = dict(settled)
    ranks: dict[str, dict[int, int]] = {}
    for field in sorted(synonyms, key=lambda field: field not in renamed):
        exact = renamed.get(field) or (field if native and plain(field) in names else None)
        ranks[field] = _ranks(plain(exact) if exact else synonyms[field], names)
        free = [i for i in ranks[field] if i not in taken.values()]
        if free and field not in taken:
            taken[field] = next((i for i in free if header[i] == exact), free[0])
        if exact and field in taken:
            ranks[field] = {i: 0 for i in free if header[i] == header[taken[field]]}
    ends = [header[taken[end]] for end in ("follower", "followee") if end in taken.keys() - renamed]
    if len(ends) == 2 and lacks_direction(*ends):
        del taken["followee"]
    return {field: [i, *_rivals(i, ranks[field], taken)] for field, i in taken.items()}


def _ranks(synonyms: str, names: Sequence[str]) -> dict[int, int]:
    """The rank of each column that bears one of these names, best first."""
    present = set(names).intersection(synonyms.split())
    ranks: dict[int, int] = {}
    for rank, equals in enumerate(synonyms.split("|")):
        for name in filter(present.__contains__, equals.split()):
            # Beside `user_id`, `user` is a handle. Beside `id_str`, `id` may be rounded.
            if present.isdisjoint((f"{name}id", f"{name}str", f"{name}idstr")):
                ranks |= {i: rank for i, other in enumerate(names) if other == name and i not in ranks}
    return ranks


def _rivals(chosen: int, ranks: Mapping[int, int], taken: Mapping[str, int]) -> list[int]:
    return [i for i, rank in ranks.items() if rank <= ranks.get(chosen, rank) and i not in taken.values()]
