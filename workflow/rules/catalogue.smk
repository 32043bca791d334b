def k_of(group):
    return RUNS[f"{group}/B"].settings["atom_nonzeros"]


def names_in(group, keep=lambda run: True):
    return [run.name for run in RUNS.values() if run.group == group and keep(run)]


def variant_in_words(run):
    """Say how one of the report's variants differs from the others."""
    if run.label not in set("ABCDEFG"):
        return ""
    least, subset = map(run.settings.get, ("min_atom_nonzeros", "clearing_subset"))
    words = [f"global, ≥ {least} each" if least else "atom-wise", "subset" if subset else "all"]
    return "the original" if run.label == "A" else "; clears ".join(words)


def declare_errors(name, experiment, runs, panels, **about):
    tables = {"curves": f"{experiment}_curves.csv"}
    about["caption"] += " A band is the standard deviation over seeds."
    if experiment == "experiment1":
        about["notes"] = {name: variant_in_words(RUNS[name]) for name in runs}
    declare_figure(name, "curves:draw_errors", tables=tables, runs=runs, panels=panels, **about)


def declare_compression(name, number, coder, groups=None, data=None, **about):
    declare_figure(
        name,
        "curves:draw_compression",
        tables={"compression": f"experiment{number}_compression.csv"},
        caption=f"""The error of coding unseen faces by {coder.upper()} with each final
        dictionary. Plain wavelets (the largest sym4 terms) and PCA (the first components) get as
        many coefficients.""",
        category=f"Experiment {number}",
        data=data or f"experiment{number}",
        coder=coder,
        groups=groups or [f"experiment{number}"],
        **about,
    )


def declare_atoms(name, number, panels, **about):
    declare_figure(
        name,
        "faces:draw_atoms",
        tables={"pictures": f"experiment{number}_atom_pictures.npz"},
        caption="""Atoms in order of the entropy of their gray levels, each stretched to its
        own range.""",
        category=f"Experiment {number}",
        data=f"experiment{number}",
        panels=panels,
        **about,
    )


BY_TIME = [("seconds", "train"), ("seconds", "test")]
BY_BOTH = [("seconds", "test"), ("examples", "test")]
BOTH_K = {group: f"k = {k_of(group)}" for group in ("experiment1_low_k", "experiment1_high_k")}
BOTH_DICTIONARIES = {"OMP": "Trained with OMP", "SP": "Trained with SP"}
ATOMS = RUNS["experiment1_low_k/B"].settings["n_components"]
SHOWN = config["evaluation"]["atoms_shown"]
PARAMETERS = {
    "train": "Training faces",
    "test": "Test faces",
    "n_components": "Atoms (m)",
    "atom_nonzeros": "Non-zeros per atom (k)",
    "n_nonzero_coefs": "Non-zeros per face (p)",
    "n_sweeps": "Sweeps",
    "batch_size": "Batch size",
    "pursuit": "Pursuit",
    "test_pursuit": "Pursuit for testing",
    "clearings_per_sweep": "Clearings per sweep",
    "clearing_subset": "Atoms that clearing inspects",
    "seeds": "Seeds",
}

declare_figure(
    "fig04_faces",
    "faces:draw_samples",
    tables={"samples": "fig04_samples.npz"},
    title="Figure 4. Random photos and their crops",
    caption="Photos drawn at random from the collection, and the faces cropped from them.",
    category="Data",
    data="faces",
)

declare_figure(
    "fig05_experiment1_parameters",
    "cells:draw_table",
    tables={"table": "fig05_parameters.csv"},
    title="Figure 5. Experiment 1: parameters",
    caption="A is the algorithm before the report's changes. B to G vary thresholding and clearing.",
    category="Experiment 1",
    data="faces",
    panels=BOTH_K,
    rows=PARAMETERS
    | {
        "update": "Step",
        "clearing": "Clearing",
        "thresholding": "Thresholding",
        "min_atom_nonzeros": "Fewest non-zeros in an atom",
    },
)
for group, part, curves, histograms in zip(BOTH_K, ("low_k", "high_k"), (6, 7), (8, 9)):
    declare_errors(
        f"fig0{curves}_error_{part}",
        "experiment1",
        names_in(group),
        BY_TIME,
        title=f"Figure {curves}. Experiment 1: error with {BOTH_K[group]}",
        caption="""A is the original algorithm. B and C threshold each atom; D and E threshold
        globally with a low minimum per atom, F and G with a high one. C, E and G clear a random
        subset of the atoms.""",
        category="Experiment 1",
        data=group,
    )
    declare_figure(
        f"fig0{histograms}_nonzeros_{part}",
        "histograms:draw_nonzeros",
        tables={"nonzeros": "experiment1_nonzeros.csv"},
        title=f"Figure {histograms}. Experiment 1: non-zeros per atom with {BOTH_K[group]}",
        caption="How global thresholding shares the non-zeros among the atoms, on a log scale.",
        category="Experiment 1",
        data=group,
        group=group,
    )
declare_figure(
    "fig10_inner_products",
    "cells:draw_table",
    tables={"table": "fig10_inner_products.csv"},
    title=f"Figure 10. Experiment 1: inner products between the {ATOMS:,} atoms",
    caption="""Absolute inner products of distinct unit atoms, beside the report's. The report
    does not define its mean, so both readings of it are given.""",
    category="Experiment 1",
    data="faces",
    panels=BOTH_K,
    digits=".4f",
    rows={
        "highest": "Highest",
        "published_highest": "    in the report",
        "highest_50": "Mean of the 50 highest",
        "published_highest_50": "    in the report",
        "mean_of_pairs": "Mean over all pairs",
        "mean_of_largest": "Mean of each atom's largest",
        "published_mean": "    the report's “mean”",
    },
)
declare_errors(
    "fig11_error_larger",
    "experiment1",
    names_in("experiment1_larger"),
    BY_TIME,
    title="Figure 11. Experiment 1: error with more faces and atoms",
    caption="Atom-wise thresholding (C) against global thresholding with a high minimum (G).",
    category="Experiment 1",
    data="experiment1_larger",
)

