"""Near names and free-text elements, on the bundled systems. The variations are model-written."""

import copy
import random

import pytest

import tmgrade
from run_builder import flow, node, tiny_gold
from tmgrade.core.vocabulary import ELEMENT_CLASSES, FLOWS
from tmgrade.formats.model.inventory import inventory_of
from tmgrade.formats.model.threats import Threat
from tmgrade.gold.loading import load_gold_set
from tmgrade.grading.matching import alignment as aligning
from tmgrade.grading.matching.alignment import MOST_UNPAIRED, Alignment

GOLD = load_gold_set()

# The gold's name, then names for the same thing, then after `!` names for something else.
VARIATIONS = """
adapter-bundle: Static file scanner = File scanner; StaticFileScanner; Static scanning service ! Static file server; Port scanner
adapter-bundle: Pickled adapter weights = Adapter weights (pickle); Weights ! Base model weights
adapter-bundle: Quarantine share = Quarantine share zone; Quarantined share ! Team share
card-authorisation: Authoriser East = Authorizer (East); East authorisation service ! Authoriser; Authoriser North
card-authorisation: HSM West = Hardware security module West; West HSM ! HSM; HSM 2
card-authorisation: East data centre = Data center East; East datacentre ! Data centre; North data centre
card-authorisation: Traffic router = Router; Trafic router ! Traffic roster; Edge router
cv-screening: Archivo de currículos = Archivo de curriculos; Archivo currículo ! Archivo de nóminas
cv-screening: Portal de empleo = Portal empleo; Portal web de empleo ! Portal de pagos
food-delivery: Notifier = Notification service; Notifications ! Verifier
food-delivery: Diner gateway = Diner GW; Diner API gateway; Diner gatway ! Gateway; Partner gateway
food-delivery: Order database = Orders DB; Orders; Order data store ! Users DB; Order database backup; Database
food-delivery: Fraud scorer = Fraud scoring service ! Credit scorer; Fraud analyst
food-delivery: Menu reader = Menu reading service ! Menu render; Menu writer
food-delivery: Webhook receiver = Web hook receiver; Webhook reciever ! Webhook sender
food-delivery: Payee accounts = Payee account table ! Payer accounts
invoice-intake: Postfix 3.8.4 mail gateway = Mail gateway; Email gateway (Postfix); Postfix ! Postfix 2.1 mail gateway
invoice-intake: Vision model endpoint = Vision LLM API; Vision model ! Speech model endpoint
invoice-intake: Treasury, out of scope = Treasury ! Legal, out of scope
issue-fixing-agent: Source repository = Source repo; Source code repository ! Package repository
issue-fixing-agent: Shell tool = Shell ! Tool; Search tool
issue-fixing-agent: Any website = Web sites; Website ! Any user
loan-underwriting: Affordability assessor = Affordability assessment ! Risk assessor
loan-underwriting: Fine-tuning job = Finetuning job; Fine-tune job ! Training job
loan-underwriting: Applicant = Loan applicants ! Application; Appellant
meeting-notetaker: Speech-to-text worker = STT worker; Speech to text ! Text-to-image worker
meeting-notetaker: Summariser = Summarizer; Summarization service ! Translator
meeting-notetaker: Notes web app = Notes webapp; Web application ! Notes mobile app
parcel-lockers: SMS provider = SMS vendor; External SMS provider ! Email provider
parcel-lockers: Parcel service = Parcels microservice; Parcel service - Go 1.22, three pods ! Parcel scanner; Service
ryokan-concierge: 予約管理サービス = 予約サービス; 予約管理 ! 決済管理サービス
ryokan-concierge: 電子錠サーバー = 電子錠サーバ ! 認証サーバー
staff-ai-gateway: Model gateway = LLM Gateway; Gateway for models ! Payment gateway; Model registry
staff-ai-gateway: SSO proxy with MFA = SSO proxy; Single sign-on proxy ! Egress proxy
staff-ai-gateway: Output sanitiser = Output sanitization ! Input sanitiser
support-copilot: Support agent = Human support agent ! Support admin; Sales agent
support-copilot: Internet = Public internet; Internet zone ! Intranet
tenant-analytics: Load balancer = LB; Loadbalancer ! Load tester
tenant-analytics: Kubernetes cluster = K8s cluster ! Database cluster
water-dosing: Cloud language model = Cloud LLM ! Local LLM
water-dosing: Process historian = Historian server; Process historian (PI) ! Process monitor; Test process historian
water-dosing: Dosing pump = Pump (dosing) ! Pump (sump); Dosing; Dosing valve
"""  # noqa: E501


