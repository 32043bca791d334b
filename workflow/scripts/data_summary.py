import shutil
from pathlib import Path

from trainlets.faces.splits import load_split
from trainlets.study.jobs.logs import log_to
from trainlets.study.report.data_summary import describe_data, parameter_tables
from trainlets.study.report.train_test_faces import check_enough
from trainlets.study.tables import read_table, write_table

log_to(snakemake.log[0])
runs = snakemake.params.runs
split, cfd = load_split(snakemake.input.split), snakemake.input.cfd
check_enough(split, snakemake.config)
summary = read_table(snakemake.input.summary)
write_table(describe_data(runs, split, cfd, summary), snakemake.output.data)
for file, table in parameter_tables(runs, split, cfd).items():
    write_table(table, Path(snakemake.output.data).with_name(file))
# With this copy, the folder of tables is all that a redraw needs.
shutil.copyfile(snakemake.input.samples, snakemake.output.samples)
