"""Word lists for matching similar names. They are short, since a wrong pair is worse than a missed one."""

from tmgrade.core.vocabulary import BOUNDARIES, FLOWS

# Words on one line are one word: abbreviations first, then the few synonyms.
SAME = """
account acct
administrator admin
agent agt
application app
authentication authn auth
authorisation authz
certificate cert
configuration config cfg conf
controller ctrl ctlr
customer cust
department dept
developer dev
directory dir
document doc
engineer eng
environment env
external ext
function fn func
gateway gw gwy
image img
index idx
information info
infrastructure infra
kubernetes k8s
library lib
management manager mgmt mgr
message msg
namespace ns
network net
operations ops
organisation org
postgresql postgres
processor proc
production prod
repository repo
request req
response resp
specification spec
system sys
transaction txn
api endpoint
database db datastore store
email mail
model llm
provider vendor supplier
server host srv svr
service svc microservice
"""
PHRASES = {
    "large language model": "model",
    "language model": "model",
    "llm model": "model",
    "ai model": "model",
    "data base": "database",
    "data store": "database",
    "e mail": "email",
}

ARTICLES = "the an s el la los las le les der die das"
# In `index of tickets` the thing itself comes before these. In `ticket index` it comes last.
PREPOSITIONS = "of for with in on at over via from to by de del du des con para"
CONJUNCTIONS = "and or y et und の"

# Words that say only what sort of element something is, so a name may gain or lose them at its end.
SORTS = {
    "components": "service server api application system component process module worker job tool engine "
    "backend function instance node container cluster platform",
    "external_actors": "actor entity user person external api service system provider platform",
    "data_stores": "database storage bucket table file repository index cache server system cluster",
    FLOWS: "flow data message call traffic request",
    BOUNDARIES: "boundary trust zone network segment subnet environment area perimeter",
}
# `Customer service` is not the customer, so these are all that a one-word actor may gain.
SORTS_OF_PERSON = "actor entity user person external"
# Two names that share only these have nothing in common.
VAGUE = (
    "service server api application system component process module tool platform data user external "
    "internal flow boundary trust zone network request all any"
)
# One of these on one side only makes it another thing, as in `Orders DB backup`.
CONTRASTS = (
    "backup replica standby secondary mirror copy shadow legacy old test staging sandbox mock fake rogue "
    "malicious administrator non other second"
)
