from trainlets.study.report.histories import summary_kinds
from trainlets.study.report.plan import coefficient_counts


rule data_summary:
    input:
        split=SPLIT,
        cfd=CFD_STORE,
        summary=FACE_SUMMARY,
        samples=FACE_SAMPLES,
    output:
        **tables(
            data="data.json",
            samples="fig04_samples.npz",
            experiment1="fig05_parameters.csv",
            experiment2="fig12_parameters.csv",
        ),
    log:
        f"{LOGS}/data_summary.log",
    conda:
        ENV
    resources:
        mem_mb=2000,
        runtime=10,
    params:
        runs=list(RUNS.values()),
        code=job_code("data_summary", "trainlets.study.report.data_summary"),
    script:
        "../scripts/data_summary.py"


for experiment in filter(runs_of, Experiment):
    own = runs_of(experiment)
    beside = (
        [RUNS[PUBLISHED_RUN]] if experiment == Experiment.BEYOND and PUBLISHED_RUN in RUNS else []
    )

    rule:
        name:
            f"summarise_{experiment}"
        input:
            histories=histories(beside + own),
        output:
            **tables_of(experiment, *summary_kinds(own)),
            histories=[f"{RESULTS}/runs/{run.name}/history.csv" for run in own],
        log:
            f"{LOGS}/summarise_{experiment}.log",
        conda:
            ENV
        resources:
            mem_mb=2000,
            runtime=10,
        params:
            runs=own,
            code=job_code("summarise_histories", "trainlets.study.report.histories"),
        script:
            "../scripts/summarise_histories.py"


if LIGHTER:

    rule summarise_lighter:
        input:
            points=[f"{RESULTS}/runs/{Group.LIGHTER}/seed{n}.csv" for n in LIGHTER[0].all_seeds],
        output:
            **tables_of(Experiment.TWO, Table.LIGHTER),
        log:
            f"{LOGS}/summarise_lighter.log",
        localrule: True
        conda:
            ENV
        resources:
            mem_mb=1000,
            runtime=5,
        params:
            code=job_code("summarise_lighter"),
        script:
            "../scripts/summarise_lighter.py"


if runs_of(Experiment.ONE):

    rule evaluate_experiment1:
        input:
            models=models(runs_of(Experiment.ONE)),
        output:
            **tables_of(Experiment.ONE, Table.SIMILARITY, Table.NONZEROS),
            **tables(published="fig10_inner_products.csv"),
        log:
            f"{LOGS}/evaluate_experiment1.log",
        conda:
            ENV
        resources:
            mem_mb=max(costs.memory_mb(run, 1) for run in runs_of(Experiment.ONE)),
            runtime=60,
        params:
            runs=runs_of(Experiment.ONE),
            code=job_code(
                "evaluate_structure",
                "trainlets.study.report.evaluation",
                "trainlets.study.report.published_similarity",
            ),
        script:
            "../scripts/evaluate_structure.py"


COUNTS = coefficient_counts(config["evaluation"]["percentages"])
RIVALS = list(filter(is_coded, runs_of(Experiment.TWO)))
# Figure 20 sets these two beside Experiment 3's.
REPORTS_PAIR = [run for run in RIVALS if run.label in (Label.SP, Label.OMP)]

for experiment, own, others in [
    (Experiment.TWO, RIVALS, []),
    (Experiment.THREE, runs_of(Experiment.THREE), REPORTS_PAIR),
]:
    if not own:
        continue

    rule:
        name:
            f"evaluate_{experiment}"
        input:
            split=SPLIT,
            cfd=CFD_STORE if experiment == Experiment.THREE else [],
            models=models(own + others),
        output:
            **tables_of(experiment, Table.ERRORS, Table.COMPRESSION, Table.ATOMS, Table.USES),
            **tables_of(experiment, Table.ATOM_PICTURES, Table.RECONSTRUCTIONS),
        log:
            f"{LOGS}/evaluate_{experiment}.log",
        conda:
            ENV
        threads: max(1, workflow.cores // 2)
        resources:
            mem_mb=lambda wildcards, threads, runs=own + others: (
                2000 + max(costs.memory_mb(run, threads, COUNTS[-1]) for run in runs)
            ),
            runtime=lambda wildcards, threads, runs=own + others: costs.minutes(
                costs.evaluation_seconds([COSTED[run.name] for run in runs], COUNTS, threads)
            ),
            gpu=GPUS,
        params:
            runs=own + others,
            counts=COUNTS,
            atoms_shown=config["evaluation"]["atoms_shown"],
            pca_faces=config["evaluation"]["pca_faces"],
            device=config["device"],
            code=job_code(
                "evaluate_coding",
                "trainlets.study.report.evaluation",
                "trainlets.study.report.train_test_faces",
                *DEVICE_CODE,
            ),
        script:
            "../scripts/evaluate_coding.py"
