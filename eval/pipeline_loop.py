"""A whole pipeline, given only a server's URL: fetch each task, ask a model, post the answer.

    python eval/pipeline_loop.py http://127.0.0.1:8000 my-run

`replay` stands where your call to a model goes. It answers from eval/examples/run.
"""

import os
import sys
from pathlib import Path

import tmgrade

EXAMPLES = Path(__file__).parent / "examples/run"
DIAGRAM_OF = {"image": "png", "mermaid": "mmd", "svg": "svg"}


def evaluate(client, run, model):
    """Put every system to `model` in each format, and return the run's report."""
    systems = [system.system_id for system in client.systems()]
    client.declare(run, systems=systems)
    for system_id in systems:
        context = client.context(system_id)
        for format, kind in DIAGRAM_OF.items():
            answer = model(context, client.diagram(system_id, kind), format)
            if answer is not None:
                # Send the output as it came. A failed generation is recorded, and counts as 0.
                client.submit(run, answer, system_id=system_id, format=format, record_failure=True)
    return client.report(run)


def replay(context, diagram, format):
    """The example answer for the system that `context` names, if there is one."""
    for file in EXAMPLES.glob(f"*/{format}.json"):
        if f'"system_name": "{context["system_name"]}"' in (answer := file.read_text(encoding="utf-8")):
            return answer
    return None


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with tmgrade.Client(sys.argv[1], os.environ.get("TMGRADE_TOKEN")) as client:
        slots = evaluate(client, sys.argv[2], replay).slots
    print(f"{slots.graded} of {slots.expected} slots graded, {slots.valid} valid, {slots.missing} missing.")
