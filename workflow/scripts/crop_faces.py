from pathlib import Path

from trainlets.faces.jobs import link_store
from trainlets.faces.planning import plan_stores
from trainlets.study.jobs.logs import log_to

# The workers import this file too.
if __name__ == "__main__":
    log_to(snakemake.log[0])
    plan = plan_stores(snakemake.config)[snakemake.wildcards.store]
    link = Path(snakemake.output.link)
    link_store([*plan.downloads, *plan.paths], link, plan.settings_with_models, snakemake.threads)