declare_figure(
    "fig12_experiment2_parameters",
    "cells:draw_table",
    tables={"table": "fig12_parameters.csv"},
    title="Figure 12. Experiment 2: parameters",
    caption="""SP and OMP are the report's pairing. OMP_parallel gets SP's threads, and the runs
    without a Gram matrix get a time budget.""",
    category="Experiment 2",
    data="experiment2",
    panels={"experiment2": "Run"},
    rows=PARAMETERS
    | {
        "tests_per_sweep": "Tests per sweep",
        "threads": "Threads",
        "use_gram": "Gram matrix",
        "max_time": "Time budget (s)",
        "sp_cg_iter": "CGLS iterations of SP",
        "sp_max_iter": "Most iterations of SP",
    },
)
declare_errors(
    "fig13_omp_vs_sp_error",
    "experiment2",
    names_in("experiment2", lambda run: not run.label.endswith("_no_Gram")),
    [*BY_TIME, ("examples", "test")],
    title="Figure 13. Experiment 2: error with OMP and with SP",
    caption="""Training error is by each run's own pursuit, test error by SP for all. The
    report's table stops SP at its fifth sweep, which is ringed; its text goes on to eight.""",
    category="Experiment 2",
    data="experiment2",
    ringed={"experiment2/SP": 5},
)
declare_compression(
    "fig14_compression_sp", 2, "sp", title="Figure 14. Experiment 2: compression, coded by SP"
)
declare_compression(
    "fig15_compression_omp", 2, "omp", title="Figure 15. Experiment 2: compression, coded by OMP"
)
declare_atoms(
    "fig16_atoms",
    2,
    BOTH_DICTIONARIES,
    title=f"Figure 16. Experiment 2: the {SHOWN} atoms of highest entropy",
)
declare_figure(
    "fig17_atom_use",
    "histograms:draw_uses",
    tables={"uses": "experiment2_uses.csv"},
    title="Figure 17. Experiment 2: use of the atoms",
    caption="How many test faces use each atom when SP codes them with the training non-zeros.",
    category="Experiment 2",
    data="experiment2",
)
declare_atoms(
    "fig18_next_atoms",
    2,
    {"SP, next": "Trained with SP"},
    title=f"Figure 18. Experiment 2: the next {SHOWN} atoms by entropy",
)

declare_compression(
    "fig19_compression_sp", 3, "sp", title="Figure 19. Experiment 3: compression, coded by SP"
)
declare_compression(
    "fig20_overall_compression",
    3,
    "sp",
    groups=["experiment2", "experiment3"],
    data="overall",
    title="Figure 20. Experiments 2 and 3 on the same unseen faces, coded by SP",
)
declare_compression(
    "fig21_compression_omp", 3, "omp", title="Figure 21. Experiment 3: compression, coded by OMP"
)
declare_atoms(
    "fig22_atoms",
    3,
    BOTH_DICTIONARIES,
    title=f"Figure 22. Experiment 3: the {SHOWN} atoms of highest entropy",
)
for index, number in enumerate((23, 24, 25)):
    declare_figure(
        f"fig{number}_reconstructions",
        "faces:draw_reconstructions",
        tables={"reconstructions": "experiment3_reconstructions.npz"},
        title=f"Figure {number}. Experiment 3: faces rebuilt with each dictionary",
        caption="Unseen faces coded by SP, with the dictionaries that SP and OMP trained.",
        category="Experiment 3",
        data="experiment3",
        runs=["SP", "OMP"],
        first=3 * index,
    )

declare_errors(
    "beyond_adaptive_vs_published",
    "beyond",
    ["experiment1_low_k/B", *names_in("beyond_learners")],
    BY_BOTH,
    notes={"experiment1_low_k/B": "the published update"},
    title="The adaptive update against the published one",
    caption="""Experiment 1's run B beside the adaptive update, with OMP and with order-recursive
    pursuit (the library's defaults). OMP measures the test error of all.""",
    category="Beyond",
    data="experiment1_low_k",
)
declare_errors(
    "beyond_parallel_omp_vs_sp",
    "experiment2",
    ["experiment2/SP", "experiment2/OMP_parallel"],
    BY_BOTH,
    title="OMP against SP on equal threads",
    caption="The comparison that the report left for later. SP measures the test error of both.",
    category="Beyond",
    data="experiment2",
)
VARIED = {
    "atom_nonzeros": "Non-zeros per atom, k",
    "n_components": "Atoms, m",
    "n_nonzero_coefs": "Non-zeros per face, p",
    "max_similarity": "Similarity above which an atom goes",
    "min_uses": "Uses below which an atom goes",
}
for name, title, settings in [
    ("replacement", "Replacement strategies inside OSDL", {"clearing": "Replacement strategy"}),
    ("settings", "The effect of sizes and clearing thresholds", VARIED),
]:
    settings = {key: text for key, text in settings.items() if config["beyond"]["vary"].get(key)}
    if settings:
        declare_figure(
            f"beyond_{name}",
            "curves:draw_effects",
            tables={"effects": "beyond_effects.csv"},
            title=title,
            caption="""The published update with one setting changed at a time. The square is the
            unchanged run; a bar is the standard deviation over seeds.""",
            category="Beyond",
            data="beyond_effects",
            settings=settings,
        )
