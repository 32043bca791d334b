"""The report on OSDL: its runs, their evaluation, its claims and its figures."""
