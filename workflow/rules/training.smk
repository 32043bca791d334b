from trainlets.study.report.training_code_hashes import part_fingerprints


wildcard_constraints:
    seed=r"\d+",


for run in [run for run in RUNS.values() if not run.same_run_as]:
    folder = f"{RESULTS}/runs/{run.name}"
    # Where its time is judged, even a serial run takes every core, so that no job runs beside it.
    takes_all = config["judge"] or run.projected or not run.serial
    reserved = workflow.cores if run.alone and takes_all else 1

    rule:
        name:
            rule_name("train", run.name)
        input:
            split=SPLIT,
            cfd=CFD_STORE if run.experiment == Experiment.THREE else [],
            pacer=[f"{RESULTS}/runs/{run.group}/{run.time_of}/steps/seed{{seed}}.csv"]
            * bool(run.time_of),
        output:
            history=f"{folder}/steps/seed{{seed}}.csv",
            model=f"{folder}/models/seed{{seed}}.npz",
        log:
            f"{LOGS}/train/{run.name}/seed{{seed}}.log",
        # Once the machine is empty, these follow one another, and what needs them can overlap.
        priority: lambda wildcards, run=run, alone=reserved > 1: alone * turn_to_train(run, wildcards.seed)
        conda:
            ENV
        threads: reserved
        resources:
            mem_mb=lambda wildcards, threads, run=run: costs.memory_mb(run, threads),
            runtime=lambda wildcards, threads, run=run: minutes_to_train(run, threads),
            gpu=GPUS,
        params:
            # The wildcard gives the seed, so that a change of seeds retrains none that is there.
            run=run.at_seed(0),
            # Snakemake notices a change in a dictionary, but not in a `Run`.
            row=vars(run.at_seed(0)),
            device=config["device"],
            code=[
                *job_code("train", "trainlets.study.report.training", *DEVICE_CODE),
                *part_fingerprints(run),
            ],
            data_code=code_fingerprint("trainlets.study.report.train_test_faces"),
            # Not an output: Snakemake deletes those when a job fails.
            checkpoints=f"{RESULTS}/checkpoints/{run.name}/seed{{seed}}",
        script:
            "../scripts/train.py"


for run in [run for run in RUNS.values() if run.same_run_as]:
    folder, source = (f"{RESULTS}/runs/{run.group}/{each}" for each in (run.label, run.same_run_as))

    rule:
        name:
            rule_name("copy", run.name)
        input:
            history=f"{source}/steps/seed{{seed}}.csv",
            model=f"{source}/models/seed{{seed}}.npz",
        output:
            history=f"{folder}/steps/seed{{seed}}.csv",
            model=f"{folder}/models/seed{{seed}}.npz",
        log:
            f"{LOGS}/train/{run.name}/seed{{seed}}.log",
        priority: BEFORE_TRAINING
        localrule: True
        conda:
            ENV
        resources:
            mem_mb=1000,
            runtime=5,
        params:
            label=run.label,
            code=job_code("copy_run", "trainlets.study.report.clocks"),
        script:
            "../scripts/copy_run.py"


if LIGHTER:

    rule lighter:
        input:
            split=SPLIT,
        output:
            points=f"{RESULTS}/runs/{Group.LIGHTER}/seed{{seed}}.csv",
        log:
            f"{LOGS}/train/{Group.LIGHTER}/seed{{seed}}.log",
        priority: 1
        conda:
            ENV
        threads: workflow.cores
        resources:
            mem_mb=lambda wildcards, threads: max(costs.memory_mb(run, threads) for run in LIGHTER),
            runtime=costs.minutes(costs.lighter_seconds(LIGHTER, workflow.cores)),
        params:
            runs=[run.at_seed(0) for run in LIGHTER],
            rows=[vars(run.at_seed(0)) for run in LIGHTER],
            code=[
                *job_code("lighter", "trainlets.study.report.lighter"),
                *(each for run in LIGHTER for each in part_fingerprints(run)),
            ],
        script:
            "../scripts/lighter.py"
