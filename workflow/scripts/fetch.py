import shutil

from trainlets.faces.fetch import fetch_models, fetch_orl
from trainlets.study.logs import log_to

log_to(snakemake.log[0])
files = fetch_models() if snakemake.params.what == "models" else [fetch_orl()]
for cached, target in zip(files, snakemake.output, strict=True):
    shutil.copyfile(cached, target)
