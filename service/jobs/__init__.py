"""Jobs as the API sees them: submitted, listed and cancelled."""
