"""What a reviewer is asked, in the same words on the pages and in the workbook."""

TASK = (
    "An AI pipeline wrote a threat model of each system. Judge each threat on the system as it is described, "
    "check its labels, and then judge the threat model as a whole. Work alone: your answers are compared "
    "with another reviewer's."
)
FALSE_POSITIVE = (
    "A false positive is no real threat to this system: it needs a part, a flow or an access that the system "
    "lacks, or it would do no harm. A real threat that is unlikely or minor, or that calls a part by another "
    "name, is not one."
)
AGREEMENT = ("Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree")

# By the column that holds the answer.
PROMPTS = {
    "clear_scenarios": "The threat scenarios are clear.",
    "enhances_experience": "This output makes my threat modelling better.",
    "would_threat_model_again": "Would you threat model this way again?",
    "realistic": "This scenario is realistic for this system.",
    "false_positive": "Is it a false positive: no real threat to this system?",
}
