from trainlets.study.jobs.logs import log_to
from trainlets.study.tables import read_tables

log_to(snakemake.log[0])
figure, paths = snakemake.params.figure, dict(snakemake.output.items())
figure.draw(read_tables(snakemake.input), snakemake.params.scale, paths)
