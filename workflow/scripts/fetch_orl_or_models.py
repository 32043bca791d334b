from pathlib import Path

from trainlets.faces.photos.orl_and_models import fetch_models, fetch_orl
from trainlets.runtime.atomic_files import atomic_write
from trainlets.study.jobs.logs import log_to

log_to(snakemake.log[0])
files = fetch_models() if snakemake.params.what == "models" else [fetch_orl()]
cached = {file.name: file for file in files}
for target in map(Path, snakemake.output):
    with atomic_write(target) as file:
        file.write(cached[target.name].read_bytes())
