from trainlets.study.report.plan import coefficient_counts


rule census:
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
        f"{LOGS}/census.log",
    conda:
        ENV
    resources:
        mem_mb=2000,
        runtime=10,
    params:
        runs=[vars(run) for run in RUNS.values()],
        code=code_fingerprint("trainlets.study.report.data_summary"),
    script:
        "../scripts/census.py"


rule summarise:
    input:
        histories=lambda wildcards: histories(runs_of(wildcards.experiment)),
    output:
        **tables(
            results="{experiment}_results.csv",
            tests="{experiment}_tests.csv",
            curves="{experiment}_curves.csv",
        ),
    log:
        f"{LOGS}/summarise_{{experiment}}.log",
    wildcard_constraints:
        experiment="experiment[123]",
    conda:
        ENV
    resources:
        mem_mb=2000,
        runtime=10,
    params:
        runs=lambda wildcards: [vars(run) for run in runs_of(wildcards.experiment)],
        code=code_fingerprint("trainlets.study.report.histories"),
    script:
        "../scripts/summarise.py"


BEYOND_RUNS = [RUNS["experiment1_low_k/B"], *runs_of("beyond")]


use rule summarise as summarise_beyond with:
    input:
        histories=histories(BEYOND_RUNS),
    output:
        **tables(
            results="beyond_results.csv",
            tests="beyond_tests.csv",
            curves="beyond_curves.csv",
            effects="beyond_effects.csv",
        ),
    log:
        f"{LOGS}/summarise_beyond.log",
    params:
        runs=[vars(run) for run in BEYOND_RUNS],


rule evaluate_experiment1:
    input:
        models=models(runs_of("experiment1")),
    output:
        **tables(
            similarity="experiment1_similarity.csv",
            nonzeros="experiment1_nonzeros.csv",
            published="fig10_inner_products.csv",
        ),
    log:
        f"{LOGS}/evaluate_experiment1.log",
    conda:
        ENV
    resources:
        mem_mb=max(run.memory_mb(1) for run in runs_of("experiment1")),
        runtime=60,
    params:
        runs=[vars(run) for run in runs_of("experiment1")],
        code=code_fingerprint(
            "trainlets.study.report.evaluation", "trainlets.study.report.published"
        ),
    script:
        "../scripts/evaluate_structure.py"


COUNTS = coefficient_counts(config["evaluation"]["percentages"])
# Experiment 2's other runs only measure time. Figure 20 sets its two beside Experiment 3's.
RIVALS = [
    run for run in runs_of("experiment2") if not run.bound_by_time and run.label != "OMP_parallel"
]

for experiment, own, others in [
    ("experiment2", RIVALS, []),
    ("experiment3", runs_of("experiment3"), [RUNS["experiment2/SP"], RUNS["experiment2/OMP"]]),
]:

    rule:
        name:
            f"evaluate_{experiment}"
        input:
            split=SPLIT,
            cfd=CFD_STORE if experiment == "experiment3" else [],
            models=models(own + others),
        output:
            **tables(
                errors=f"{experiment}_errors.csv",
                compression=f"{experiment}_compression.csv",
                atoms=f"{experiment}_atoms.csv",
                uses=f"{experiment}_uses.csv",
                pictures=f"{experiment}_atom_pictures.npz",
                reconstructions=f"{experiment}_reconstructions.npz",
            ),
        log:
            f"{LOGS}/evaluate_{experiment}.log",
        conda:
            ENV
        threads: max(1, workflow.cores // 2)
        resources:
            mem_mb=lambda wildcards, threads, runs=own + others: (
                2000 + max(run.memory_mb(threads, COUNTS[-1]) for run in runs)
            ),
            runtime=max(60, own[0].test // 2),
            gpu=GPUS,
        params:
            runs=[vars(run) for run in own + others],
            counts=COUNTS,
            atoms_shown=config["evaluation"]["atoms_shown"],
            pca_faces=config["evaluation"]["pca_faces"],
            device=config["device"],
            code=code_fingerprint(
                "trainlets.study.report.evaluation", "trainlets.study.report.data", *DEVICE_CODE
            ),
        script:
            "../scripts/evaluate_coding.py"
