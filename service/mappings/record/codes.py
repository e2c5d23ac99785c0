"""Codes as `system|code` tokens, in one spelling, whether a record or a mapping wrote them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from schemas.hospital import fhir
from schemas.hospital.mapping import LOINC
from service.mappings.record.units import UCUM

SNOMED = "http://snomed.info/sct"
ICD_10 = "http://hl7.org/fhir/sid/icd-10"
ICD_10_CM = "http://hl7.org/fhir/sid/icd-10-cm"
ICD_9_CM = "http://hl7.org/fhir/sid/icd-9-cm"

_BY_OID = {
    "2.16.840.1.113883.6.1": LOINC,
    "2.16.840.1.113883.6.3": ICD_10,
    "2.16.840.1.113883.6.8": UCUM,
    "2.16.840.1.113883.6.90": ICD_10_CM,
    "2.16.840.1.113883.6.96": SNOMED,
    "2.16.840.1.113883.6.103": ICD_9_CM,
}


def system_uri(system: str) -> str:
    return _BY_OID.get(system.removeprefix("urn:oid:"), system)


def canonical(token: str) -> str:
    """A token with its system as a URI, and an ICD-10 code without its dot (I11.0 as I110)."""
    system, bar, code = token.partition("|")
    if not bar:
        return token
    system = system_uri(system)
    return f"{system}|{code.replace('.', '').upper() if system in (ICD_10, ICD_10_CM) else code}"


def tokens(concept: fhir.Concept) -> list[str]:
    return [
        f"{system_uri(coding.system)}|{coding.code}" for coding in concept.coding if coding.code
    ]


@dataclass(frozen=True)
class CodeList:
    exact: frozenset[str]
    prefixes: tuple[str, ...]
    systems: frozenset[str]

    def has_any(self, canonical_tokens: Iterable[str]) -> bool:
        return any(one in self.exact or one.startswith(self.prefixes) for one in canonical_tokens)


@lru_cache(maxsize=256)
def code_list(written: tuple[str, ...]) -> CodeList:
    """Index a mapping's tokens. One that ends in `*` matches as a prefix."""
    listed = {canonical(token) for token in written}
    return CodeList(
        exact=frozenset(listed),
        prefixes=tuple(token[:-1] for token in listed if token.endswith("*")),
        systems=frozenset(token.partition("|")[0] for token in listed),
    )