def variations():
    for line in VARIATIONS.strip().splitlines():
        system, rest = line.split(": ", 1)
        name, rest = rest.split(" = ")
        for same, names in zip((True, False), rest.split(" ! "), strict=True):
            yield from ((system, name, other, same) for other in names.split("; "))


def reading(gold, renamed):
    """The gold's inventory under ids of the prediction's own, with some names changed."""
    lists = {kind: copy.deepcopy(gold.inventory.get(kind, [])) for kind in ELEMENT_CLASSES}
    for item in (item for items in lists.values() for item in items):
        for key in item.keys() & {"id", "from", "to"}:
            item[key] = f"own-{item[key]}"
        for key in item.keys() & {"name", "label"}:
            item[key] = renamed.get(item[key], item[key])
        item["contains"] = [f"own-{each}" for each in item.get("contains", ())]
    return lists


def near(gold, lists):
    alignment = Alignment(inventory_of(lists), gold)
    assert not alignment.near.keys() & alignment.matched.keys()
    assert all(alignment.seen_as[alignment.stands_for[entry]] is entry for entry in alignment.near)
    return {entry.name: element.name for entry, element in alignment.near.items()}


@pytest.mark.parametrize(("system", "name", "other", "same"), list(variations()))
def test_a_near_name_pairs_and_another_thing_does_not(system, name, other, same):
    gold = GOLD[system]
    assert near(gold, reading(gold, {name: other})) == ({other: name} if same else {})


@pytest.mark.parametrize("system", sorted(GOLD))
def test_no_element_is_taken_for_another_of_its_system(system):
    gold = GOLD[system]
    for missing in gold.nodes.values():
        others = [
            node(f"n{n}", each.name) for n, each in enumerate(gold.nodes.values()) if each is not missing
        ]
        twice = others + [node(f"again-{each['id']}", each["name"]) for each in others]
        assert near(gold, {missing.kind: twice}) == {}


def test_the_order_of_the_lists_changes_nothing():
    gold = GOLD["food-delivery"]
    renamed = {name: other for system, name, other, same in variations() if system == gold.system_id and same}
    lists = reading(gold, renamed)
    for seed in range(5):
        for items in lists.values():
            random.Random(seed).shuffle(items)
        assert near(gold, lists) == {other: name for name, other in renamed.items()}


def test_exact_names_cost_no_search(monkeypatch):
    monkeypatch.delattr(aligning, "names_of")
    assert near(GOLD["food-delivery"], reading(GOLD["food-delivery"], {})) == {}


PLANT = tiny_gold(
    components=[node("p1", "Dosing pump", aliases=["P-101"]), node("plc", "Main PLC"), node("hmi", "HMI")],
    data_flows=[
        flow("f1", "plc", "p1", "speed setpoint", aliases=["SP"]),
        flow("f2", "plc", "p1", "stop command"),
        flow("f3", "hmi", "plc", ""),
    ],
)
PLC, HMI = node("a", "Main PLC"), node("b", "HMI")


@pytest.mark.parametrize(
    ("name", "neighbour", "pairs"),
    [
        ("Pump", None, True),
        ("Pump", "b", False),
        ("Dosing pumps", "b", True),
        ("Dosing pump motor", None, False),
        ("Dosing pump motor", "a", True),
        ("Valve", "a", False),
    ],
)
def test_wiring_supports_a_name_and_never_replaces_it(name, neighbour, pairs):
    flows = [flow("x", neighbour, "c", "x")] if neighbour else []
    assert bool(near(PLANT, {"components": [PLC, HMI, node("c", name)], FLOWS: flows})) == pairs


def test_two_equal_claims_on_one_element_cancel_out():
    assert near(PLANT, {"components": [node("c", "Big dosing pump"), node("d", "Small dosing pump")]}) == {}


def test_near_labels_tell_parallel_flows_apart():
    flows = [flow("x", "a", "c", "Stop commands"), flow("y", "a", "c", "setpoint")]
    found = near(PLANT, {"components": [PLC, node("c", "Dosing pump")], FLOWS: flows})
    assert found == {"Stop commands": "stop command", "setpoint": "speed setpoint"}


def test_a_near_label_between_other_nodes_is_another_flow():
    assert (
        near(
            PLANT, {"components": [PLC, HMI], FLOWS: [flow("x", "b", "a", "a"), flow("y", "b", "a", "stop")]}
        )
        == {}
    )


