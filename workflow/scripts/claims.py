import pandas as pd

from trainlets.study.jobs.logs import log_to
from trainlets.study.report import claims_experiment1, claims_experiment2, claims_experiment3
from trainlets.study.tables import read_tables, write_table
from trainlets.study.verdicts import judge_claims

log_to(snakemake.log[0])
tables = read_tables(snakemake.input)
claims = claims_experiment1.CLAIMS + claims_experiment2.CLAIMS + claims_experiment3.CLAIMS
report = judge_claims(claims, tables)
write_table(pd.concat([report, tables["slides"]]), snakemake.output.claims)
