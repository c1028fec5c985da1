import re

from served import eventually
from simgraph.cli import reporter


def test_in_a_log_a_silent_step_shows_its_time_and_only_the_innermost_speaks(monkeypatch, capsys):
    monkeypatch.setattr(reporter, "_SECONDS_BETWEEN_LINES", 0.01)
    log, said = reporter.TerminalReporter(), []

    def has_said(text):
        said.append(capsys.readouterr().err)
        return text in "".join(said)

    with log.task("Outer", 4) as advance:
        advance(1)
        eventually(lambda: has_said("Outer: 25%"))
        with log.task("Inner", None):
            eventually(lambda: has_said("Inner: "))
            said.clear()
            eventually(lambda: has_said("Inner: "))
            assert re.fullmatch(r"(Inner: \d+ s\n?)+", "".join(said))
