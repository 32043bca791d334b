import pandas as pd

from trainlets.study import claims_pursuit, claims_side_features
from trainlets.study.logs import log_to
from trainlets.study.tables import read_tables, write_table
from trainlets.study.verdicts import judge_claims

log_to(snakemake.log[0])
tables = read_tables(snakemake.input)
report = judge_claims(claims_side_features.CLAIMS + claims_pursuit.CLAIMS, tables)
write_table(pd.concat([report, tables["slides"]]), snakemake.output.claims)
