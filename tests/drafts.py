"""Reading an imported draft by names, so that tests need not know its ids."""

from tmgrade.core.vocabulary import NODE_CLASSES


class Imported:
    def __init__(self, draft):
        self.inventory = inventory = draft.inventory
        self.notes = "\n".join(map(": ".join, draft.notes))
        self.kinds = {node["name"]: kind for kind in NODE_CLASSES for node in inventory[kind]}
        name = {
            row["id"]: row["name"] for kind in (*NODE_CLASSES, "trust_boundaries") for row in inventory[kind]
        }
        self.flows = [
            (name[flow["from"]], name[flow["to"]], flow["label"]) for flow in inventory["data_flows"]
        ]
        self.arrows = [source + target for source, target, _ in self.flows]
        self.crossed = [name.get(flow["crosses_boundary"]) for flow in inventory["data_flows"]]
        self.zones = {row["name"]: {*map(name.get, row["contains"])} for row in inventory["trust_boundaries"]}
        self.llms = [name[node] for node in inventory["llm_components"]]
