// The Python extension `fem`, whose one type is `Mesh`.
#include <Python.h>

#include <new>
#include <stdexcept>

#include "mesh.h"
#include "solver.h"

namespace {

struct MeshObject {
  PyObject header;
  Mesh mesh;
};

Mesh& mesh_of(PyObject* self) { return reinterpret_cast<MeshObject*>(self)->mesh; }

PyObject* create(PyTypeObject* type, PyObject* /*arguments*/, PyObject* /*keywords*/) {
  PyObject* self = type->tp_alloc(type, 0);
  if (self)
    new (&mesh_of(self)) Mesh;
  return self;
}

void destroy(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  mesh_of(self).~Mesh();
  type->tp_free(self);
  Py_DECREF(type);
}

PyObject* py_add_node(PyObject* self, PyObject* arguments) {
  Node node{};
  int on_edge = 0;
  if (!PyArg_ParseTuple(arguments, "lddp", &node.label, &node.x, &node.y, &on_edge))
    return nullptr;
  node.on_edge = on_edge;
  mesh_of(self).add_node(node);
  Py_RETURN_NONE;
}

PyObject* py_add_element(PyObject* self, PyObject* arguments) {
  std::array<long, 3> labels{};
  if (!PyArg_ParseTuple(arguments, "lll", &labels[0], &labels[1], &labels[2]))
    return nullptr;
  try {
    mesh_of(self).add_element(labels);
  } catch (const std::out_of_range& error) {
    return PyErr_Format(PyExc_KeyError, "%s", error.what());
  }
  Py_RETURN_NONE;
}

PyObject* py_solve(PyObject* self, PyObject* /*arguments*/) {
  std::vector<double> temperatures = solve_heat(mesh_of(self));
  PyObject* list = PyList_New(temperatures.size());
  for (size_t i = 0; list && i < temperatures.size(); ++i) {
    if (PyObject* number = PyFloat_FromDouble(temperatures[i]))
      PyList_SET_ITEM(list, i, number);
    else
      Py_CLEAR(list);
  }
  return list;
}

PyMethodDef methods[] = {
    {"add_node", py_add_node, METH_VARARGS, "add_node(label, x, y, on_edge)"},
    {"add_element", py_add_element, METH_VARARGS, "add_element(label, label, label)"},
    {"solve", py_solve, METH_NOARGS, "The temperature at each node."},
    {}};

PyType_Slot slots[] = {{Py_tp_new, reinterpret_cast<void*>(create)},
                       {Py_tp_dealloc, reinterpret_cast<void*>(destroy)},
                       {Py_tp_methods, methods},
                       {}};

PyType_Spec mesh_spec = {"fem.Mesh", sizeof(MeshObject), 0, Py_TPFLAGS_DEFAULT, slots};

PyModuleDef definition = {PyModuleDef_HEAD_INIT, "fem", "Finite elements for heat.", -1};

}  // namespace

PyMODINIT_FUNC PyInit_fem() {
  PyObject* module = PyModule_Create(&definition);
  if (module && PyModule_AddObject(module, "Mesh", PyType_FromSpec(&mesh_spec)) != 0)
    Py_CLEAR(module);
  return module;
}
