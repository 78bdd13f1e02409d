"""A card's own `PipeUtilization.csv`."""

from pathlib import Path
from statistics import fmean

from ascend_sim.errors import SimError
from ascend_sim.importers.table import DURATION_COLUMNS, PIPE_COLUMNS, Table, open_lines
from ascend_sim.inputs.guard import note_input


def read_card(path: Path) -> dict[str, float]:
    """Mean times over the cores, by result key. `path` is the file, or the folder that `msprof op` wrote."""
    if path.is_dir():
        note_input(path)  # its other files are measurements too
        files = sorted(path.rglob("PipeUtilization*.csv"))
        if len(files) != 1:
            raise SimError(f"{path}: it holds {len(files)} PipeUtilization files, not 1; name the file itself")
        path = files[0]
    with open_lines(path) as lines:
        table = Table(path, lines, ("aic_time", "aiv_time", *PIPE_COLUMNS["cube_us"]))
        if table.column(*DURATION_COLUMNS):
            raise SimError(f"{path}: it has a row per launch, not per core; run it as the scenario file instead")
        rows = list(table.rows)
    if core := table.column("block_id"):  # leaves out a row of totals or means added in a spreadsheet
        rows = [(line, row) for line, row in rows if row[core.place :] and row[core.place].lstrip()[:1].isdecimal()]

    def means(*names: str) -> list[float]:
        """Of the first of these columns that has values: a vector kernel leaves the cube core's empty."""
        for column in filter(None, map(table.column, names)):
            if values := [value for line, row in rows if (value := table.number(line, row, column)) is not None]:
                return [fmean(values)]
        return []

    on_vector = {"core_time_us": "aiv_time", "mte2_us": "aiv_mte2_time", "scalar_us": "aiv_scalar_time"}
    times = {key: mean for key, names in PIPE_COLUMNS.items() for mean in means(*names, on_vector.get(key, names[0]))}
    if not times.keys() - {"core_time_us"}:
        raise SimError(f"{path}: it has no pipe times; give the PipeUtilization.csv of `msprof op`")
    return times
