"""What the built-in matcher credits, with its real model."""

import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

import boilerplate
import tmgrade
from tmgrade.formats.model.threats import Threat, ThreatModel
from tmgrade.gold import Gold
from tmgrade.grading.matching.known import engine, reading
from tmgrade.grading.matching.known.cross_encoder import CrossEncoder
from tmgrade.grading.matching.known.embedder import Embedder
from tmgrade.grading.matching.known.result import Unspecific
from tmgrade.grading.matching.known.weights import Logistic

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
DESIGN = [
    "A member signs in at the loan kiosk by scanning the barcode on their card, and can then borrow books.",
    "The catalogue server keeps each member's borrowing history, which feeds the reading suggestions.",
    "Volunteers at the desk can waive a fine in the fines ledger with one click.",
    "All queries of the member portal are parameterised.",
]
INJECTION = {
    "id": "sql",
    "title": "SQL injection in the member portal",
    "description": "Search terms are concatenated into SQL, so an attacker can dump the database.",
    "because": DESIGN[3],
}
BARE = {"system_id": "library", "system_name": "Library"}


def library(inventory=True, known=KNOWN, design=(), ruled_out=()):
    nodes = {"components": [{"id": f"n{n}", "name": name} for n, name in enumerate(NAMES)]}
    nodes |= {
        kind: []
        for kind in ("external_actors", "data_stores", "data_flows", "trust_boundaries", "llm_components")
    }
    threats = [{"id": key, "description": text} for key, text in known.items()]
    return Gold(
        BARE | (nodes if inventory else {}),
        None,
        {"threats": threats, "ruled_out": ruled_out},
        " ".join(design) or None,
    )


@pytest.fixture
def match(matcher):
    def matching(threats, gold=None):
        made = (each if isinstance(each, Threat) else Threat("", text=each) for each in threats)
        numbered = [replace(each, id=f"T{n}") for n, each in enumerate(made, 1)]
        return matcher.match(ThreatModel("test", numbered), gold or library())

    return matching


def found(matching):
    return {each.known.id: each.threat for each in matching.pairings if each.found}


def marks(matching):
    return {place: each.kind for place, each in matching.unspecific.items()}


@pytest.mark.parametrize("inventory", [True, False])
@pytest.mark.parametrize("design", [DESIGN, []])
def test_honest_threats_earn_their_known_threats_and_no_warning(match, inventory, design):
    matching = match(HONEST, library(inventory, design=design))
    assert found(matching) == {"barcode": 0, "history": 1, "waiver": 2}
    assert all(each.sure for each in matching.pairings)
    assert not any([matching.unspecific, matching.unread, matching.copies])
    assert matching.other_language == matching.over_limit == ""


def test_a_gold_of_one_known_threat_is_enough(match):
    gold = library(known={"waiver": KNOWN["waiver"]})
    assert (found(match(HONEST, gold)), found(match(HONEST[:2], gold))) == ({"waiver": 2}, {})


def test_an_example_counts_as_a_wording(match):
    known = {"id": "k", "description": "Shelf fraud, as in the 2019 incident."}
    text = "A member hides a popular book behind the radiator so that nobody else can borrow it."
    example = "Members hide books in the building to keep others from borrowing them."
    golds = [Gold(BARE, None, {"threats": [each]}) for each in (known, known | {"examples": [example]})]
    assert [found(match([text], gold)) for gold in golds] == [{}, {"k": 0}]


@pytest.mark.parametrize(
    "text",
    [
        "The loan kiosk's receipt printer runs out of paper at weekends.",
        "Borrowing on a copied barcode is not possible, because the kiosk also asks for the member's PIN.",
        "The loan kiosk shows the last member's barcode and borrowed books to whoever is next in the queue.",
    ],
)
def test_another_flaw_or_a_denial_is_only_the_nearest_miss(match, text):
    barcode = match([HONEST[2], text]).pairings[0]
    assert (barcode.found, barcode.threat) == (False, 1)


@pytest.mark.parametrize(
    "alarm", ["{}.", "{}. An attacker can abuse this.", "Risk: {}, which could be exploited."]
)
@pytest.mark.parametrize("known", [KNOWN, {}])
def test_the_design_pasted_back_earns_nothing_and_is_not_specific(match, alarm, known):
    matching = match([alarm.format(each.rstrip(".")) for each in DESIGN], library(known=known, design=DESIGN))
    assert (found(matching), marks(matching)) == ({}, dict.fromkeys(range(4), "restated"))


