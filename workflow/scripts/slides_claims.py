from trainlets.study.jobs.logs import log_to
from trainlets.study.slides.claims import CLAIMS
from trainlets.study.tables import read_tables, write_table
from trainlets.study.verdicts import judge_claims

log_to(snakemake.log[0])
write_table(judge_claims(CLAIMS, read_tables(snakemake.input)), snakemake.output.claims)
