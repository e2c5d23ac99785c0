"""Offering the usual adult red flags, and adding them when asked."""

from typing import Annotated

import typer

from schemas.red_flags import RedFlagRequest
from service.cli.output import say, warn
from service.errors import SetupError
from wardrank import Client, Json

RedFlags = Annotated[
    bool, typer.Option("--red-flags", help="Add the usual adult limits on vital signs as rules.")
]


def job_with_red_flags(client: Client, job: Json) -> Json:
    if job["kind"] != "risk":
        raise SetupError("--red-flags is for risk models. Add them with `wardrank models bands`.")
    known = {name: job[name] for name in RedFlagRequest.model_fields if name in job}
    offer = client.call("POST", "datasets", job["dataset"], "red-flags", json=known)
    return job | {"rules": [*job.get("rules", ()), *_accept(offer["red_flags"])]}


def bands_with_red_flags(client: Client, model: str, settings: Json) -> Json:
    if "rules" in settings:
        raise SetupError("--red-flags adds to the version's own rules, so set `rules` first.")
    schema = client.call("GET", "models", model, "schema")
    own = schema["bands"]["rules"] if schema["bands"] else []
    return settings | {"rules": [*own, *_accept(schema["red_flags"])]}


def print_offer(reference: str, findings: list[Json]) -> None:
    """If the findings suggest red flags, print the command that adds them."""
    if any(finding["topic"] == "red_flags" for finding in findings):
        say(f"To add the red flags: wardrank models bands {reference} --red-flags")


def _accept(offered: list[Json]) -> list[Json]:
    if not offered:
        raise SetupError(
            "There is no red flag to add: the rules have them already, or no input is surely an"
            " adult's vital sign in a known unit. Set limits of your own in `rules`."
        )
    warn(f"Adding the rules: {'; '.join(rule['name'] for rule in offered)}.")
    return offered