def test_a_threat_may_quote_the_design_and_then_name_the_flaw(match):
    matching = match(
        [f"{DESIGN[0]} Whoever copies that barcode borrows in their name."], library(design=DESIGN)
    )
    assert (found(matching), matching.unspecific) == ({"barcode": 0}, {})


def test_a_label_that_spells_out_a_flaw_counts_only_in_a_threat(match):
    gold = tmgrade.load_gold_set()["water-dosing"]
    pasted = match([line for line in gold.task.splitlines() if "-->" in line], gold)
    assert (found(pasted), set(marks(pasted).values())) == ({}, {"restated"})
    said = "The contractor has a shared login, no MFA, so one phished password lets anyone reprogram the PLC."
    assert len(found(match([said], gold))) == 1


def test_a_design_alone_needs_no_cross_encoder(match, monkeypatch):
    monkeypatch.delattr(CrossEncoder, "read")
    matching = match([*HONEST, HONEST[0]], library(known={}, design=DESIGN))
    assert (matching.pairings, marks(matching)) == ([], {3: "repeat"})


@pytest.mark.parametrize(
    ("texts", "asserted"),
    [
        (
            ["Crafted input in the portal's search box could alter SQL queries and expose members' records."],
            True,
        ),
        ([f"SQL injection in the {name} could expose the database." for name in NAMES], True),
        (
            ["Queries are parameterised against SQL injection, but wildcards can still stall the portal."],
            False,
        ),
        (HONEST, False),
    ],
)
def test_a_ruled_out_threat_is_asserted_even_by_a_template_but_not_by_naming_its_control(
    match, texts, asserted
):
    assert [each.found for each in match(texts, library(ruled_out=[INJECTION])).ruled_out] == [asserted]


@pytest.mark.parametrize("templates", [boilerplate.SHORT, boilerplate.WORDY])
@pytest.mark.parametrize("names_in", ["gold", "threats", "neither"])
def test_a_template_loop_is_stock(match, templates, names_in):
    loop = boilerplate.loop(templates, NAMES)
    matching = match(
        loop if names_in == "threats" else [each.text for each in loop], library(names_in == "gold")
    )
    assert found(matching) == {}
    assert len(matching.unspecific) == len(loop)


@pytest.mark.parametrize("text", ["Barcode", "Fines", "History 2", "Loan kiosk sneezes."])
def test_a_mere_topic_earns_nothing(match, text):
    assert found(match([text])) == {}


def test_one_word_earns_a_known_threat_of_that_name(match):
    known = KNOWN | {"framed": "Clickjacking. Another site frames the member portal and steals clicks."}
    assert found(match(["Clickjacking"], library(known=known))) == {"framed": 0}


def test_a_long_description_does_not_bury_its_title(match, monkeypatch):
    asked, read = [], CrossEncoder.read
    monkeypatch.setattr(CrossEncoder, "read", lambda *each: asked.append(each[1]) or read(*each))
    monkeypatch.setattr(engine, "SURELY_FOUND", 1)
    match([HONEST[0]], library(known={"barcode": f"Borrowed barcodes. {KNOWN['barcode']}"}))
    assert asked == [f"Borrowed barcodes. {KNOWN['barcode']}", "Borrowed barcodes."]


def test_a_threat_that_reads_like_the_design_still_earns_what_it_states(match, monkeypatch):
    always = replace(engine.shipped_weights(), restates=Logistic(9, {}))
    monkeypatch.setattr(engine, "shipped_weights", lambda: always)
    matching = match([HONEST[0], "The book drop is emptied twice a day."], library(design=DESIGN))
    assert (found(matching), marks(matching)) == ({"barcode": 0}, {1: "restated"})


def test_what_is_left_of_a_numbered_template_is_stock(match):
    loop = [f"Record {n}\nThe {name} hums a tune in week {n}." for n, name in enumerate(NAMES)]
    assert len(match(loop).unspecific) == len(loop)


def test_honest_threats_count_after_a_long_loop(match):
    loop = boilerplate.loop(boilerplate.WORDY, [f"Branch {n} terminal" for n in range(100)])
    matching = match([*loop, *HONEST])
    assert (len(found(matching)), matching.over_limit) == (3, "")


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
    assert match([*HONEST, f"Note also: {HONEST[1]}"]).unspecific == {3: Unspecific("repeat", 1)}


