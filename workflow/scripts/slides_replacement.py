import numpy as np

from trainlets.study.jobs.logs import log_to
from trainlets.study.slides.final_errors import summarise
from trainlets.study.slides.replacement import run_replacement
from trainlets.study.tables import write_table

log_to(snakemake.log[0])
pool = np.load(snakemake.input.pool)
history = run_replacement(snakemake.params.settings, pool, snakemake.threads)
write_table(history, snakemake.output.history)
write_table(summarise(history), snakemake.output.table)
