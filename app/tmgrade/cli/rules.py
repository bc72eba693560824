"""`tmgrade rules`: what each rule checks, why, and how to satisfy it."""

from typing import Annotated

from typer import Argument

from tmgrade.cli.output import console
from tmgrade.grading.rules import describe_rule, describe_rules


def rules(
    rule: Annotated[str | None, Argument(metavar="[ID]", help="A rule's id, as a finding gives it.")] = None,
) -> None:
    """List the rules, or explain one."""
    if rule is None:
        every = describe_rules()
        width = max(len(each.id) for each in every)
        for each in every:
            print(f"{each.id:{width}}  {each.severity:7}  {each.summary}")
        return
    info, out = describe_rule(rule), console()
    out.print(f"{info.id} ({info.severity}{', needs gold' if info.needs_gold else ''})", style="bold")
    out.print(f"{info.summary}\n\nWhy: {info.why}\nFix: {info.fix}")
