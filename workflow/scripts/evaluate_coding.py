import numpy as np

from trainlets.faces.splits import load_split
from trainlets.study.jobs.logs import log_to
from trainlets.study.report import evaluation
from trainlets.study.report.train_test_faces import training_faces, unseen_faces
from trainlets.study.tables import write_table

log_to(snakemake.log[0])
params, split = snakemake.params, load_split(snakemake.input.split)
runs = params.runs
trained = list(evaluation.load_trained(runs, snakemake.input.models))
own = [one for one in trained if one.run.group == runs[0].group]
train = training_faces(split, runs[0])[: params.pca_faces]
faces = np.asarray(unseen_faces(split, runs[0], snakemake.input.cfd))
options = {"n_jobs": snakemake.threads, "device": params.device}

tables = evaluation.atom_portraits(own, faces, params.atoms_shown, **options)
tables["errors"] = evaluation.compression(trained, faces, params.counts, **options)
baselines = evaluation.baseline_curves(train, faces, params.counts)
tables["compression"] = evaluation.compression_curves(tables["errors"], baselines)
tables["reconstructions"] = evaluation.reconstructions(own, faces, params.counts, **options)
for name, table in tables.items():
    write_table(table, snakemake.output[name])
