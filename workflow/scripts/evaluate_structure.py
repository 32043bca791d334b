from trainlets.study.jobs.logs import log_to
from trainlets.study.report.evaluation import atom_structure, load_trained
from trainlets.study.report.published_similarity import beside_published
from trainlets.study.tables import write_table

log_to(snakemake.log[0])
tables = atom_structure(list(load_trained(snakemake.params.runs, snakemake.input.models)))
tables["published"] = beside_published(tables["similarity"])
for name, table in tables.items():
    write_table(table, snakemake.output[name])
