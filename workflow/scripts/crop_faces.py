from pathlib import Path

from trainlets.faces.settings import CropSettings
from trainlets.faces.stages import link_store
from trainlets.study.logs import log_to

# The workers import this file too.
if __name__ == "__main__":
    log_to(snakemake.log[0])
    link_store(
        [*snakemake.input.archives, *snakemake.params.paths],
        Path(snakemake.output.link),
        CropSettings(**snakemake.params.options | {"models": snakemake.input.models}),
        snakemake.threads,
    )
