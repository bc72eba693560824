"""Threats that are true of any system. A threat earns less the more it is only one of these."""

TEXTBOOK = (
    "An attacker could spoof the identity of the component.",
    "An attacker could tamper with the data flow.",
    "A user could deny having performed an action.",
    "Sensitive information could be disclosed to unauthorised parties.",
    "A denial of service attack could make the service unavailable.",
    "An attacker could gain elevated privileges.",
    "Traffic could be intercepted or modified in transit by a man in the middle unless TLS is used.",
    "Data at rest may be read from disks or backups if it is not encrypted.",
    "Weak passwords, phishing or credential stuffing could lead to account takeover.",
    "Session tokens could be stolen or forged to hijack a user's session.",
    "Insufficient logging and monitoring could hinder an investigation.",
    "Unvalidated input could allow SQL injection or cross-site scripting.",
    "Outdated dependencies may have known vulnerabilities that are not patched.",
    "Security misconfiguration or verbose errors could reveal internal details.",
    "A flood of requests could exhaust resources if there is no rate limiting.",
    "Broken access control could let a user reach administrative functions.",
    "Malware or ransomware could infect the host.",
    "A malicious insider could abuse their access.",
    "A network failure or an outage of a dependency could interrupt the service.",
    "This should be reviewed, and best practice applied.",
)
