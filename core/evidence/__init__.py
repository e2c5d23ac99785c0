"""How far a risk model can be trusted: validation, calibration, bands, reasons, drift."""
