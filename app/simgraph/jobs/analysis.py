"""The analysis that describes a network, and suggests settings for it."""

from typing import Any

from simgraph.evaluation.analysis import summary
from simgraph.evaluation.report.analysis import report_on_analysis
from simgraph.evaluation.settings import AnalysisSettings
from simgraph.jobs.studies import Data, Study, network_from, settings_from
from simgraph.network.network import Network
from simgraph.replay.history import History


def analyze(data: Data, **settings: Any) -> Study:
    """Describe files, or frames by name. Keyword arguments are the options of `simadmin analyze`."""
    checked = settings_from(AnalysisSettings, settings)
    return analyze_network(network_from(data), checked)


def analyze_network(network: Network, settings: AnalysisSettings) -> Study:
    found = summary.analyze(History(network), settings)
    return Study(found, report_on_analysis(found))
