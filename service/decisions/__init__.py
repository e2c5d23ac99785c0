"""The record of decisions, and the outcomes that follow them."""
