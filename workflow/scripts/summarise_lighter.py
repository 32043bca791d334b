from trainlets.study.jobs.logs import log_to
from trainlets.study.tables import read_tables, write_table

log_to(snakemake.log[0])
write_table(read_tables(snakemake.input)["points"], snakemake.output.lighter)
