// An extension with each way of owning a method table, and functions that must get no Python name.
#include <Python.h>

#define METHOD(name, value) \
  static PyObject* name(PyObject* self, PyObject* argument) { return PyLong_FromLong(value); }

METHOD(c_module_function, 1)
METHOD(c_static_method, 2)
METHOD(c_heap_method, 3)
METHOD(c_two_names, 4)
METHOD(c_added_later, 5)
METHOD(c_also_a_slot, 6)
METHOD(c_get_item, 7)

// Wrappers that end in a tail call. Only the first body is the method's alone.
__attribute__((noinline)) static PyObject* c_body(PyObject* argument) {
  return PyTuple_Pack(1, argument);
}
__attribute__((noinline)) static PyObject* c_helper(PyObject* argument) {
  return PyTuple_Pack(2, argument, argument);
}
static PyObject* c_wrapper(PyObject* self, PyObject* argument) { return c_body(argument); }
static PyObject* c_borrower(PyObject* self, PyObject* argument) { return c_helper(argument); }
static PyObject* c_negate(PyObject* self) { return PyObject_Str(c_helper(self)); }

static PyMethodDef static_methods[] = {
    {"__class_getitem__", (PyCFunction)PyObject_GetItem, METH_O | METH_CLASS},
    {"turn", c_static_method, METH_NOARGS},
    {"left", c_two_names, METH_O},
    {"plus", c_also_a_slot, METH_O},
    {"__getitem__", c_get_item, METH_O | METH_COEXIST},
    {NULL}};
static PyNumberMethods numbers = {.nb_add = c_also_a_slot, .nb_negative = c_negate};
static PyMappingMethods mapping = {.mp_subscript = c_get_item};
static PyTypeObject wheel = {PyVarObject_HEAD_INIT(NULL, 0).tp_name = "extension.Wheel",
                             .tp_basicsize = sizeof(PyObject), .tp_as_number = &numbers,
                             .tp_as_mapping = &mapping, .tp_methods = static_methods};

static PyMethodDef heap_methods[] = {
    {"turn", c_heap_method, METH_VARARGS, "Turns."}, {"right", c_two_names, METH_O}, {NULL}};
static PyType_Slot slots[] = {{Py_tp_doc, "An axle."}, {Py_tp_methods, heap_methods}, {0}};
static PyType_Spec axle = {"extension.Axle", sizeof(PyObject), 0, Py_TPFLAGS_DEFAULT, slots};

static PyMethodDef functions[] = {{"roll", c_module_function, METH_O},
                                  {"wrap", c_wrapper, METH_O},
                                  {"borrow", c_borrower, METH_O},
                                  {NULL}};
static PyMethodDef later[] = {{"late", c_added_later, METH_O}, {NULL}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "extension", NULL, -1, functions};

PyMODINIT_FUNC PyInit_extension(void) {
  PyObject* module = PyModule_Create(&definition);
  PyType_Ready(&wheel);
  PyModule_AddObject(module, "Axle", PyType_FromSpec(&axle));
  PyModule_AddFunctions(module, later);
  return module;
}
