"""The learning of topics: TF-IDF over the terms, factorised by NMF."""

import warnings
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from simgraph.models.topics.model import TopicModel
from simgraph.network.arrays import NO_NUMBERS, Flags, Numbers
from simgraph.network.terms import checksums_of

KEY_TERMS = 10
MOST_TEXTS = 20_000
MOST_TOPICS = 200

_MOST_TERMS = 8_000
_LEAST_AUTHORS = 3
# A term in more than this part of all texts tells them apart no better than a stop word.
_COMMON = 0.6
# The least weight that a term needs to count for a topic at all, and to be one of its key terms.
_NOISE, _KEY = 1e-3, 0.02
_MARKUP = {"rt", "qt", "via", "amp"}


class TopicSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    count: int | None = Field(None, ge=1, le=MOST_TOPICS, description="By default 2 to 40.")
    seed: int = Field(0, ge=0, le=2**32, description="Decides everything that is drawn at random.")


class Learned(NamedTuple):
    model: TopicModel
    key_terms: list[list[str]]


def learn_topics(
    texts: Sequence[Collection[str]], authors: Numbers, count: int | None = None, seed: int = 0
) -> Learned:
    """Learn topics from the terms of each text, and number them from 0.

    There may be fewer than `count`, and none if no term recurs.
    """
    chosen = np.sort(np.random.default_rng(seed).permutation(len(texts))[:MOST_TEXTS])
    # A text that is posted again and again would otherwise make a topic by itself.
    distinct = list({frozenset(texts[place]): None for place in chosen.tolist()})
    vocabulary = _vocabulary([texts[place] for place in chosen.tolist()], authors[chosen])
    used = _incidence(distinct, vocabulary)
    telling = ~_stop_words(used, vocabulary)
    used, vocabulary = used[:, telling], [vocabulary[term] for term in np.flatnonzero(telling)]
    if not used.nnz:
        return Learned(TopicModel(np.empty(0, np.uint32), np.empty((0, 0), np.float32), NO_NUMBERS), [])
    rarity = np.log((1 + len(distinct)) / (1 + used.sum(axis=0))) + 1
    topics = _factorised(used * rarity, count or _usual_count(len(distinct)), seed)
    key_terms = [
        [vocabulary[term] for term in np.argsort(-topic, kind="stable")[:KEY_TERMS] if topic[term] > _KEY]
        for topic in topics
    ]
    checksums, first = np.unique(checksums_of(vocabulary), return_index=True)
    weights = (topics * rarity).T[first].astype(np.float32)
    return Learned(TopicModel(checksums, weights, np.arange(len(topics), dtype=np.int32)), key_terms)


def _usual_count(texts: int) -> int:
    return int(np.clip(round(texts**0.5 / 3), 2, 40))


def _vocabulary(texts: Sequence[Collection[str]], authors: Numbers) -> list[str]:
    """List the terms that several authors use, since one person's words name no topic."""
    by_author: dict[int, set[str]] = {}
    for place, (terms, author) in enumerate(zip(texts, authors.tolist(), strict=True)):
        by_author.setdefault(author if author >= 0 else ~place, set()).update(terms)
    users = Counter(term for terms in by_author.values() for term in terms)
    uses = Counter(term for terms in texts for term in terms)
    least = min(_LEAST_AUTHORS, (len(by_author) + 1) // 2)
    usable = [
        term
        for term, count in uses.items()
        if 1 < count <= _COMMON * len(texts) and users[term] >= least
        if not term.isdigit() and term not in _MARKUP
    ]
    return sorted(usable, key=lambda term: (-uses[term], term))[:_MOST_TERMS]


def _incidence(texts: Sequence[Collection[str]], vocabulary: list[str]) -> Any:
    """Build a sparse (texts, terms) array with a one where a text has a term."""
    from scipy.sparse import csr_array

    columns = {term: column for column, term in enumerate(vocabulary)}
    rows = [sorted(columns[term] for term in terms if term in columns) for terms in texts]
    found = np.array([column for row in rows for column in row], np.int32)
    starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    return csr_array((np.ones(len(found)), found, starts), shape=(len(texts), len(vocabulary)))


def _stop_words(used: Any, vocabulary: list[str]) -> Flags:
    """Flag the terms that are stop words in the language of most of their texts.

    A text's language is the one of which it has the most stop words, and at least two. So "war" is one in
    German texts, and not in English ones.
    """
    import stopwordsiso

    lists = [stopwordsiso.stopwords(language) for language in sorted(stopwordsiso.langs())]
    listed = _incidence(lists, vocabulary).toarray().T
    found = used @ listed
    language = np.eye(len(lists))[(found + found.sum(axis=0) / (found.sum() + 1)).argmax(axis=1)]
    in_own_language = ((used.T @ np.where(found >= 2, language, 0)) * listed).sum(axis=1)
    flags: Flags = 2 * in_own_language >= np.maximum(used.sum(axis=0), 1)
    return flags


def _factorised(weighted: Any, count: int, seed: int) -> Any:
    """Factorise by NMF, and give a (topics, terms) array whose rows have unit length."""
    from sklearn.decomposition import NMF
    from sklearn.preprocessing import normalize

    with warnings.catch_warnings(action="ignore"):  # the key terms settle long before it converges
        nmf = NMF(min(count, *weighted.shape), init="nndsvd", max_iter=40, random_state=seed % 2**32)
        topics = nmf.fit(normalize(weighted.tocsr())).components_
    topics = normalize(topics[topics.any(axis=1)])
    return np.where(topics > _NOISE, topics, 0)
