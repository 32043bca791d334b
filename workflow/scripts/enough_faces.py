from pathlib import Path

from trainlets.faces.splits import load_split
from trainlets.study.logs import log_to

log_to(snakemake.log[0])
split = load_split(snakemake.input.split)
train, test = split.train(snakemake.params.train), split.test(snakemake.params.test)
Path(snakemake.output[0]).write_text(
    f"Needs {len(train)} of {split.n_train} training and {len(test)} of {split.n_test} test faces\n"
)
