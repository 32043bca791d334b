from trainlets.study.config.preflight import check_device, check_faces
from trainlets.study.report.training_code_hashes import part_fingerprints


onstart:
    due = list(workflow.dag.needrun_jobs())
    coding = [job for job in due if "device" in job.params.keys() and not workflow.touch]
    try:
        if coding and not any(SPLIT in job.output for job in due):
            check_faces(SPLIT, config)
        # A cluster's devices, and the PyTorch of a conda environment, cannot be seen from here.
        if coding and not workflow.non_local_exec and not (GPUS and USES_CONDA):
            trained = [job.params.run for job in coding if "run" in job.params.keys()]
            check_device(config["device"], trained)
    except ValueError as error:
        raise WorkflowError(str(error)) from None


for run in RUNS.values():
    pacers = [RUNS[RunName(run.group, run.time_of)]] if run.time_of else []
    # A timed run takes every core, even a serial one, so that no job runs beside it.
    reserved = workflow.cores if run.timed else 1

    rule:
        name:
            re.sub(r"\W", "_", f"train_{run.name}")
        input:
            split=SPLIT,
            cfd=CFD_STORE if run.experiment == Experiment.THREE else [],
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
            mem_mb=lambda wildcards, threads, run=run: run.memory_mb(threads),
            runtime=min(each.minutes(reserved) for each in [run, *pacers]),
            gpu=GPUS,
        params:
            run=run,
            # Snakemake notices a change in a dictionary, but not in a `Run`.
            row=vars(run),
            device=config["device"],
            code=[
                *job_code("train", "trainlets.study.report.training", *DEVICE_CODE),
                *part_fingerprints(run),
            ],
            data_code=code_fingerprint("trainlets.study.report.train_test_faces"),
            # Not an output: Snakemake deletes those when a job fails.
            checkpoints=f"{RESULTS}/checkpoints/{run.name}",
        message:
            f"Training {run.describe()}"
        script:
            "../scripts/train.py"
