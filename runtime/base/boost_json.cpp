// The compiled part of Boost.JSON. It is an object file by itself, so that the linker passes over it in a harness that
// has its own.

#include <boost/json/src.hpp>
