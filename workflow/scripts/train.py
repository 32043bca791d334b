from pathlib import Path

from trainlets.faces.splits import load_split
from trainlets.study.jobs.logs import log_to
from trainlets.study.report.train_test_faces import check_enough, training_faces, unseen_faces
from trainlets.study.report.training import train_run
from trainlets.study.tables import read_table, write_table

log_to(snakemake.log[0])
run, split = snakemake.params.run, load_split(snakemake.input.split)
check_enough(split, snakemake.config)
history = train_run(
    run.at_seed(int(snakemake.wildcards.seed)),
    training_faces(split, run),
    unseen_faces(split, run, snakemake.input.cfd),
    model=Path(snakemake.output.model),
    checkpoints=Path(snakemake.params.checkpoints),
    threads=snakemake.threads,
    device=snakemake.params.device,
    pacer=read_table(snakemake.input.pacer[0]) if run.time_of else None,
)
write_table(history, snakemake.output.history)
