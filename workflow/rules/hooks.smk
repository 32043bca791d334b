# Around the jobs: the checks and the cost before them, a line for each, and the findings after.
from trainlets.study.config.preflight import check_device, check_faces
from trainlets.study.findings import as_lines
from trainlets.study.jobs.forecast import Due, forecast
from trainlets.study.jobs.terminal import after_dry_run, shorten_output
from trainlets.study.report.descriptions import describe_run
from trainlets.study.tables import read_table


def due_jobs():
    # At the end of a dry run they count as finished.
    return [*workflow.dag.needrun_jobs(), *workflow.dag.finished_jobs]


def check_before_starting(due):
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


def say_forecast():
    jobs = due_jobs()
    due = Due(
        outputs=[Path(file) for job in jobs for file in job.output],
        runs=[COSTED[job.params.run.name] for job in jobs if "run" in job.params.keys()],
        lighter=[LIGHTER for job in jobs if job.rule.name == "lighter"],
        evaluated=[
            [COSTED[run.name] for run in job.params.runs]
            for job in jobs
            if "counts" in job.params.keys()
        ]
        + [
            [run for run in runs_to_record(job.wildcards) if is_coded(run) and not run.same_run_as]
            for job in jobs
            if job.rule.name == "record_run" and is_coded(leader_of(job.wildcards))
        ],
        crops=any(job.rule.name == "crop_faces" for job in jobs),
    )
    if SCALE != "quick" and (due.runs or due.crops):
        lines = forecast(due, config, RUNS, PLANS["faces"], Path(FACE_SUMMARY), workflow.cores)
        logger.warning("\n".join(lines))
    if PUBLISHING:
        for line in CONTENTS.processor_warnings(due.runs):
            logger.warning(line)


def say_plan():
    due = {job.params.run.name for job in due_jobs() if "run" in job.params.keys()}
    for name in filter(due.__contains__, RUNS):
        logger.info(f"Training {describe_run(RUNS[name])}")
    say_forecast()


def say_findings():
    made = {str(file) for job in workflow.dag.jobs for file in job.output}
    lines = []
    if f"{RESULTS}/claims.html" in made:
        lines += as_lines(read_table(f"{RESULTS}/claims.csv")) + [""]
        if f"{RESULTS}/reference_check.csv" in made:
            lines.append("This installation gives the reference values.")
        lines.append(f"Open {RESULTS}/claims.html for the evidence behind each verdict.")
    if made & set(figure_files()):
        lines.append(f"The figures are in {FIGURES}/.")
    if any(job.rule.name == "redraw" for job in workflow.dag.jobs):
        lines.append(Path(REDRAW_LOG).read_text(encoding="utf-8").strip())
    logger.info("\n".join(lines))


if workflow.is_main_process and workflow.output_settings.dryrun:
    after_dry_run(logger, say_plan)
elif workflow.is_main_process and not workflow.output_settings.verbose:
    shorten_output(logger)


onstart:
    say_forecast()
    check_before_starting(due_jobs())
    # With a limit on the rate of jobs, each finished one leaves a timer that wakes the scheduler
    # every second. After a hundred, that takes a fifth of a core from the timed runs.
    if not workflow.non_local_exec:
        workflow.scheduler.job_rate_limiter = None


onsuccess:
    say_unused_stores()
    if not workflow.touch:
        say_findings()
