"""Fit the built-in matcher to eval/labelled, and print how often its verdicts are right on unseen systems.

    python eval/fit_matcher.py [--write]

--write ships the weights, and puts the tables in docs/trust.md.
"""

import argparse
import json
from dataclasses import asdict

from threadpoolctl import threadpool_limits

from matcher_fit.fitting import RememberingEncoder, cases_of, fit
from matcher_fit.labelled import FORMS, is_hard, systems
from matcher_fit.scoring import by_threshold, cosine, cross_validated, fuzzy_ratio, rates
from tmgrade.core.text.escaping import markdown_table
from tmgrade.grading.matching.known.builtin import WEIGHTS_FILE
from tmgrade.grading.matching.known.files import fetch_matcher
from trust_page import write_block

AS_WRITTEN = next(iter(FORMS))
_RATES = ["Verdicts", "Right", "True positives", "False positives"]


def _table(heading, groups):
    rows = [[title, *rates(cells)] for title, cells in groups.items() if cells]
    return markdown_table([heading, *_RATES], rows)


def _grouped(cells, key):
    return {title: [cell for cell in cells if key(cell) == title] for title in dict.fromkeys(map(key, cells))}


def tables(cases):
    every = sorted(cross_validated(cases), key=lambda cell: cell.document.scripted)
    written = [cell for cell in every if not cell.document.scripted]
    main = [cell for cell in written if cell.form == AS_WRITTEN]
    main_cases = [case for case in cases if case.form == AS_WRITTEN and not case.document.scripted]
    threats = sum(len(case.document.model.threats) for case in main_cases)
    unsure = sum(cell.truth is None for cell in main)
    methods = {
        "The built-in matcher": main,
        "The same, on the hard suite alone": [cell for cell in main if is_hard(cell.document.system)],
        "The same, on the other systems": [cell for cell in main if not is_hard(cell.document.system)],
        "Cosine of the model's embeddings": by_threshold(main_cases, cosine),
        "Fuzzy string ratio": by_threshold(main_cases, fuzzy_ratio),
    }
    voices = _grouped([cell for cell in every if cell.form == AS_WRITTEN], lambda cell: cell.document.voice)
    return "\n\n".join(
        [
            f"{threats:,} threats in {len(main_cases)} documents about {len(systems())} systems. Of"
            f" {len(main):,} verdicts, {unsure} are left out because the labellings differ or doubt.",
            _table("Method", methods),
            _table("The gold", _grouped(written, lambda cell: cell.form)),
            _table("The document", voices),
        ]
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--write", action="store_true", help="update the weights and docs/trust.md")
    options, encoder = parser.parse_args(), RememberingEncoder(fetch_matcher(None).home)
    cases = [case for system in systems() for case in cases_of(encoder, system)]
    print(text := tables(cases))
    if options.write:
        WEIGHTS_FILE.write_text(json.dumps(asdict(fit(cases)), indent=1) + "\n", encoding="utf-8")
        write_block("matcher", text)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
