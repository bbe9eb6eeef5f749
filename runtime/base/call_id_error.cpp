#include <string>
#include <system_error>

#include <toolcell/call.hpp>

namespace toolcell {
namespace {

class CallIdCategory final : public std::error_category {
 public:
  const char* name() const noexcept override { return "toolcell.call_id"; }

  std::string message(int value) const override {
    return static_cast<CallIdError>(value) == CallIdError::unknown
               ? "no call has this call_id"
               : "the call with this call_id has already been answered or cancelled";
  }
};

}  // namespace

std::error_code make_error_code(CallIdError error) {
  static const CallIdCategory category;
  return {static_cast<int>(error), category};
}

}  // namespace toolcell
