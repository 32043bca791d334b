# No rule writes into a folder named by `tables`, so a redraw from it can start nothing else.
SOURCE = as_input(config["tables"]) if config["tables"] else TABLES

for figure in ALL_FIGURES:

    rule:
        name:
            figure.name
        input:
            **{key: f"{SOURCE}/{file}" for key, file in figure.inputs.items()},
        output:
            **{kind: f"{FIGURES}/{figure.name}.{kind}" for kind in figure.formats[1:]},
            png=report(
                f"{FIGURES}/{figure.name}.png",
                caption="../report/figure.rst",
                category=str(figure.section),
                labels={"figure": re.sub(r"^Figure (\d)\.", r"Figure 0\1.", figure.title)},
            ),
        log:
            f"{LOGS}/figures/{figure.name}.log",
        localrule: True
        conda:
            ENV
        resources:
            mem_mb=1000,
            runtime=5,
        params:
            figure=figure,
            # Snakemake notices a change in a dictionary, but not in a `Figure`.
            recipe=figure.recipe,
            scale=SCALE,
            code=job_code("draw", type(figure).__module__, figure.plot.func.__module__),
        script:
            "../scripts/draw.py"
