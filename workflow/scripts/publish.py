from pathlib import Path

from trainlets.faces.splits import load_split
from trainlets.faces.store.reading import load_faces
from trainlets.study.jobs.logs import log_to
from trainlets.study.publishing.contents import Contents
from trainlets.study.publishing.publisher import Publisher
from trainlets.study.tables import read_table

log_to(snakemake.log[0])
given, params, wildcards = snakemake.input, snakemake.params, snakemake.wildcards
faces = load_split(given.split), load_faces(given.orl)
publisher = Publisher(Contents(snakemake.config), Path(params.root), *faces, snakemake.threads)
match snakemake.rule:
    case "describe_published":
        publisher.describe(read_table(given.summary))
    case "record_run":
        publisher.publish_runs(params.runs, int(wildcards.seed), given.histories, given.models)
    case "record_baselines":
        publisher.publish_baselines(wildcards.experiment)
    case "record_tables":
        tables = {name: read_table(given[name]) for name in params.tables}
        publisher.publish_tables(wildcards.path, tables)
