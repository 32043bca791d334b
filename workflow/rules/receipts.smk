# From a record to the receipt of the job that writes it, and from that job to its inputs.
RECEIPTS = f"{RESULTS}/receipts"


def receipts(paths):
    return [f"{RECEIPTS}/{path}.done" for path in ["study", *CONTENTS.jobs_for(paths)]]


def leader_of(wildcards):
    return RUNS[RunName(wildcards.group, wildcards.label)]


def runs_to_record(wildcards):
    seed = int(wildcards.seed)
    return [run.at_seed(seed) for run in CONTENTS.together(leader_of(wildcards), seed)]


def tables_to_record(wildcards):
    if wildcards.path == "slides":
        return SLIDES_TABLES | tables(table="slides_table.csv")
    return {"points": f"{RESULTS}/runs/{wildcards.path}.csv"}
