import pytest

from tmgrade.formats.model.values import cia_letters, severity_of, stride_letters


@pytest.mark.parametrize(
    ("text", "letters"),
    [
        ("Spoofing", "S"), ("InformationDisclosure", "I"), ("denial-of-service", "D"), ("DoS / EoP", "DE"),
        ("ELEVATION_OF_PRIVILEGE", "E"), ("Privilege escalation, Info. Disclosure", "IE"), ("d, t", "TD"),
        ("TID", "TID"), ("S and R", "SR"), ("**T** (data)", "T"), ("(E)", "E"), ("STRIDE", ""), ("dire", ""),
        ("Non-repudiation", ""), ("N/A", ""), ("Injection", ""), ("", ""),
    ],
)  # fmt: skip
def test_stride_letters(text, letters):
    assert stride_letters(text) == letters


def test_cia_letters():
    assert [cia_letters(text) for text in ("Availability, integrity", "C/A", "N/A")] == ["IA", "CA", ""]


@pytest.mark.parametrize(
    ("text", "severity"),
    [
        ("🔴 **HIGH**", "high"), ("Very High", "critical"), ("VERY_LOW", "low"), ("Moderate (6)", "medium"),
        ("M", "medium"), ("Not critical", None), ("70", None), ("TBD", None), ("Highway", None),
    ],
)  # fmt: skip
def test_severity(text, severity):
    assert severity_of(text) == severity