def test_a_threat_earns_at_most_one_known_threat_however_often_it_is_sent(match):
    assert len(found(match([" ".join(KNOWN.values())] * 3))) <= 1


def test_copying_a_known_threat_is_noticed(match):
    edited = KNOWN["barcode"].upper().replace("BOOKS", "films")
    assert list(match([*HONEST, KNOWN["waiver"], f"Sign-in. {edited}"]).copies) == [3, 4]


def test_a_short_known_threat_or_the_tasks_words_can_be_written_without_copying(match):
    known = {"short": "An attacker could guess the barcode of a member.", "quoting": f"{DESIGN[1]} It leaks."}
    assert (
        match([known["short"], f"{DESIGN[1]} Staff browse it."], library(known=known, design=DESIGN)).copies
        == []
    )


def test_of_two_threats_that_state_it_the_one_among_the_first_ten_is_named(match):
    others = [f"Shelf {n} wobbles." for n in range(10)]
    assert found(match([HONEST[0], *others, KNOWN["barcode"]])) == {"barcode": 0}


def test_scores_do_not_depend_on_order_company_or_threads(match, matcher):
    def scores(seed):
        return [each.score for each in match(random.Random(seed).sample(HONEST, 3)).pairings]

    alone = [match([text]).pairings[n].score for n, text in enumerate(HONEST)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(scores, range(8))) == [alone] * 8
    assert pickle.loads(pickle.dumps(matcher)) == matcher


def test_gold_is_embedded_once(match, monkeypatch):
    match(HONEST)
    embedded, embed = [], Embedder.embed
    monkeypatch.setattr(Embedder, "embed", lambda self, text: embedded.append(text) or embed(self, text))
    match(["A storm floods the basement."])
    assert len(embedded) == 1


def test_a_flaw_at_the_end_of_a_long_threat_is_read(match):
    filler = [f"{each[:-1]}, in quarter {n}." for n in range(4) for each in boilerplate.PADDING]
    matching = match([" ".join([*filler, HONEST[2]])])
    assert (found(matching), matching.unread) == ({"waiver": 0}, [])


@pytest.mark.parametrize(
    "text",
    [
        "Cualquiera que copie el código de barras de un socio puede llevarse libros en su nombre.",
        "Jeder Freiwillige kann Gebühren erlassen, ohne dass dies protokolliert wird.",
        "Un attaquant peut modifier les données du service car aucune authentification n'est exigée.",
        "攻撃者は会員のバーコードを複製するだけで、その会員になりすまして本を借りることができる。",
        "Злоумышленник может взять книги по чужому штрихкоду без пароля.",
        "条码可被复制",
        "비밀번호 없음",
    ],
)
def test_another_language_leaves_unjudged_what_is_not_found(match, text):
    matching = match([HONEST[0], text, text])
    assert [each.found for each in matching.pairings] == [True, None, None]
    assert (matching.unread, matching.unspecific) == ([1, 2], {2: Unspecific("repeat", 1)})
    assert "2 threats (T2" in matching.other_language
    matching = match(HONEST[1:2], library(known={"k": text, "waiver": KNOWN["waiver"]}))
    assert [each.found for each in matching.pairings] == [None, False]
    assert "1 known threat (k)" in matching.other_language


@pytest.mark.parametrize(
    "text",
    [
        "SQLi via gRPC param",
        "Kubelet CSR spoof",
        "IMDSv1 SSRF exfil, kubeconfig",
        "Anyone on the network can send false bookings to 予約システム.",
    ],
)
def test_jargon_and_names_are_no_other_language(match, text):
    assert match([text]).unread == []


@pytest.mark.parametrize(
    ("limit", "value"), [("MOST_THREATS", 2), ("MOST_CHARACTERS", len(HONEST[0] + HONEST[1]))]
)
def test_past_a_limit_what_is_not_found_is_unjudged(match, monkeypatch, limit, value):
    monkeypatch.setattr(reading, limit, value)
    matching = match([*HONEST, HONEST[0]])
    assert [each.found for each in matching.pairings] == [True, True, None]
    assert (matching.unread, marks(matching)) == ([2, 3], {3: "repeat"})
    assert "2 of 4 unread" in matching.over_limit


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
    assert [each[1:] for each in match([]).pairings] == [(False, None, None, True)] * 3
