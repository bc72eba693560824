"""Train the built-in matcher, and ship what it learns.

    pip install -e '.[train]' && python eval/train_matcher.py

Three quarters of the systems train the cross-encoder's adapter, which takes 40 minutes on one core with
AVX-512 BF16. The regressions that use its output are fitted to the other quarter. --keep-adapter refits only
the regressions, and needs no PyTorch.
"""

import argparse
import json
from dataclasses import asdict
from zlib import crc32

from threadpoolctl import threadpool_limits

from matcher_fit.fitting import fit
from matcher_fit.labelled import labelled_systems
from matcher_fit.written import answer_systems, pair_systems
from tmgrade.grading.matchers import model_dir
from tmgrade.grading.matching.known.builtin import ADAPTER_FILE, WEIGHTS_FILE
from tmgrade.grading.matching.known.files import fetch_matcher


def split_systems():
    """Those for the adapter, and the rest. A system keeps its side when others are added."""
    sides = [], []
    for system in (*pair_systems(), *answer_systems(), *labelled_systems()):
        sides[crc32(system.gold.system_id.encode()) % 4 == 0].append(system)
    return sides


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--keep-adapter", action="store_true")
    options, folder = parser.parse_args(), fetch_matcher(model_dir()).folder
    most, rest = split_systems()
    if not options.keep_adapter:
        from matcher_fit.tuning import train_adapter

        train_adapter(folder, most, ADAPTER_FILE)
    weights = fit(folder, most, rest)
    WEIGHTS_FILE.write_text(json.dumps(asdict(weights), indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
