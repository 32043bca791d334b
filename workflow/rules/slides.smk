from trainlets.io.images.eight_bit import list_photos
from trainlets.study.slides.job_memory import slides_memory_mb

SLIDES = config["slides"]
SLIDES_PHOTOS = [SLIDES["photos"]] if isinstance(SLIDES["photos"], str) else SLIDES["photos"]
SLIDES_TABLES = tables(
    replacement="slides_replacement.csv",
    shrinking="slides_shrinking.csv",
    subspace="slides_subspace.csv",
)
SLIDES_CLAIMS = f"{RESULTS}/claims/slides.csv"


# A job of its own, so that photos which will not do cost no earlier table.
rule slides_patches:
    input:
        photos=lambda wildcards: [
            as_input(photo) for path in SLIDES_PHOTOS or [] for photo in list_photos(path)
        ],
    output:
        pool=f"{RESULTS}/slides/patches.npy",
    log:
        f"{LOGS}/slides_patches.log",
    conda:
        ENV
    resources:
        mem_mb=2000,
        runtime=60,
    params:
        own_photos=bool(SLIDES_PHOTOS),
        size=SLIDES["patch_size"],
        needed=SLIDES["patches"],
        code=job_code("slides_patches", "trainlets.study.slides.data"),
    script:
        "../scripts/slides_patches.py"


rule slides_replacement:
    input:
        pool=rules.slides_patches.output.pool,
    output:
        history=SLIDES_TABLES["replacement"],
        table=report(
            f"{TABLES}/slides_table.csv",
            category="Slides",
            labels={"figure": "Final RMSE by replacement, as CSV"},
        ),
    log:
        f"{LOGS}/slides_replacement.log",
    conda:
        ENV
    threads: 16
    resources:
        mem_mb=lambda wildcards, threads: slides_memory_mb(SLIDES, threads),
        runtime=60,
    params:
        settings=SLIDES,
        code=job_code(
            "slides_replacement",
            "trainlets.study.slides.replacement",
            "trainlets.study.slides.final_errors",
        ),
    script:
        "../scripts/slides_replacement.py"


rule slides_sizes:
    output:
        shrinking=SLIDES_TABLES["shrinking"],
        subspace=SLIDES_TABLES["subspace"],
    log:
        f"{LOGS}/slides_sizes.log",
    conda:
        ENV
    resources:
        mem_mb=1000,
        runtime=30,
    params:
        runs=SLIDES["runs"],
        code=job_code("slides_sizes", "trainlets.study.slides.size_reduction"),
    script:
        "../scripts/slides_sizes.py"


rule slides_claims:
    input:
        **SLIDES_TABLES,
    output:
        claims=SLIDES_CLAIMS,
    log:
        f"{LOGS}/slides_claims.log",
    localrule: True
    conda:
        ENV
    resources:
        mem_mb=1000,
        runtime=5,
    params:
        code=job_code("slides_claims", "trainlets.study.slides.claims"),
    script:
        "../scripts/slides_claims.py"
