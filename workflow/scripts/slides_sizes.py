from trainlets.study.jobs.logs import log_to
from trainlets.study.slides.size_reduction import run_shrinking, run_subspace
from trainlets.study.tables import write_table

log_to(snakemake.log[0])
write_table(run_shrinking(snakemake.params.runs, snakemake.threads), snakemake.output.shrinking)
write_table(run_subspace(snakemake.params.runs, snakemake.threads), snakemake.output.subspace)
