from trainlets.io.photos import list_photos
from trainlets.study.report.plan import slides_memory_mb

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
        code=code_fingerprint("trainlets.study.slides.data"),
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
        code=code_fingerprint("trainlets.study.slides.replacement", "trainlets.study.slides.table"),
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
        code=code_fingerprint("trainlets.study.slides.sizes"),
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
        code=code_fingerprint("trainlets.study.slides.claims"),
    script:
        "../scripts/slides_claims.py"


SLIDES_RUNS = f"{SLIDES['runs']} run{'s' * (SLIDES['runs'] > 1)} (the slides: 10)"
ON_PATCHES = dict(
    category="Slides",
    data=(
        f"{SLIDES['patches']:,} patches of "
        + ("your own photos" if SLIDES_PHOTOS else "PyWavelets' three photos")
        + f", s = {SLIDES['nonzeros']}, {SLIDES['iterations']} iterations, {SLIDES_RUNS}"
    ),
)
SLIDES_SIZES = sorted(SLIDES["atoms"])
LARGEST, MIDDLE = SLIDES_SIZES[-1], SLIDES_SIZES[len(SLIDES_SIZES) // 2]
BANDS = "Lines are means over the runs, and bands span the lowest run to the highest."

declare_figure(
    "slides_table",
    "slides:draw_table",
    tables={"table": "slides_table.csv"},
    title="Final RMSE with each replacement strategy",
    caption="The slides used other photos: compare the orderings, not the digits.",
    **ON_PATCHES,
)
declare_figure(
    "slides_descent",
    "slides:draw_descent",
    tables={"history": "slides_replacement.csv"},
    title="Error descent with each replacement strategy",
    caption=f"The training error after each update. {BANDS}",
    panels=[("ksvd", LARGEST), ("aksvd", MIDDLE)],
    **ON_PATCHES,
)
declare_figure(
    "slides_unused",
    "slides:draw_unused",
    tables={"history": "slides_replacement.csv"},
    title="Is an unused atom never picked up again?",
    caption=f"A dropped atom is zero and cannot return; a kept one can. {BANDS}",
    update="aksvd",
    atoms=MIDDLE,
    **ON_PATCHES,
)
declare_figure(
    "slides_shrinking",
    "slides:draw_shrinking",
    tables={"table": "slides_shrinking.csv"},
    title="Size reduction as a start for plain AK-SVD",
    caption=f"The data and the calibrated penalties were chosen to give the slides' 54. {BANDS}",
    category="Slides",
    data=f"1,500 signals of length 20, each 3 of 50 planted atoms, at 20 dB, {SLIDES_RUNS}",
)
for entries, seen in {"full": "full data", "missing": "half of the entries missing"}.items():
    declare_figure(
        f"slides_subspace_{entries}",
        "slides:draw_subspace",
        tables={"table": "slides_subspace.csv"},
        title=f"Finding a subspace, with {seen}",
        caption=f"""Solid errors count every entry. The noise level was chosen to give the slides'
            SVD error, and the calibrated penalties suit only these data. {BANDS}""",
        category="Slides",
        data=f"2,000 signals of length 50 in 4 dimensions, noise 0.28, {SLIDES_RUNS}",
        missing=entries == "missing",
    )

SLIDES_TARGETS = [*figure_files("slides_"), SLIDES_CLAIMS]
