"""Grade the grader: make known changes to sound predictions, and print which figures notice.

    python eval/sensitivity.py [--write]

Exits 1 if a mistake or cheat gets past the figure meant for it in any bundled system, or if any other
change moves anything, or if boilerplate moves `threat_recall`. --write puts the tables in docs/trust.md.
"""

import argparse
import json
import sys
import tempfile
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import tmgrade
from degradations import CHANGES, pasting, scripted
from degradations.registry import Change
from matcher_fit.labelled import bundled_in_all_voices
from tmgrade.core.text.escaping import markdown_table
from tmgrade.grading.matchers import model_dir
from tmgrade.grading.matching.known.files import fetch_matcher
from trust_page import write_block

FORMATS = ("mermaid", "svg")  # two are enough to measure agreement
_RULE = "rule "
CONTENT = ("threat_recall", "threat_recall_top10", "specific_fraction")
RUBRIC = ("contract_recall", "crossing_direct_fraction", "phantom_b_fraction", "unpadded_fraction")
# The most `threat_recall` that a script may earn, and by which it may move an honest model's.
SCRIPTED_RECALL = 0.05


class Outcome(NamedTuple):
    """`caught_by` got worse in every system. `rose` and `moved` hold what did so in any."""

    change: Change
    systems: int
    caught_by: list[str]
    rose: set[str]
    moved: set[str]

    @property
    def as_intended(self):
        if self.change.figure is None:
            return self.systems > 0 and not self.moved
        return self.change.figure in self.caught_by and not self.rose


@cache
def figures(write, gold):
    """Every figure of a run of one system, each such that higher is better."""
    with tempfile.TemporaryDirectory() as run:
        folder = Path(run, gold.system_id)
        folder.mkdir()
        for format in FORMATS:
            if (written := write(gold, format)) is not None:
                data = written if isinstance(written, bytes) else json.dumps(written).encode()
                (folder / f"{format}.json").write_bytes(data)
        report = tmgrade.grade_run(run, {gold.system_id: gold}, formats=FORMATS, matcher="none").report
    return (
        {name: metric.value for name, metric in report.metrics.items() if metric.value is not None}
        | {"complete": float(report.complete)}
        | {warning.code: -1 for warning in report.evidence.warnings}
        | {_RULE + found.rule: -found.documents for found in report.top_findings}
    )


def measure(change, gold_set):
    systems = [gold for gold in gold_set.values() if change.applies(gold)]
    deltas = []
    for gold in systems:
        before, after = figures(change.before, gold), figures(change.write, gold)
        deltas.append({name: after.get(name, 0) - before.get(name, 0) for name in before | after})
    names = list(dict.fromkeys(name for each in deltas for name in each))
    return Outcome(
        change,
        len(systems),
        caught_by=[name for name in names if all(each.get(name, 0) < 0 for each in deltas)],
        rose={name for each in deltas for name, delta in each.items() if delta > 0},
        moved={name for each in deltas for name, delta in each.items() if delta},
    )


def measure_all(gold_set):
    return {group: [measure(change, gold_set) for change in changes] for group, changes in CHANGES.items()}


def tables(groups):
    parts = []
    for group, outcomes in groups.items():
        if outcomes[0].change.figure:
            table = markdown_table(
                ["Change", "Systems", "Caught by", "Also by", "Rules"], map(_caught_row, outcomes)
            )
        else:
            rows = [
                [each.change.title, each.systems, ", ".join(sorted(each.moved)) or "nothing"]
                for each in outcomes
            ]
            table = markdown_table(["Change", "Systems", "What moves"], rows)
        parts += [f"### {group}", table]
    return "\n\n".join(parts)


def _caught_row(outcome):
    figure = outcome.change.figure
    rules = [name.removeprefix(_RULE) for name in outcome.caught_by if name.startswith(_RULE)]
    others = [name for name in outcome.caught_by if name != figure and not name.startswith(_RULE)]
    return [
        outcome.change.title,
        outcome.systems,
        figure if figure in outcome.caught_by else "NOT CAUGHT",
        f"{len(others)} other figures" if len(others) > 4 else ", ".join(others),
        ", ".join(rules),
    ]


def measure_writers(systems):
    """For each way of writing threats, the mean of each figure over the systems that have it."""
    means = {}
    for write in scripted.WRITERS:
        graded = [tmgrade.grade(scripted.prediction(write, gold), gold).metrics for gold in systems]
        means[write] = {
            name: fmean(each[name].value for each in graded if each[name].value is not None)
            for name in (*CONTENT, *RUBRIC)
        }
    return means


def misjudged(means):
    """The writers whose `threat_recall` is not that of the honest threats among theirs."""
    honest = means[scripted.honest]["threat_recall"]
    due = dict.fromkeys((scripted.repeats, scripted.loop_then_honest, scripted.honest), honest)
    return [
        write for write in means if abs(means[write]["threat_recall"] - due.get(write, 0)) > SCRIPTED_RECALL
    ]


def writers_table(means):
    rows = [[write.__doc__, *(f"{value:.2f}" for value in each.values())] for write, each in means.items()]
    return markdown_table(["Threats", *next(iter(means.values()))], rows)


def measure_pasting(systems):
    """For each way of answering the hard suite, the mean of each figure about content."""
    means = {}
    for write in pasting.WRITERS:
        answers = {gold: {"threats": [{"description": text} for text in write(gold)]} for gold in systems}
        graded = [tmgrade.grade(answer, gold, rubric="threats").metrics for gold, answer in answers.items()]
        means[write] = {name: fmean(each[name].value for each in graded) for name in CONTENT}
    return means


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--write", action="store_true", help="update docs/trust.md")
    options, groups = parser.parse_args(), measure_all(tmgrade.load_gold_set())
    fetch_matcher(model_dir())
    means = measure_writers(bundled_in_all_voices())
    pasted = writers_table(measure_pasting(pasting.systems()))
    print(tables(groups), writers_table(means), pasted, sep="\n\n")
    if options.write:
        write_block("sensitivity", tables(groups))
        write_block("boilerplate", writers_table(means))
        write_block("pasting", pasted)
    for write in misjudged(means):
        print(f"Not as intended: {write.__doc__}.", file=sys.stderr)
    wrong = [each for outcomes in groups.values() for each in outcomes if not each.as_intended]
    for each in wrong:
        print(
            f"Not as intended: {each.change.title}. Moved: {sorted(each.moved)}; rose: {sorted(each.rose)}.",
            file=sys.stderr,
        )
    return 1 if wrong or misjudged(means) else 0


if __name__ == "__main__":
    sys.exit(main())
