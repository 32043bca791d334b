import os
from pathlib import Path

from trainlets.faces.photos.public_collections import COLLECTIONS, download
from trainlets.study.jobs.logs import log_to

name = Path(snakemake.wildcards.file).stem
origin = COLLECTIONS[name]._replace(**snakemake.config["faces"]["mirrors"].get(name, {}))
with os.fdopen(os.dup(2), "w") as terminal:
    log_to(snakemake.log[0])
    download(origin.url, origin.md5, Path(snakemake.output.archive), progress=terminal)