@pytest.mark.parametrize(
    ("entry", "by"),
    [
        (node("p1", "p 101"), "id and name"),
        (node("c", "P-101"), "name"),
        (node("p-101", "?"), "id as the gold's name"),
    ],
)
def test_an_alias_is_the_name_in_every_pass(entry, by):
    assert list(Alignment(inventory_of({"components": [entry]}), PLANT).matched.values()) == [by]


def test_an_element_pairs_once_under_all_its_names():
    lists = {"components": [node("c", "P-101"), node("d", "Dosing pump")]}
    assert len(Alignment(inventory_of(lists), PLANT).stands_for) == 1


def test_an_unlabelled_gold_flow_matches_by_its_ends():
    def matched(*ends):
        document = {"inventory": {"components": [PLC, HMI], FLOWS: [flow("x", *ends, "commands")]}}
        return [(each.gold_id, each.by) for each in tmgrade.grade(document, PLANT).inventory[FLOWS].matched]

    assert (matched("b", "a"), matched("a", "b")) == ([("f3", "endpoints")], [])


def test_an_inventory_of_endless_strangers_is_not_searched():
    strangers = [node(f"n{n}", f"Thing {n}") for n in range(MOST_UNPAIRED)]
    assert near(PLANT, {"components": [*strangers[1:], node("c", "Pump")]}) == {"Pump": "Dosing pump"}
    assert near(PLANT, {"components": [*strangers, node("c", "Pump")]}) == {}


def placed(gold, text, referent="", **lists):
    element = Alignment(inventory_of(lists), gold).place(Threat("T1", element=text, referent=referent))
    return element and element.name


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("**order service**", "Order service"),
        ("svc-orders", "Order service"),
        ("the orders DB", "Order database"),
        ("Component: Voucher service", "Voucher service"),
        ("Checkout service (card token handling)", "Checkout service"),
        ("Gateway (rider)", "Rider gateway"),
        ("Partner portal login page", "Partner portal"),
        ("Data lake, Dashboard server", "Data lake"),
        ("Credit tool / Money ledger", "Credit tool"),
        ("C3: Event bus", "Event bus"),
        ("Payments account boundary", "Payments account"),
        ("payment webhook", "payment webhook, unsigned"),
        ("Rider to Rider gateway", "GPS position, not attested"),
        ("Rider -> gateway", "GPS position, not attested"),
        ("Rider gateway <- Rider", "GPS position, not attested"),
        ("Rider gateway → Rider", "GPS position, not attested"),
        ("Payout job → Payout bank (SFTP)", "payout file"),
        ("Flow from the payout job to the bank", "payout file"),
        ("payout file (Payout job -> Payout bank)", "payout file"),
        ("DF4: Order service --> Orders DB flow", "order record"),
        ("Link between Event loader and Data lake", "raw events with addresses"),
        ("Diner → Diner gateway → Order service", "app requests"),
        ("Complaints agent <-> Chat model API (reply)", "reply and tool call"),
        ("Diner to Data lake", None),
        ("Gateway", None),
        ("Payroll database", None),
        ("Diner smartphone", None),
        ("Whole system", None),
        ("All services", None),
        ("N/A", None),
        ("", None),
        ("a to " * 5000, None),
    ],
    ids=lambda value: str(value)[:40],
)
def test_free_text_is_placed_with_no_inventory(text, name):
    assert placed(GOLD["food-delivery"], text) == name


def test_parallel_flows_need_their_label():
    assert placed(PLANT, "PLC -> P-101") is None
    assert placed(PLANT, "PLC → pump (stop)") == "stop command"


def test_a_name_with_to_in_it_is_no_flow():
    gold = GOLD["meeting-notetaker"]
    assert placed(gold, "speech to text") == "Speech-to-text worker"
    assert placed(gold, "Speech-to-text worker to Summariser") == "transcript"


def test_the_prediction_s_own_ids_and_names_lead_to_the_gold():
    own = {"components": [node("p1", "Injector"), PLC, node("z", "Stranger")]}
    assert placed(PLANT, "HMI", referent="a", **own) == "Main PLC"
    assert placed(PLANT, "HMI", referent="z", **own) == "HMI"
    assert placed(PLANT, "Injector", **own) == "Dosing pump"
    assert placed(PLANT, "a -> Injector: SP", **own) == "speed setpoint"
