"""What this server can do, and the definitions of its operation and extensions."""

from importlib.metadata import version

from core.arrays import Json

FHIR_VERSION = "4.0.1"
# FHIR wants a URL here. This one is the same at every site, so a client written for one works at
# the next, and nobody can ever own its host (RFC 6761). The service itself has the definitions.
CANONICAL = "https://wardrank.invalid/fhir"
LAST_CHANGED = "2026-12-31"  # of what the statement says

_EXTENSIONS = {
    "band": ("code", "The band: low, moderate, high or undetermined"),
    "probability": ("decimal", "The probability of the outcome, from 0 to 1"),
    "rank": ("integer", "The patient's place among those scored together; 1 is most at risk"),
    "audit": ("string", "The id of this scoring's record in Wardrank's audit log"),
}


def extension(name: str, value: str | float) -> Json:
    return {"url": _url("StructureDefinition", name), f"value{_EXTENSIONS[name][0].title()}": value}


def capability_statement(public_url: str | None, ref: str | None) -> Json:
    """The statement of `/fhir/{ref}` or, with no `ref`, of `/fhir`."""
    rest: Json = {"mode": "server"}
    if ref:
        rest["security"] = {"description": "Send a key as `Authorization: Bearer KEY`."}
        rest["operation"] = [{"name": "predict", "definition": PREDICT["url"]}]
    else:
        rest["documentation"] = "Each model has a base of its own for `$predict`: `/fhir/MODEL`."
        rest["resource"] = [
            {"type": kind, "interaction": [{"code": "read"}]}
            for kind in ("OperationDefinition", "StructureDefinition")
        ]
    implementation = {"description": f"Wardrank's model {ref}" if ref else "Wardrank"}
    if public_url:
        implementation["url"] = f"{public_url.rstrip('/')}/fhir/{ref or ''}".rstrip("/")
    return {
        "resourceType": "CapabilityStatement",
        "status": "active",
        "date": LAST_CHANGED,
        "kind": "instance",
        "software": {"name": "Wardrank", "version": version("wardrank")},
        "implementation": implementation,
        "fhirVersion": FHIR_VERSION,
        "format": ["json", "application/fhir+json"],
        "rest": [rest],
    }


def _url(kind: str, id: str) -> str:
    return f"{CANONICAL}/{kind}/{id}"


def _definition(kind: str, id: str, description: str) -> Json:
    return {
        "resourceType": kind,
        "id": id,
        "url": _url(kind, id),
        "name": f"Wardrank{id.title()}",
        "status": "active",
        "description": description,
    }


def _extension_definition(name: str, value_type: str, meaning: str) -> Json:
    elements: dict[str, Json] = {
        "Extension": {"short": meaning, "definition": f"{meaning}.", "max": "1"},
        "Extension.extension": {"max": "0"},
        "Extension.url": {"fixedUri": _url("StructureDefinition", name)},
        "Extension.value[x]": {"min": 1, "type": [{"code": value_type}]},
    }
    return _definition("StructureDefinition", name, f"{meaning}.") | {
        "fhirVersion": FHIR_VERSION,
        "kind": "complex-type",
        "abstract": False,
        "context": [{"type": "element", "expression": "RiskAssessment"}],
        "type": "Extension",
        "baseDefinition": "http://hl7.org/fhir/StructureDefinition/Extension",
        "derivation": "constraint",
        "differential": {
            "element": [{"id": path, "path": path} | rules for path, rules in elements.items()]
        },
    }


EXTENSIONS = {name: _extension_definition(name, *about) for name, about in _EXTENSIONS.items()}
PREDICT = _definition(
    "OperationDefinition",
    "predict",
    "A RiskAssessment of the Bundle's patient, or for several patients a ranked Bundle."
    " `at`, `ranked` and `monitor` go in the query.",
) | {
    "kind": "operation",
    "code": "predict",
    "system": True,
    "type": False,
    "instance": False,
    "parameter": [
        {"name": "bundle", "use": "in", "min": 1, "max": "1", "type": "Bundle"},
        {"name": "return", "use": "out", "min": 1, "max": "1", "type": "Resource"},
    ],
}
