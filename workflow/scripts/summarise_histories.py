from trainlets.study.jobs.logs import log_to
from trainlets.study.report.histories import (
    error_curves,
    final_results,
    setting_effects,
    tested_steps,
)
from trainlets.study.tables import read_tables, write_table

log_to(snakemake.log[0])
history = read_tables(snakemake.input)["histories"]
results = final_results(history)
write_table(results, snakemake.output.results)
write_table(tested_steps(history), snakemake.output.tests)
write_table(error_curves(history), snakemake.output.curves)
if snakemake.output.get("effects"):
    write_table(setting_effects(results, snakemake.params.runs), snakemake.output.effects)
