"""What `load_runs` makes of a folder."""

import figures


def curves(path, *columns, **options):
    return figures.load_runs(path, **options)["curves"][list(columns)].values.tolist()


def identities(path, **options):
    return sorted(figures.load_runs(path, **options)["runs"][["method", "task", "seed"]].values.tolist())


def means(path, **options):
    """Each method's mean final score and its number of runs, on the only task."""
    estimates = figures.results_table(path, aggregates=[], **options).estimates
    return {row.series: (row.y, row.n) for row in estimates.itertuples()}


def column(values):
    return "".join(f"{value}\n" for value in values)


def last_points(output, *columns):
    last = output.estimates.groupby("series").last()
    return {series: row[list(columns)].tolist() for series, row in last.iterrows()}
