from importlib import import_module

from trainlets.plots.style import save_figure
from trainlets.study.jobs.logs import log_to
from trainlets.study.tables import read_tables

log_to(snakemake.log[0])
declared, tables = snakemake.params.figure, read_tables(snakemake.input)
data = tables.pop("census")["stamps"][declared["data"]] if "census" in tables else declared["data"]
module, function = declared["plot"].split(":")
draw = getattr(import_module(f"trainlets.plots.{module}"), function)
stamp = f"Scale: {snakemake.params.scale} · {data}"
save_figure(draw(**tables, **declared["options"]), snakemake.output, declared["title"], stamp)
