"""Between a reviewer's standing answers and the fields of a form.

`read` gives the answers that are whole and new, and a sentence on what the form still lacks.
"""

import re
from dataclasses import dataclass

from tmgrade.core.text.phrasing import quote
from tmgrade.core.vocabulary import CIA, STRIDE
from tmgrade.reports.answers import AGAIN
from tmgrade.review.answers import LabelInput, OverallInput, ReviewInput, ThreatInput
from tmgrade.review.model import Review, ThreatLabels
from tmgrade.server.web.drafts import digest
from tmgrade.server.web.pages import Form
from tmgrade.server.web.review_steps import Steps

_RATINGS = {str(n): n for n in range(1, 6)}
_YES_OR_NO = {"yes": True, "no": False}
_LABELS = ("labels_ok", "stride", "cia")
_CHOICES = {
    "realistic": "realistic",
    "false_positive": "false positive",
    "stride": "STRIDE",
    "cia": "CIA",
    "labels_ok": "labels right",
    "clear_scenarios": "clear",
    "enhances_experience": "helps",
    "would_threat_model_again": "again",
}


@dataclass(frozen=True)
class ThreatForm:
    review: Review
    threat: ThreatLabels

    def standing(self) -> Form:
        rating, labels = self.review.ratings.get(self.threat.id), self.review.labels.get(self.threat.id)
        letters = labels or self.threat
        fields = [("stride", each) for each in letters.stride] + [("cia", each) for each in letters.cia]
        if labels:
            fields.append(("labels_ok", "yes"))
        if rating:
            fields += [("realistic", str(rating.realistic)), ("notes", rating.notes)]
            fields.append(("false_positive", "yes" if rating.false_positive else "no"))
        return Form(fields)

    def read(self, form: Form) -> tuple[ReviewInput, str]:
        answers = {
            "realistic": _RATINGS.get(form.get("realistic", "")),
            "false_positive": _YES_OR_NO.get(form.get("false_positive", "")),
        }
        # The model's letters come ticked, so leaving them alone must not count as agreeing.
        confirmed = form.get("labels_ok") == "yes"
        changes, standing = ReviewInput(), self.standing()
        if None not in answers.values() and _differs(form, standing, *answers, "notes"):
            given = answers | {"threat_id": self.threat.id, "notes": _notes(form)}
            changes.threats.append(ThreatInput.model_validate(given))
        if confirmed and _differs(form, standing, *_LABELS):
            changes.labels.append(self._labels(form))
        return changes, _lacking(
            {
                "how realistic it is": answers["realistic"],
                "whether it is a false positive": answers["false_positive"],
                "that the labels are right": confirmed or None,
            }
        )

    def _labels(self, form: Form) -> LabelInput:
        earlier = self.review.labels.get(self.threat.id)
        given: dict[str, object] = {"threat_id": self.threat.id, "notes": earlier.notes if earlier else ""}
        for name, alphabet in (("stride", STRIDE), ("cia", CIA)):
            ticked = form.getlist(name)
            given[f"{name}_add"] = [letter for letter in alphabet if letter in ticked]
            given[f"{name}_remove"] = [letter for letter in alphabet if letter not in ticked]
        return LabelInput.model_validate(given)


@dataclass(frozen=True)
class OverallForm:
    review: Review

    def standing(self) -> Form:
        given = self.review.overall.model_dump() if self.review.overall else {}
        return Form([(name, str(value)) for name, value in given.items()])

    def read(self, form: Form) -> tuple[ReviewInput, str]:
        again = form.get("would_threat_model_again")
        answers = {
            "clear_scenarios": _RATINGS.get(form.get("clear_scenarios", "")),
            "enhances_experience": _RATINGS.get(form.get("enhances_experience", "")),
            "would_threat_model_again": again if again in AGAIN else None,
        }
        questions = ("how clear the scenarios are", "whether it helps", "whether you would do it again")
        lacking = _lacking(dict(zip(questions, answers.values(), strict=True)))
        if lacking or not _differs(form, self.standing(), *answers, "notes"):
            return ReviewInput(), lacking
        return ReviewInput(overall=OverallInput.model_validate(answers | {"notes": _notes(form)})), ""


def form_of(steps: Steps, number: int) -> OverallForm | ThreatForm:
    threat = steps.threat(number)
    return ThreatForm(steps.task.review, threat) if threat else OverallForm(steps.task.review)


def version(form: Form) -> str:
    """Equal for forms that say the same. A page sends back the one that it was shown, as `seen`.

    It has a part for the labels and one for the rest, since each is stored without waiting for the other.
    """
    labels = [form.getlist(name) for name in _LABELS]
    rest = [_notes(form), *(form.getlist(name) for name in _CHOICES if name not in _LABELS)]
    return ".".join(digest(part) for part in (rest, labels))


def is_unseen(standing: Form, sent: Form) -> bool:
    """Whether some stored answer is neither the one that the page was shown nor the one that it sends."""
    seen, said = sent.get("seen", version(standing)).split("."), version(sent).split(".")
    return any(part not in (*seen, *said) for part in version(standing).split("."))


def in_words(standing: Form) -> str:
    """A step's answers, short enough for a notice."""
    said = {
        words: ", ".join(standing.getlist(name)).replace("_", " ")
        for name, words in _CHOICES.items()
        if name in standing and name != "labels_ok"
    }
    if notes := _notes(standing):
        said["notes"] = quote(notes)
    return "; ".join(f"{words}: {answer}" for words, answer in said.items())


def _notes(form: Form) -> str:
    """As they are stored, and as a textarea gives them back."""
    return re.sub(r"\r\n?", "\n", form.get("notes", "")).replace("\0", "")


def _differs(form: Form, standing: Form, *names: str) -> bool:
    """A form is sent at each answer and again on leaving, and the history should hold each answer once."""
    return any(
        _notes(form) != _notes(standing) if name == "notes" else form.getlist(name) != standing.getlist(name)
        for name in names
    )


def _lacking(answers: dict[str, object]) -> str:
    unanswered = [question for question, answer in answers.items() if answer is None]
    return f"Still to say: {'; '.join(unanswered)}." if unanswered else ""
