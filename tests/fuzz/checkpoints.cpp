#include <vector>

#include "fuzz/promises.hpp"
#include "fuzz/targets.hpp"
#include "programs/checkpoint.hpp"

namespace toolcell::fuzz {

/// The input is an array of checkpoints. They are read whatever their checksums, which anyone can work out.
void checkpoints(std::string_view input) {
  const Json given = json_in(input);
  for (const Json& item : elements_of(given)) accepts<ProgramError>([&] { programs::verify_checkpoint(item); });
  programs::History history;
  if (!accepts<ProgramError>([&] { history = programs::Journal("call").resume(elements_of(given)); })) return;

  programs::Journal journal("call");
  journal.record(history.opening);
  for (std::size_t at = 0; at < history.calls.size(); ++at) journal.record(at + 1, history.calls[at]);
  for (const Delivery& delivery : history.deliveries) journal.record(delivery);
  const Json stored = JsonText(journal.checkpoint().value_or(Json())).parse();
  programs::verify_checkpoint(stored);
  const programs::History again = programs::Journal("call").resume({stored});
  require(again.calls.size() == history.calls.size() && again.opening.seed == history.opening.seed &&
              std::ranges::equal(again.deliveries, history.deliveries, {}, &Delivery::time, &Delivery::time),
          "what has been read can be stored, and read again");
}

}  // namespace toolcell::fuzz
