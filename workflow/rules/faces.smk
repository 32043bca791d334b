from trainlets.faces.photos.public_collections import COLLECTIONS
from trainlets.faces.photos.orl_and_models import MODELS
from trainlets.faces.planning import DOWNLOADS, MODEL_FOLDER, plan_stores

PLANS = plan_stores(config)

STORE = f"data/stores/{NAME}.faces.store"
CFD_STORE = f"data/stores/{NAME}.cfd.store" if "cfd" in PLANS else []
SPLIT = f"{RESULTS}/faces/split.npz"
FACE_SAMPLES = f"{RESULTS}/faces/samples.npz"
FACE_SUMMARY = f"{RESULTS}/faces/summary.json"
CONTACT_SHEET = f"{RESULTS}/faces/contact_sheet.png"
FACE_TARGETS = [SPLIT, FACE_SAMPLES, FACE_SUMMARY, CONTACT_SHEET]
FACE_TARGETS += [CFD_STORE] if CFD_STORE else []


# Snakemake deletes a job's outputs, so a file that is here, perhaps the user's own, has no rule.
ABSENT_COLLECTIONS = [
    each.file for each in COLLECTIONS.values() if each.url and not (DOWNLOADS / each.file).exists()
]
FETCHES = {"orl": [DOWNLOADS / "orl.tar"], "models": [MODEL_FOLDER / name for name in MODELS]}


include: "stores.smk"


# These rules are local, since a cluster's compute nodes often have no network.
for what, files in FETCHES.items():
    if absent := [str(file) for file in files if not file.exists()]:

        rule:
            name:
                f"fetch_{what}"
            output:
                absent,
            log:
                f"data/logs/fetch_{what}.log",
            priority: BEFORE_TRAINING
            localrule: True
            conda:
                ENV
            resources:
                mem_mb=300,
                runtime=10,
            params:
                what=what,
            script:
                "../scripts/fetch_orl_or_models.py"


if ABSENT_COLLECTIONS:

    rule download_collection:
        output:
            # `update` spares a copy that the user puts there while the job waits its turn.
            archive=update("data/downloads/{file}"),
        log:
            "data/logs/download_{file}.log",
        wildcard_constraints:
            file="|".join(map(re.escape, ABSENT_COLLECTIONS)),
        localrule: True
        conda:
            ENV
        resources:
            mem_mb=300,
            runtime=12 * 60,
        script:
            "../scripts/download_collection.py"


rule crop_faces:
    input:
        request=lambda w: request(w.store),
        fetched=lambda w: ancient(PLANS[w.store].downloads + PLANS[w.store].fetched_models),
    output:
        link=f"data/stores/{NAME}.{{store}}.store",
    log:
        f"{LOGS}/crop_{{store}}.log",
    wildcard_constraints:
        store="|".join(PLANS),
    priority: BEFORE_TRAINING
    conda:
        ENV
    # A small collection is done before more workers have started, and would only wait for cores.
    threads: lambda w: workflow.cores if PLANS[w.store].megabytes > 20 else 1
    resources:
        mem_mb=lambda w, threads: PLANS[w.store].memory_mb(threads),
        runtime=lambda w, threads: PLANS[w.store].minutes(threads),
    params:
        code=job_code("crop_faces"),
    script:
        "../scripts/crop_faces.py"


rule split_faces:
    input:
        store=STORE,
    output:
        split=SPLIT,
        summary=FACE_SUMMARY,
        samples=FACE_SAMPLES,
        contact_sheet=report(CONTACT_SHEET, "../report/contact_sheet.rst", category="Data"),
    log:
        f"{LOGS}/split_faces.log",
    conda:
        ENV
    resources:
        mem_mb=lambda w: PLANS["faces"].memory_mb(0),
        runtime=10,
    params:
        sources=lambda w: PLANS["faces"].names,
        by=config["split"],
        n_test=config["faces"]["n_test"],
        per_person=config["faces"]["test_per_person"],
        seed=config["faces"]["seed"],
        code=job_code("split_faces", "trainlets.faces.splits"),
    script:
        "../scripts/split_faces.py"
