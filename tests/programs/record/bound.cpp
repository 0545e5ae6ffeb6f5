// An extension whose functions all enter through pybind11's one dispatcher.
#include <pybind11/pybind11.h>

#include "burn.h"

struct Solver {};

PYBIND11_MODULE(bound, module) {
  module.def("assemble", [](double seconds) { burn(seconds); });
  pybind11::class_<Solver>(module, "Solver")
      .def(pybind11::init<>())
      .def("relax", [](Solver&, double seconds) { burn(seconds); });
}
