#pragma once

#include <dlfcn.h>

#include "base/concat.hpp"
#include "http_client/message.hpp"

namespace toolcell::http {

/// A library that is loaded at run time, and stays loaded. Both members throw Error.
class SharedLibrary {
 public:
  /// Converts to any pointer to a function.
  struct Symbol {
    void* address;

    template <class Function>
    operator Function*() const {
      return reinterpret_cast<Function*>(address);
    }
  };

  explicit SharedLibrary(const char* name) : handle_(or_throw(::dlopen(name, RTLD_NOW | RTLD_LOCAL))) {}

  Symbol find(const char* name) const { return {or_throw(::dlsym(handle_, name))}; }

 private:
  static void* or_throw(void* loaded) {
    if (loaded == nullptr) throw Error(Error::Kind::network, concat("a library is missing: ", ::dlerror()));
    return loaded;
  }

  void* handle_;
};

}  // namespace toolcell::http
