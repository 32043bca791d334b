from pathlib import Path

from trainlets.study.jobs.logs import log_to
from trainlets.study.publishing.redraw import redraw

log_to(snakemake.log[0])
try:
    for line in redraw(Path(snakemake.params.folder), snakemake.params.max_mb):
        print(line)
except ValueError as error:
    raise SystemExit(str(error)) from None
