"""The JSON that other threat modelling tools save."""

from tmgrade.dialects.definition import JsonDialect
from tmgrade.dialects.tools.otm import OTM
from tmgrade.dialects.tools.sarif import SARIF
from tmgrade.dialects.tools.threat_composer import THREAT_COMPOSER
from tmgrade.dialects.tools.threat_designer import THREAT_DESIGNER
from tmgrade.dialects.tools.threat_dragon import THREAT_DRAGON
from tmgrade.dialects.tools.tm_bom import TM_BOM

TOOLS: list[JsonDialect] = [THREAT_DRAGON, OTM, SARIF, THREAT_DESIGNER, THREAT_COMPOSER, TM_BOM]
