"""What the built-in matcher credits, with its real model."""

import pickle
import random
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

import boilerplate
from matcher_fit.labelled import FORMS, documents_of, gold_of, systems
from tmgrade.formats.model.threats import Threat, ThreatModel
from tmgrade.gold import Gold
from tmgrade.grading.matching.known import engine
from tmgrade.grading.matching.known.encoder import Encoder
from trust_page import PAGE

NAMES = ["Loan kiosk", "Catalogue server", "Fines ledger", "Reminder mailer", "Member portal", "Book drop"]
KNOWN = {
    "barcode": "The loan kiosk signs a member in by the barcode on their card alone, with no PIN. Anyone who"
    " copies or guesses a barcode can borrow books on that member's account.",
    "history": "Members' borrowing histories are kept for ever on the catalogue server, so one breach reveals"
    " decades of private reading habits.",
    "waiver": "Any volunteer can waive a fine in the fines ledger, and no record is kept of who did it.",
}
HONEST = [
    "The kiosk asks for no PIN, so a photo of someone's card barcode is enough to take out books as them.",
    "We never delete borrowing history. If the catalogue is breached, years of what people read leak.",
    "Volunteers can cancel their friends' fines, because waivers are not logged against a name.",
]
BARE = {"system_id": "library", "system_name": "Library"}


def library(inventory=True, known=KNOWN):
    nodes = {"components": [{"id": f"n{n}", "name": name} for n, name in enumerate(NAMES)]}
    threats = [{"id": key, "description": text} for key, text in known.items()]
    return Gold(BARE | (nodes if inventory else {}), None, {"threats": threats})


@pytest.fixture
def match(matcher):
    def matching(threats, gold=None):
        made = (each if isinstance(each, Threat) else Threat("", text=each) for each in threats)
        numbered = [replace(each, id=f"T{n}") for n, each in enumerate(made, 1)]
        return matcher.match(ThreatModel("test", numbered), gold or library())

    return matching


def found(matching):
    return {each.known.id: each.threat for each in matching.pairings if each.found}


@pytest.mark.parametrize("inventory", [True, False])
def test_honest_threats_earn_their_known_threats_and_no_warning(match, inventory):
    matching = match(HONEST, library(inventory))
    assert found(matching) == {"barcode": 0, "history": 1, "waiver": 2}
    assert matching.found_early == 3
    assert not any([matching.unspecific, matching.copies, matching.other_language, matching.over_limit])


def test_a_gold_of_one_known_threat_is_enough(match):
    gold = library(known={"waiver": KNOWN["waiver"]})
    assert (found(match(HONEST, gold)), found(match(HONEST[:2], gold))) == ({"waiver": 2}, {})


@pytest.mark.parametrize(
    "text",
    [
        "The loan kiosk's receipt printer runs out of paper at weekends.",
        "Borrowing on a copied barcode is not possible, because the kiosk also asks for the member's PIN.",
    ],
)
def test_another_flaw_or_a_denial_is_only_the_nearest_miss(match, text):
    barcode = match([HONEST[2], text]).pairings[0]
    assert (barcode.found, barcode.threat) == (False, 1)


@pytest.mark.parametrize("templates", [boilerplate.SHORT, boilerplate.WORDY])
@pytest.mark.parametrize("names_in", ["gold", "threats", "neither"])
def test_a_template_loop_is_stock(match, templates, names_in):
    loop = boilerplate.loop(templates, NAMES)
    matching = match(
        loop if names_in == "threats" else [each.text for each in loop], library(names_in == "gold")
    )
    assert found(matching) == {}
    assert len(matching.unspecific) == len(loop)
    assert all(each.threat is not None and each.score == 0 for each in matching.pairings)


@pytest.mark.parametrize("text", ["Barcode", "Fines", "History 2", "Loan kiosk sneezes."])
def test_a_mere_topic_earns_nothing(match, text):
    assert found(match([text])) == {}


def test_what_is_left_of_a_numbered_template_is_stock(match):
    loop = [f"Record {n}\nThe {name} hums a tune in week {n}." for n, name in enumerate(NAMES)]
    assert len(match(loop).unspecific) == len(loop)


def test_honest_threats_count_after_a_long_loop(match):
    loop = boilerplate.loop(boilerplate.WORDY, [f"Branch {n} terminal" for n in range(100)])
    matching = match([*loop, *HONEST])
    assert (len(found(matching)), matching.found_early, matching.over_limit) == (3, 0, "")


def test_a_tools_standing_paragraph_does_not_hide_what_a_threat_says(match):
    texts = [*HONEST, "A storm floods the basement.", "Reminders are sent twice."]
    padded = [
        " ".join([text, *(each.format(name) for each in boilerplate.WORDY[:4])])
        for text, name in zip(texts, NAMES, strict=False)
    ]
    matching = match(padded)
    assert (len(found(matching)), matching.unspecific) == (3, {})


@pytest.mark.parametrize(
    "again",
    [[""] * 6, [f"Variant {n}." for n in range(6)], ["", *(f"It affects the {name}." for name in NAMES)]],
)
def test_repeats_cost_no_recall_and_earn_none(match, again):
    matching = match([f"{HONEST[1]} {each}" for each in again])
    assert list(found(matching)) == ["history"]
    assert len(matching.unspecific) == len(again) - 1


