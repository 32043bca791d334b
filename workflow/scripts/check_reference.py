from trainlets.study.installation_check import compare
from trainlets.study.jobs.logs import log_to
from trainlets.study.tables import read_table, write_table

log_to(snakemake.log[0])
comparison = compare(read_table(snakemake.input.measured), read_table(snakemake.input.reference))
wrong = comparison[~comparison["matches"]].drop(columns="matches")
if len(wrong):
    raise SystemExit(
        f"This installation does not reproduce {len(wrong)} of the {len(comparison)} reference "
        f"values in {snakemake.input.reference}:\n{wrong.to_string(index=False)}"
    )
write_table(comparison, snakemake.output.comparison)
