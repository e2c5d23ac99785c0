"""FHIR R4: `$predict`."""
