// The functions by which the interpreter and python/strata/calls.py reach a `Profiler`.
//
// Each has a capsule that holds the profiler as its `self`. Only that module calls them, so their
// arguments are not checked.

#include "inject/calls/profiler.h"

namespace strata::calls {
namespace {

Profiler& profiler_in(Object* capsule) {
  return *static_cast<Profiler*>(PyCapsule_GetPointer(capsule, nullptr));
}

Object* none() {
  Py_IncRef(&_Py_NoneStruct);
  return &_Py_NoneStruct;
}

/// `first` is the call's first argument if the interpreter tells it, else null.
Builtin builtin_of(const Profiler& profiler, Object* callable, Object* first) {
  if (!profiler.is_on || !profiler.counts_builtins)
    return {};
  if (field_of(callable, object_type) == &PyMethodDescr_Type) {
    if (!first || first == profiler.missing ||
        !is_instance(first, field_of(callable, descriptor_owner)))
      return {};
    return {field_of<MethodDefinition*>(callable, descriptor_definition), first};
  }
  if (!is_instance(callable, &PyCFunction_Type))
    return {};
  return {field_of<MethodDefinition*>(callable, builtin_definition),
          field_of(callable, builtin_self), field_of(callable, builtin_module)};
}

// Before 3.12, the interpreter has one hook for each thread.

int on_event(Object* self, Object* frame, int what, Object* argument) {
  Profiler& profiler = profiler_in(self);
  if (what >= builtin_call && what <= builtin_return) {
    Builtin builtin = builtin_of(profiler, argument, nullptr);
    if (builtin.definition && what == builtin_call)
      profiler.enter(builtin);
    else if (builtin.definition)
      profiler.leave(builtin.definition);
  } else if (what == python_return && profiler.is_on) {
    profiler.leave();
  } else if (what == python_call && profiler.is_on) {
    Object* code = PyFrame_GetCode ? PyFrame_GetCode(frame) : nullptr;
    profiler.enter(code ? code : field_of(frame, frame_code_in_3_8));
    Py_DecRef(code);
  }
  return 0;
}

Object* hook_thread(Object* self, Object* const*, ssize_t) {
  PyEval_SetProfile(on_event, self);
  return none();
}

// Callbacks for `sys.monitoring`.

Object* on_start(Object* self, Object* const* arguments, ssize_t) {
  if (Profiler& profiler = profiler_in(self); profiler.is_on)
    profiler.enter(arguments[0]);
  return none();
}

Object* on_end(Object* self, Object* const*, ssize_t) {
  if (Profiler& profiler = profiler_in(self); profiler.is_on)
    profiler.leave();
  return none();
}

Object* on_call(Object* self, Object* const* arguments, ssize_t) {
  Profiler& profiler = profiler_in(self);
  if (Builtin builtin = builtin_of(profiler, arguments[2], arguments[3]); builtin.definition)
    profiler.enter(builtin);
  return none();
}

Object* on_native_end(Object* self, Object* const* arguments, ssize_t) {
  Profiler& profiler = profiler_in(self);
  if (Builtin builtin = builtin_of(profiler, arguments[2], arguments[3]); builtin.definition)
    profiler.leave(builtin.definition);
  return none();
}

// The rest.

Object* start(Object* self, Object* const* arguments, ssize_t) {
  Profiler& profiler = profiler_in(self);
  profiler.keeps_callers = PyObject_IsTrue(arguments[0]);
  profiler.counts_builtins = PyObject_IsTrue(arguments[1]);
  profiler.is_on = true;
  return none();
}

Object* stop(Object* self, Object* const*, ssize_t) {
  Profiler& profiler = profiler_in(self);
  if (profiler.is_on.exchange(false) || profiler.lacked_memory)
    profiler.leave_all();
  return none();
}

Object* clear(Object* self, Object* const*, ssize_t) {
  profiler_in(self).clear();
  profiler_in(self).lacked_memory = false;
  return none();
}

Object* list_accounts(Object* self, Object* const* arguments, ssize_t) {
  Profiler& profiler = profiler_in(self);
  if (profiler.lacked_memory)
    return PyErr_NoMemory();
  return profiler.list_accounts(arguments[0]) ? none() : nullptr;
}

void destroy(Object* capsule) {
  profiler_in(capsule).release();
  free(&profiler_in(capsule));
}

constexpr std::array<MethodDefinition, 9> definitions = {{{"hook_thread", hook_thread},
                                                          {"on_start", on_start},
                                                          {"on_end", on_end},
                                                          {"on_call", on_call},
                                                          {"on_native_end", on_native_end},
                                                          {"start", start},
                                                          {"strata_stop", stop},
                                                          {"clear", clear},
                                                          {"list_accounts", list_accounts}}};

}  // namespace

/// Fills the dictionary `functions` for a new profiler, or sets an exception.
extern "C" [[gnu::visibility("default")]] void strata_new_profiler(Object* functions, Object* timer,
                                                                   Object* missing,
                                                                   size_t object_size,
                                                                   bool is_free_threaded) {
  header_size = object_size;
  auto* profiler = static_cast<Profiler*>(calloc(1, sizeof(Profiler)));
  Object* capsule = profiler ? PyCapsule_New(profiler, nullptr, destroy) : PyErr_NoMemory();
  if (!capsule)
    return free(profiler);
  profiler->timer = timer == &_Py_NoneStruct ? nullptr : timer;
  Py_IncRef(profiler->timer);
  profiler->missing = missing;
  profiler->needs_locks = is_free_threaded;
  for (const MethodDefinition& definition : definitions) {
    Object* function = PyCFunction_NewEx(&definition, capsule, nullptr);
    bool is_added = function && PyDict_SetItemString(functions, definition.name, function) == 0;
    Py_DecRef(function);
    if (!is_added)
      break;
  }
  Py_DecRef(capsule);
}

}  // namespace strata::calls
