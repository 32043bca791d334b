# No rule writes into a folder named by `tables`, so a redraw from it can start nothing else.
SOURCE = as_input(config["tables"]) if config["tables"] else TABLES

for figure_name, figure in DECLARED_FIGURES.items():
    # A group's name stands for its sentence in data.json; any other text is the sentence.
    on_faces = figure["data"] in {"faces", "overall", *(run.group for run in RUNS.values())}

    rule:
        name:
            figure_name
        input:
            **{key: f"{SOURCE}/{file}" for key, file in figure["tables"].items()},
            **({"census": f"{SOURCE}/data.json"} if on_faces else {}),
        output:
            png=report(
                f"{FIGURES}/{figure_name}.png",
                caption="../report/figure.rst",
                category=figure["category"],
                labels={"figure": re.sub(r"^Figure (\d)\.", r"Figure 0\1.", figure["title"])},
            ),
            pdf=f"{FIGURES}/{figure_name}.pdf",
        log:
            f"{LOGS}/figures/{figure_name}.log",
        localrule: True
        conda:
            ENV
        resources:
            mem_mb=1000,
            runtime=5,
        params:
            figure=figure,
            scale=SCALE,
            code=code_fingerprint(f"trainlets.plots.{figure['plot'].partition(':')[0]}"),
        script:
            "../scripts/draw.py"
