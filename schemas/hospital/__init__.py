"""Mappings, and the messages of FHIR, CDS Hooks and the Open Inference Protocol."""
