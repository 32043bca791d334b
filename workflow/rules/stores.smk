# Noticing which face stores must be built, and which no study uses.
import time
from functools import cache

from trainlets.faces.store.links import describe_unused

REQUESTS = {store: Path(f".snakemake/requests/{NAME}.{store}") for store in PLANS}
for file in REQUESTS.values():
    file.parent.mkdir(parents=True, exist_ok=True)
    file.open("a").close()


def say_unused_stores():
    for line in describe_unused(Path(STORE).parent):
        logger.warning(line)


@cache
def request(store):
    """An input that is newer than a store's link just when that names no store, or the wrong one.

    Snakemake's own triggers go by dates and paths, and cannot see that a store was deleted.
    """
    if PLANS[store].is_met_by(Path(f"data/stores/{NAME}.{store}.store")):
        return ancient(REQUESTS[store])
    REQUESTS[store].write_text(f"{time.time_ns()}\n")
    return REQUESTS[store]


if workflow.is_main_process:
    say_unused_stores()
