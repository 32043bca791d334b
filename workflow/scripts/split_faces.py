import shutil
from pathlib import Path

from trainlets.faces.jobs import describe_split
from trainlets.faces.splits import make_split
from trainlets.faces.store.overview import CONTACT_SHEET, SAMPLES
from trainlets.runtime.atomic_files import write_json
from trainlets.study.jobs.logs import log_to

log_to(snakemake.log[0])
params, output = snakemake.params, snakemake.output
split = make_split(
    snakemake.input.store,
    params.n_test,
    by=params.by,
    per_person=params.per_person,
    seed=params.seed,
)
split.save(output.split)
write_json(Path(output.summary), describe_split(split, params.sources), indent=1)
shutil.copyfile(split.faces.path / SAMPLES, output.samples)
shutil.copyfile(split.faces.path / CONTACT_SHEET, output.contact_sheet)
