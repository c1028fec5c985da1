"""The evaluation of stories and exploring on a network's own history. Nothing is stored."""

from collections.abc import Sequence
from pathlib import Path

from simgraph.config.home import Home
from simgraph.errors import InvalidInputError
from simgraph.evaluation.exploring import ExploreSettings, trace_exploring
from simgraph.evaluation.report.topics import report_on_exploring, report_on_stories
from simgraph.evaluation.settings import SplitSettings
from simgraph.evaluation.stories import compare_stories
from simgraph.jobs.loading import load_history
from simgraph.jobs.offline import history_of, staged_offline
from simgraph.jobs.studies import Study
from simgraph.jobs.topics.interests import corpus_in, corpus_of
from simgraph.models.topics.corpus import Corpus
from simgraph.replay.history import History


def corpus_from(home: Home, data: Sequence[Path] | None) -> Corpus:
    """Read the corpus of the files or, without any, the home's own."""
    if not data:
        return corpus_in(home, load_history(home))
    with staged_offline(data) as staged:
        return corpus_of(staged, history_of(staged))


def evaluate_stories(corpus: Corpus, settings: SplitSettings) -> Study:
    if not corpus.texts:
        raise InvalidInputError(
            "No post has a text, so there are no stories. Import posts with a text column."
        )
    corpus.network.story[corpus.posts] = corpus.stories()
    summary = compare_stories(History(corpus.network), settings)
    return Study(summary, report_on_stories(summary))


def evaluate_exploring(corpus: Corpus, settings: ExploreSettings) -> Study:
    summary = trace_exploring(corpus, settings)
    return Study(summary, report_on_exploring(summary))
