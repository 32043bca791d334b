from trainlets.study.jobs.logs import log_to
from trainlets.study.report.histories import summarise
from trainlets.study.tables import read_tables, write_table

log_to(snakemake.log[0])
history, runs = read_tables(snakemake.input)["histories"], snakemake.params.runs
for run, file in zip(runs, snakemake.output.histories, strict=True):
    write_table(history[(history["group"] == run.group) & (history["label"] == run.label)], file)
for kind, table in summarise(history, runs).items():
    write_table(table, snakemake.output[str(kind)])
