from trainlets.study.installation_check import key_figures
from trainlets.study.jobs.logs import log_to
from trainlets.study.tables import read_tables, write_table

log_to(snakemake.log[0])
figures = key_figures(read_tables(snakemake.input), snakemake.params.bound_by_time)
write_table(figures, snakemake.output.figures)
