from trainlets.study.parts import part_fingerprints

for run in RUNS.values():
    pacers = [RUNS[f"{run.group}/{run.time_of}"]] if run.time_of else []
    # A timed run takes every core, even a serial one, so that no job runs beside it.
    reserved = workflow.cores if run.timed else 1

    rule:
        name:
            re.sub(r"\W", "_", f"train_{run.name}")
        input:
            split=SPLIT,
            cfd=CFD_STORE if run.experiment == "experiment3" else [],
            pacer=histories(pacers),
        output:
            history=histories([run])[0],
            models=directory(models([run])[0]),
        log:
            f"{LOGS}/train/{run.name}.log",
        conda:
            ENV
        threads: reserved
        resources:
            mem_mb=run.memory_mb(),
            runtime=min(each.minutes(reserved) for each in [run, *pacers]),
            gpu=GPUS,
        params:
            run=vars(run),
            device=config["device"],
            code=[code_fingerprint("trainlets.study.training"), *part_fingerprints(run)],
            data_code=code_fingerprint("trainlets.study.data"),
            # Not an output: Snakemake deletes those when a job fails.
            checkpoints=f"{RESULTS}/checkpoints/{run.name}",
        message:
            f"Training {run.describe()}"
        script:
            "../scripts/train.py"
