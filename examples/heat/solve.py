"""solve.py FILE: the steady temperature of an evenly heated plate with cold edges."""
import sys

import fem  # type: ignore[import]


def load_mesh(path: str) -> fem.Mesh:
    mesh = fem.Mesh()
    with open(path) as lines:
        for line in lines:
            kind, *fields = line.split()
            if kind == "node":
                label, x, y, place = fields
                mesh.add_node(int(label), float(x), float(y), place == "edge")
            else:
                corners = [int(field) for field in fields]
                mesh.add_element(*corners)
    return mesh


def main() -> None:
    mesh = load_mesh(sys.argv[1])
    temperatures = mesh.solve()
    print(f"{len(temperatures)} nodes, peak temperature {max(temperatures):.4f}")


if __name__ == "__main__":
    main()
