import shutil

from trainlets.study.jobs.logs import log_to
from trainlets.study.report.clocks import as_learned
from trainlets.study.tables import read_table, write_table

log_to(snakemake.log[0])
history = as_learned(read_table(snakemake.input.history), snakemake.params.label)
write_table(history, snakemake.output.history)
shutil.copyfile(snakemake.input.model, snakemake.output.model)
