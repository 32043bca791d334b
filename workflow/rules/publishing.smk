# Nothing in the published folder is a job's output, so Snakemake never deletes it. A job's output
# is a receipt, and a target asks only for the receipts of the records that are not there.
import time

from trainlets.study.publishing.contents import Contents

REDRAW_LOG = "results/logs/redraw.log"


include: "receipts.smk"


rule redraw:
    log:
        REDRAW_LOG,
    localrule: True
    conda:
        ENV
    resources:
        mem_mb=2000,
        runtime=10,
    params:
        folder=config["publish"]["folder"],
        max_mb=config["publish"]["max_mb"],
    script:
        "../scripts/redraw.py"


if PUBLISHING:
    try:
        CONTENTS = Contents(config)
        CONTENTS.check()
    except ValueError as error:
        raise WorkflowError(str(error)) from None
    FACES = {"split": SPLIT, "orl": f"data/stores/{NAME}.orl.store"}

    # Before any training, so that other faces than the published runs' cost no run.
    rule describe_published:
        input:
            **FACES,
            summary=FACE_SUMMARY,
        output:
            touch(f"{RECEIPTS}/study.done"),
        log:
            f"{LOGS}/publish/study.log",
        priority: BEFORE_TRAINING
        conda:
            ENV
        threads: workflow.cores
        resources:
            mem_mb=2000,
            runtime=10,
        params:
            root=workflow.basedir,
            # So it runs each time, and so does any job whose receipt has outlived its record.
            asked=time.time_ns(),
        script:
            "../scripts/publish.py"

    # Before the next run is trained, so that an interruption costs one at most.
    rule record_run:
        input:
            **FACES,
            study=rules.describe_published.output,
            histories=lambda w: histories(runs_to_record(w)),
            models=lambda w: models(runs_to_record(w)),
        output:
            touch(f"{RECEIPTS}/{{group}}/{{label}}/seed{{seed}}.done"),
        log:
            f"{LOGS}/publish/{{group}}/{{label}}/seed{{seed}}.log",
        priority: BEFORE_TRAINING
        conda:
            ENV
        threads: lambda w: workflow.cores if leader_of(w).alone else 1
        resources:
            mem_mb=lambda w, threads: 2000 + costs.memory_mb(leader_of(w), threads, COUNTS[-1]),
            runtime=lambda w, threads: costs.minutes(
                costs.evaluation_seconds(runs_to_record(w), COUNTS, threads)
            ),
            gpu=GPUS,
        params:
            root=workflow.basedir,
            runs=lambda w: CONTENTS.together(leader_of(w), int(w.seed)),
        script:
            "../scripts/publish.py"

    rule record_baselines:
        input:
            **FACES,
            study=rules.describe_published.output,
        output:
            touch(f"{RECEIPTS}/{{experiment}}/baselines.done"),
        log:
            f"{LOGS}/publish/{{experiment}}/baselines.log",
        priority: BEFORE_TRAINING
        conda:
            ENV
        threads: workflow.cores
        resources:
            mem_mb=4000,
            runtime=30,
        params:
            root=workflow.basedir,
        script:
            "../scripts/publish.py"

    rule record_tables:
        input:
            unpack(tables_to_record),
            **FACES,
            study=rules.describe_published.output,
        output:
            touch(f"{RECEIPTS}/{{path}}.done"),
        log:
            f"{LOGS}/publish/{{path}}.log",
        wildcard_constraints:
            path=rf"slides|{Group.LIGHTER}/seed\d+",
        priority: BEFORE_TRAINING
        conda:
            ENV
        resources:
            mem_mb=1000,
            runtime=5,
        params:
            root=workflow.basedir,
            tables=lambda w: list(tables_to_record(w)),
        script:
            "../scripts/publish.py"

    for name, paths in {"": CONTENTS.needed(), **CONTENTS.targets()}.items():

        rule:
            name:
                rule_name("publish", name).rstrip("_")
            input:
                lambda wildcards, paths=paths: receipts(paths),
