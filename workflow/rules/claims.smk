# The tables that the report's claims read, if the study has the runs behind them.
FROM_HISTORIES, FROM_CODING = [Table.RESULTS, Table.TESTS], [Table.ERRORS, Table.ATOMS]
CLAIM_TABLES = {
    kind.of(experiment): kind.file(experiment)
    for experiment, kinds, runs in [
        (
            Experiment.ONE,
            [*FROM_HISTORIES, Table.SIMILARITY, Table.NONZEROS],
            runs_of(Experiment.ONE),
        ),
        (Experiment.TWO, FROM_HISTORIES, runs_of(Experiment.TWO)),
        (Experiment.TWO, FROM_CODING, RIVALS),
        (Experiment.TWO, [Table.LIGHTER], LIGHTER),
        (Experiment.THREE, FROM_HISTORIES + FROM_CODING, runs_of(Experiment.THREE)),
    ]
    for kind in kinds
    if runs and config["judge"]
}
OPENING = f"{RESULTS}/claims/opening.rst"
REFERENCE = f"{workflow.basedir}/config/quick_reference.csv"
CHECK_TARGETS = [f"{RESULTS}/claims.csv", f"{RESULTS}/claims.html", f"{RESULTS}/provenance.html"]


# The HTML report opens on the findings, once there are some.
if Path(OPENING).exists():

    report: str(Path(OPENING).resolve())


rule claims:
    input:
        **tables(**CLAIM_TABLES),
        data=f"{TABLES}/data.json",
        slides=SLIDES_CLAIMS,
    output:
        claims=f"{RESULTS}/claims.csv",
    log:
        f"{LOGS}/claims.log",
    conda:
        ENV
    resources:
        mem_mb=1000,
        runtime=5,
    params:
        judge=config["judge"],
        code=job_code("claims", "trainlets.study.report.claims"),
    script:
        "../scripts/claims.py"


rule pages:
    input:
        claims=f"{RESULTS}/claims.csv",
        data=f"{TABLES}/data.json",
        template=f"{workflow.basedir}/workflow/report/pages.html.jinja",
        opening=f"{workflow.basedir}/workflow/report/opening.rst.jinja",
    output:
        claims=report(
            f"{RESULTS}/claims.html",
            caption="../report/claims.rst",
            category="Claims",
            labels={"page": "Every claim, with its verdict"},
        ),
        provenance=report(
            f"{RESULTS}/provenance.html",
            caption="../report/provenance.rst",
            category="Claims",
            labels={"page": "Versions, commit, settings and data"},
        ),
        record=f"{RESULTS}/provenance.json",
        opening=OPENING,
    log:
        f"{LOGS}/pages.log",
    conda:
        ENV
    resources:
        mem_mb=1000,
        runtime=5,
    params:
        settings=config,
        root=lambda wildcards: workflow.basedir,
        code=job_code("pages", "trainlets.study.provenance", "trainlets.study.findings"),
    script:
        "../scripts/pages.py"


# The reference values describe the quick scale as shipped, and no other study.
if is_stock(config, Path(workflow.basedir, "config", "quick.yaml")):
    CHECK_TARGETS.append(f"{RESULTS}/reference_check.csv")

    rule key_figures:
        input:
            **tables(
                compression=Table.COMPRESSION.file(Experiment.THREE),
                slides="slides_table.csv",
                data="data.json",
            ),
            results=[f"{TABLES}/{Table.RESULTS.file(each)}" for each in filter(runs_of, Experiment)],
        output:
            figures=f"{RESULTS}/key_figures.csv",
        log:
            f"{LOGS}/key_figures.log",
        conda:
            ENV
        resources:
            mem_mb=1000,
            runtime=5,
        params:
            bound_by_time=[str(run.name) for run in RUNS.values() if run.bound_by_time],
            code=job_code("key_figures", "trainlets.study.installation_check"),
        script:
            "../scripts/key_figures.py"

    rule check_reference:
        input:
            measured=f"{RESULTS}/key_figures.csv",
            reference=REFERENCE,
            # A mismatch stops the workflow, so let the claims be written first.
            claims=f"{RESULTS}/claims.html",
        output:
            comparison=f"{RESULTS}/reference_check.csv",
        log:
            f"{LOGS}/check_reference.log",
        priority: -1
        conda:
            ENV
        resources:
            mem_mb=1000,
            runtime=5,
        params:
            code=job_code("check_reference", "trainlets.study.installation_check"),
        script:
            "../scripts/check_reference.py"

    rule update_reference:
        input:
            measured=f"{RESULTS}/key_figures.csv",
        log:
            f"{LOGS}/update_reference.log",
        localrule: True
        conda:
            ENV
        params:
            reference=REFERENCE,
        shell:
            "cp {input.measured:q} {params.reference:q} 2> {log:q}"
