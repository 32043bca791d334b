# The whole study. config/README.md describes the settings, docs/figures.md the outputs.


configfile: f"{workflow.basedir}/config/quick.yaml"


if config["scale"] in ("medium", "paper"):

    configfile: f"{workflow.basedir}/config/{config['scale']}.yaml"


include: "workflow/rules/common.smk"
include: "workflow/rules/faces.smk"
include: "workflow/rules/training.smk"
include: "workflow/rules/evaluation.smk"
include: "workflow/rules/slides.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/claims.smk"
include: "workflow/rules/publishing.smk"
include: "workflow/rules/hooks.smk"


rule all:
    default_target: True
    input:
        FACE_TARGETS + figure_files() + [SLIDES_CLAIMS] + CHECK_TARGETS,


for target, files in {
    "faces": FACE_TARGETS + figure_files(Section.DATA),
    "experiment1": figure_files(Section.EXPERIMENT1),
    "experiment2": figure_files(Section.EXPERIMENT2),
    "experiment3": figure_files(Section.EXPERIMENT3),
    "slides": figure_files(Section.SLIDES) + [SLIDES_CLAIMS],
    "beyond": figure_files(Section.BEYOND),
    "own": figure_files(Section.OWN),
    "figures": figure_files(),
    "check": CHECK_TARGETS,
}.items():

    rule:
        name:
            target
        input:
            files,