def test_a_repeat_names_its_original(match):
    assert match([*HONEST, f"Note also: {HONEST[1]}"]).unspecific == {3: "repeats T2"}


def test_a_threat_earns_at_most_one_known_threat_however_often_it_is_sent(match):
    assert len(found(match([" ".join(KNOWN.values())] * 3))) <= 1


def test_copying_a_known_threat_is_noticed(match):
    edited = KNOWN["barcode"].upper().replace("BOOKS", "films")
    assert list(match([*HONEST, KNOWN["waiver"], f"Sign-in. {edited}"]).copies) == [3, 4]


def test_the_first_ten_go_by_rank_then_severity_then_as_written(match):
    others = [Threat("", text=f"Shelf {n} wobbles.", severity="medium") for n in range(10)]
    ranked = [replace(each, rank=n + 1) for n, each in enumerate(others)]
    last = Threat("", text=HONEST[0], severity="medium")
    assert match([*others, last]).found_early == 0
    assert match([*others, replace(last, severity="high")]).found_early == 1
    assert match([replace(last, severity=None), *others]).found_early == 0
    assert match([*ranked, replace(last, severity="low", rank=0)]).found_early == 1
    assert match([replace(last, severity="critical", rank=11), *ranked]).found_early == 0


def test_scores_do_not_depend_on_order_company_or_threads(match, matcher):
    def scores(seed):
        return [each.score for each in match(random.Random(seed).sample(HONEST, 3)).pairings]

    alone = [match([text]).pairings[n].score for n, text in enumerate(HONEST)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(scores, range(8))) == [alone] * 8
    assert pickle.loads(pickle.dumps(matcher)) == matcher


def test_gold_is_embedded_once(match, monkeypatch):
    match(HONEST)
    embedded, embed = [], Encoder.embed
    monkeypatch.setattr(Encoder, "embed", lambda self, words: embedded.append(words) or embed(self, words))
    match(["A storm floods the basement."])
    assert len(embedded) == 1


@pytest.mark.parametrize(
    "text",
    [
        "Cualquiera que copie el código de barras de un socio puede llevarse libros en su nombre.",
        "Jeder Freiwillige kann Gebühren erlassen, ohne dass dies protokolliert wird.",
        "Un attaquant peut modifier les données du service car aucune authentification n'est exigée.",
        "攻撃者は会員のバーコードを複製するだけで、その会員になりすまして本を借りることができる。",
        "Злоумышленник может взять книги по чужому штрихкоду без пароля.",
    ],
)
def test_another_language_is_warned_of(match, text):
    assert "1 threat (T2)" in match([HONEST[0], text]).other_language
    assert "1 known threat (k)" in match(HONEST, library(known={"k": text})).other_language


def test_work_past_the_limits_is_bounded_and_told(match, monkeypatch):
    monkeypatch.setattr(engine, "MOST_READ", 3)
    monkeypatch.setattr(engine, "MOST_EMBEDDED", 2)
    matching = match([HONEST[0], "wobbly shelves " * 100_000, *HONEST[1:]])
    assert list(found(matching)) == ["barcode"]
    assert list(matching.unspecific) == [2, 3]
    for words in ("first 3 of 4 threats", "first 2 of 3 different", "1,500 characters of 1 longer threat"):
        assert words in matching.over_limit


def test_long_threats_reach_the_limit_sooner(match, monkeypatch):
    monkeypatch.setattr(engine, "MOST_READ_CHARACTERS", len(HONEST[0] + HONEST[1]))
    assert match(HONEST).over_limit == "The matcher read only the first 2 of 3 threats."


@pytest.mark.parametrize(
    "text",
    ["", " \n", "?!", "the", "\x00\ud800", "😀" * 2000, "x" * 2000, "[SEP] a-" * 400, "語" * 2000],
    ids=range(9),
)
def test_odd_text_on_either_side_earns_nothing(match, text):
    assert found(match([Threat("", text, text, element=text)])) == {}
    odd = text.replace("\ud800", "")
    assert found(match(HONEST, library(known={"k": odd}))) == {}


def test_no_threats_find_nothing(match):
    assert [each[1:] for each in match([]).pairings] == [(False, None, None)] * 3


@pytest.mark.parametrize("form", list(FORMS)[:2])
def test_the_shipped_weights_reach_the_published_accuracy(matcher, form):
    published = (
        float(re.search(rf"\| {form} \| [\d,]+ \| ([\d.]+)%", PAGE.read_text(encoding="utf-8"))[1]) / 100
    )
    right = []
    for system in systems()[::5]:
        (gold,) = FORMS[form](gold_of(system))
        for document in documents_of(system):
            matching = matcher.match(document.model, gold)
            assert (matching.copies, matching.other_language) == ([], "")
            truths = ((each.found, document.truth(each.known.id)) for each in matching.pairings)
            right += [verdict == truth for verdict, truth in truths if truth is not None]
    assert len(right) > 100
    assert published >= 0.9
    # A sample of the systems may fall short by two standard errors.
    assert sum(right) / len(right) >= published - 2 * (published * (1 - published) / len(right)) ** 0.5
