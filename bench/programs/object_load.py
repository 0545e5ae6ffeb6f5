"""Ordinary Python that makes many objects: builds, encodes, parses and indexes records."""
import json
import sys


def make_record(number: int) -> dict[str, object]:
    return {"id": number, "name": f"user{number}", "tags": [f"t{number % n}" for n in (3, 5, 7)]}


def index_batch(start: int) -> int:
    records = json.loads(json.dumps([make_record(start + i) for i in range(500)]))
    index: dict[str, list[str]] = {}
    for record in records:
        for tag in record["tags"]:
            index.setdefault(tag.upper(), []).append(record["name"].title())
    return len(index)


print(sum(index_batch(batch * 500) for batch in range(int(sys.argv[1]))))
