"""What Snakemake's jobs need around them: logs, locks and a conda environment."""
