import numpy as np

from trainlets.faces.splits import load_split
from trainlets.study.jobs.logs import log_to
from trainlets.study.report.lighter import measure_lighter
from trainlets.study.report.train_test_faces import training_faces
from trainlets.study.tables import write_table

log_to(snakemake.log[0])
runs = [run.at_seed(int(snakemake.wildcards.seed)) for run in snakemake.params.runs]
largest = max(runs, key=lambda run: run.train)
faces = np.asarray(training_faces(load_split(snakemake.input.split), largest))
write_table(measure_lighter(runs, faces, snakemake.threads), snakemake.output.points)
