"""Telling a node's kind from words, where a file does not state it."""

import re

from tmgrade.core.text.keys import normalise
from tmgrade.formats.diagrams.readers.sketch import Kind


def by_word(components: str = "", external_actors: str = "", data_stores: str = "") -> dict[str, Kind]:
    """A table from each of these words to its kind."""
    listed: dict[Kind, str] = {
        "components": components,
        "external_actors": external_actors,
        "data_stores": data_stores,
    }
    return {word: kind for kind, words in listed.items() for word in words.split()}


# What a name is when it ends in one of these, or in its plural.
_BY_HEAD = by_word(
    components="""api service svc server app application gateway proxy worker job function lambda handler ui
        portal console dashboard frontend backend connector adapter client exporter importer loader writer
        reader sync migrator balancer engine pipeline agent bot manager controller processor tool""",
    external_actors="""user customer visitor admin administrator operator developer engineer employee analyst
        attacker actor person people staff team buyer seller shopper guest member patient doctor nurse
        clinician student teacher applicant candidate recruiter reviewer approver auditor accountant clerk
        technician courier rider merchant partner vendor supplier provider contractor owner maintainer author
        human party browser bank bureau agency recipient""",
    data_stores="""database db store datastore storage bucket cache table warehouse lake datalake lakehouse
        index archive ledger log file filesystem volume disk backup repository repo queue topic record
        vault secret history memory transcript data""",
)
# Products, which say what a thing is wherever they stand in its name.
_STORES = re.compile(
    r"\b(postgres(ql)?|pg|pgvector|mysql|mariadb|mssql|sql|nosql|sqlite|mongo|(mongo|dynamo|cosmos|couch|influx)db"
    r"|redis|valkey|memcached|elasti-?cache|cassandra|elasticsearch|open-?search|click-?house|big-?query|redshift"
    r"|snowflake|spanner|firestore|aurora|rds|s3|gcs|minio|efs|ebs|etcd|neo4j|pinecone|qdrant|weaviate|milvus"
    r"|db|database|datastore)\b"
)
# What things are built with, which a diagram writes under their names.
_TECHNOLOGIES = re.compile(
    r"(java|kotlin|scala|python|go|golang|rust|ruby|php|swift|elixir|c#|c\+\+|net|dotnet|asp|(java|type)script"
    r"|node(js)?|react|vue|angular|svelte|next-?js|flutter|spring|django|flask|fastapi|rails|laravel|express"
    r"|celery|sidekiq|airflow|spark|kafka|rabbitmq|sqs|sns|nginx|envoy|kong|haproxy|traefik|keycloak|docker"
    r"|kubernetes|k8s|ecs|eks|ec2|fargate|aws|gcp|azure|grpc|graphql|rest)(-|$)"
)
_OUTSIDERS = re.compile(r"\b(external|(third|3rd)-part(y|ies))\b")
_VENDORS = re.compile(r"(stripe|paypal|adyen|twilio|sendgrid|mailgun|auth0|okta|salesforce|slack)(-api)?")
_VERSION = re.compile(r"(-v?\d+)+$")
_HUMP = re.compile(r"(?<=[a-z])(?=DB\b|API\b|[A-Z][a-z]{4})")
_LOOKED_AT = 200


def kind_by_name(name: str) -> Kind | None:
    """`Orders DB` and `Postgres primary` are stores, but `Postgres proxy` is not."""
    main, _, aside = (normalise(part) for part in _HUMP.sub(" ", name[:_LOOKED_AT]).partition("("))
    head = _VERSION.sub("", main).rpartition("-")[2]
    by_head = _BY_HEAD.get(head) or _BY_HEAD.get(head.removesuffix("s"))
    # `External API` is another party's, but `External load balancer` is only outward-facing.
    may_be_theirs = by_head is None or head.removesuffix("s") in ("api", "service", "server", "app", "client")
    if _VENDORS.fullmatch(main) or (may_be_theirs and _OUTSIDERS.search(f"{main}-{aside}")):
        return "external_actors"
    if "sql-server" in main and head == "server":
        return "data_stores"
    if by_head is None and aside in ("person", "actor", "human"):
        return "external_actors"
    return by_head or ("data_stores" if _STORES.search(f"{main}-{aside}") else None)


def is_product(text: str) -> bool:
    """Whether a text starts with the name of a language, a framework or a product."""
    words = normalise(text[:_LOOKED_AT])
    return words not in _BY_HEAD and any(each.match(words) for each in (_TECHNOLOGIES, _STORES, _VENDORS))


def is_head_word(word: str) -> bool:
    """Whether names end in this word, as in `Service` or `Store`."""
    return normalise(word) in _BY_HEAD or normalise(word).removesuffix("s") in _BY_HEAD
