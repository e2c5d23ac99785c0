"""FHIR, CDS Hooks and the Open Inference Protocol: translations of the one scoring call."""
