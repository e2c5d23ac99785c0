"""FHIR R4: `$predict`, and its conformance resources."""
