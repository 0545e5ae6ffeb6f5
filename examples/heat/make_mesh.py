"""make_mesh.py CELLS FILE: meshes the unit square with CELLS by CELLS pairs of triangles."""
import sys
from collections.abc import Iterator


def mesh_lines(cells: int) -> Iterator[str]:
    def label(column: int, row: int) -> int:
        # As in a mesher's output, labels have gaps, so they cannot serve as indexes.
        return 10_000 * (row + 1) + column

    for row in range(cells + 1):
        for column in range(cells + 1):
            place = "edge" if {row, column} & {0, cells} else "inside"
            yield f"node {label(column, row)} {column / cells} {row / cells} {place}\n"
    for row in range(cells):
        for column in range(cells):
            low, high = label(column, row), label(column + 1, row + 1)
            yield f"element {low} {label(column + 1, row)} {high}\n"
            yield f"element {low} {high} {label(column, row + 1)}\n"


if __name__ == "__main__":
    with open(sys.argv[2], "w") as output:
        output.writelines(mesh_lines(int(sys.argv[1])))
