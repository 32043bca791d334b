from trainlets.study.jobs.logs import log_to
from trainlets.study.report.histories import (
    differences,
    error_curves,
    final_results,
    setting_effects,
    tested_steps,
)
from trainlets.study.tables import read_tables, write_table

log_to(snakemake.log[0])
history = read_tables(snakemake.input)["histories"]
for run, file in zip(snakemake.params.runs, snakemake.output.histories, strict=True):
    write_table(history[(history["group"] == run.group) & (history["label"] == run.label)], file)
results = final_results(history)
write_table(results, snakemake.output.results)
write_table(tested_steps(history), snakemake.output.tests)
write_table(error_curves(history), snakemake.output.curves)
if snakemake.output.get("differences"):
    write_table(differences(tested_steps(history)), snakemake.output.differences)
if snakemake.output.get("effects"):
    write_table(setting_effects(results, snakemake.params.runs), snakemake.output.effects)
