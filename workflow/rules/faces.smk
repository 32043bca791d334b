from trainlets.faces.download import COLLECTIONS
from trainlets.faces.fetch import MODELS
from trainlets.faces.planning import crop_options, plan_stores

PLANS = plan_stores(config)
MODEL_FILES = config["faces"]["models"] or (
    expand("data/models/{model}", model=MODELS)
    if config["faces"]["detector"] == "mediapipe"
    else []
)

STORE = f"data/stores/{NAME}.faces.store"
CFD_STORE = f"data/stores/{NAME}.cfd.store" if "cfd" in PLANS else []
SPLIT = f"{RESULTS}/faces/split.npz"
FACE_SAMPLES = f"{RESULTS}/faces/samples.npz"
FACE_SUMMARY = f"{RESULTS}/faces/summary.json"
CONTACT_SHEET = f"{RESULTS}/faces/contact_sheet.png"
FACE_TARGETS = [SPLIT, FACE_SAMPLES, FACE_SUMMARY, CONTACT_SHEET]
FACE_TARGETS += [CFD_STORE] if CFD_STORE else []


# A cluster's compute nodes often have no network.
localrules:
    fetch_orl,
    fetch_models,
    download_collection,


rule fetch_orl:
    output:
        "data/downloads/orl.tar",
    log:
        "data/logs/fetch_orl.log",
    conda:
        ENV
    resources:
        mem_mb=300,
        runtime=10,
    params:
        what="orl",
    script:
        "../scripts/fetch.py"


rule fetch_models:
    output:
        expand("data/models/{model}", model=MODELS),
    log:
        "data/logs/fetch_models.log",
    conda:
        ENV
    resources:
        mem_mb=300,
        runtime=10,
    params:
        what="models",
    script:
        "../scripts/fetch.py"


# No `params`: a new mirror of the same archive is no reason to fetch gigabytes again.
rule download_collection:
    output:
        archive="data/downloads/{collection}.tar",
    log:
        "data/logs/download_{collection}.log",
    wildcard_constraints:
        collection="|".join(COLLECTIONS),
    conda:
        ENV
    resources:
        mem_mb=300,
        runtime=12 * 60,
    script:
        "../scripts/download_collection.py"


rule crop_faces:
    input:
        archives=lambda w: expand("data/downloads/{name}.tar", name=PLANS[w.store].collections),
        models=lambda w: MODEL_FILES,
    output:
        link=f"data/stores/{NAME}.{{store}}.store",
    log:
        f"{LOGS}/crop_{{store}}.log",
    wildcard_constraints:
        store="|".join(PLANS),
    conda:
        ENV
    threads: workflow.cores
    resources:
        mem_mb=lambda w, threads: PLANS[w.store].memory_mb(threads),
        runtime=lambda w, threads: PLANS[w.store].minutes(threads),
    params:
        paths=lambda w: PLANS[w.store].paths,
        signatures=lambda w: PLANS[w.store].signatures,
        options=crop_options(config["faces"]),
        code=code_fingerprint("trainlets.faces.build"),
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
        code=code_fingerprint("trainlets.faces.splits"),
    script:
        "../scripts/split_faces.py"
