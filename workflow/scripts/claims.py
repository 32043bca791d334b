import pandas as pd

from trainlets.study.jobs.logs import log_to
from trainlets.study.report.claims import CLAIMS, UNJUDGED
from trainlets.study.tables import read_tables, write_table
from trainlets.study.verdicts import judge_claims, leave_unjudged

log_to(snakemake.log[0])
tables = read_tables(snakemake.input)
report = (
    judge_claims(CLAIMS, tables) if snakemake.params.judge else leave_unjudged(CLAIMS, UNJUDGED)
)
write_table(pd.concat([report, tables["slides"]]), snakemake.output.claims)
