from pathlib import Path

from jinja2 import Template

from trainlets.study.findings import findings
from trainlets.study.jobs.logs import log_to
from trainlets.study.provenance import provenance
from trainlets.study.tables import read_table, write_table

log_to(snakemake.log[0])
data, claims = read_table(snakemake.input.data), read_table(snakemake.input.claims)
record = provenance(Path(snakemake.params.root), snakemake.params.settings, data)
write_table(record, snakemake.output.record)
template = Template(Path(snakemake.input.template).read_text(encoding="utf-8"), autoescape=True)
for page in ("claims", "provenance"):
    html = template.render(page=page, findings=findings(claims), record=record)
    Path(snakemake.output[page]).write_text(html, encoding="utf-8")
opening = Template(Path(snakemake.input.opening).read_text(encoding="utf-8"), trim_blocks=True)
text = opening.render(findings=findings(claims), config=record["config"])
Path(snakemake.output.opening).write_text(text, encoding="utf-8")
