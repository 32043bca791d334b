import numpy as np

from trainlets.study.jobs.logs import log_to
from trainlets.study.slides.data import patch_pool

log_to(snakemake.log[0])
params = snakemake.params
photos = list(snakemake.input) if params.own_photos else None
np.save(snakemake.output.pool, patch_pool(photos, params.size, params.needed))
