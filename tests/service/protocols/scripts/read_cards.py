"""For each response on standard input, the indicators that healthchain reads, or null."""

import json
import sys

import pydantic
from healthchain.models import CDSResponse


def read(response):
    try:
        return [card.indicator for card in CDSResponse.model_validate(response).cards]
    except pydantic.ValidationError:
        return None


print(json.dumps([read(response) for response in json.load(sys.stdin)]))
