"""Calls pcshim compare, and reads its JSON."""
import json

STATUS = {"pass": 0, "regression": 1, "cannot tell": 3}


def compare(place, *arguments, **options):
    """The document, with its events and their pools keyed by name."""
    result = place.pcshim("compare", "--format=json", *arguments, status=None, **options)
    assert result.returncode in STATUS.values(), result.stderr
    document = json.loads(result.stdout)
    assert STATUS[document["verdict"]] == result.returncode
    document["events"] = {event["name"]: event for event in document["events"]}
    for event in document["events"].values():
        event["pools"] = {pool["name"]: pool for pool in event["pools"]}
    return document


def gates(document):
    return {name: event["limit"] for name, event in document["events"].items() if event["verdict"]}
