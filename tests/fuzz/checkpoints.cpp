#include <vector>

#include "fuzz/promises.hpp"
#include "fuzz/targets.hpp"
#include "items/checkpoint.hpp"
#include "items/item_error.hpp"

namespace toolcell::fuzz {

/// The input is an array of checkpoints. They are read whatever their checksums, which anyone can work out.
void checkpoints(std::string_view input) {
  using responses::ItemError;
  const Json given = json_in(input);
  for (const Json& item : elements_of(given)) accepts<ItemError>([&] { responses::verify_checkpoint(item); });
  responses::History history;
  if (!accepts<ItemError>([&] { history = responses::Journal("call").resume(elements_of(given)); })) return;

  responses::Journal journal("call");
  journal.record(history.opening);
  for (std::size_t at = 0; at < history.calls.size(); ++at) journal.record(at + 1, history.calls[at]);
  for (const Delivery& delivery : history.deliveries) journal.record(delivery);
  const Json stored = JsonText(journal.checkpoint().value_or(Json())).parse();
  responses::verify_checkpoint(stored);
  const responses::History again = responses::Journal("call").resume({stored});
  require(again.calls.size() == history.calls.size() && again.opening.seed == history.opening.seed &&
              std::ranges::equal(again.deliveries, history.deliveries, {}, &Delivery::time, &Delivery::time),
          "what has been read can be stored, and read again");
}

}  // namespace toolcell::fuzz
