"""The files that other threat modelling tools save."""

from tmgrade.formats.model.dialect import JsonDialect
from tmgrade.formats.tools.otm import OTM
from tmgrade.formats.tools.pytm import PYTM
from tmgrade.formats.tools.sarif import SARIF
from tmgrade.formats.tools.threagile import THREAGILE
from tmgrade.formats.tools.threat_composer import THREAT_COMPOSER
from tmgrade.formats.tools.threat_designer import THREAT_DESIGNER
from tmgrade.formats.tools.threat_dragon import THREAT_DRAGON
from tmgrade.formats.tools.tm_bom import TM_BOM

TOOLS: list[JsonDialect] = [
    THREAT_DRAGON,
    OTM,
    SARIF,
    THREAT_DESIGNER,
    THREAT_COMPOSER,
    THREAGILE,
    PYTM,
    TM_BOM,
]
