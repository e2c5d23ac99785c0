"""From FHIR resources to the cases that a model scores. Nothing here does any I/O."""
