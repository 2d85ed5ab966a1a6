#include "singerlake/lake/saved_output.hpp"

#include <algorithm>

#include "singerlake/base/error.hpp"
#include "singerlake/base/size.hpp"
#include "singerlake/base/text.hpp"

namespace singerlake {
namespace {

constexpr std::size_t most_files_to_sniff = 32;

// A SCHEMA line may be longer than `head` and have its type at the end, so "key_properties" also
// counts as evidence.
bool begins_with_messages(std::string_view head) {
  if (head.starts_with(byte_order_mark)) head.remove_prefix(byte_order_mark.size());
  head = trimmed(head);
  const auto holds = [&](std::string_view text) {
    return head.find(text) != std::string_view::npos;
  };
  const bool is_catalog = holds(R"("streams")");
  return head.starts_with('{') && (holds(R"("SCHEMA")") || holds(R"("RECORD")") ||
                                   (holds(R"("key_properties")") && !is_catalog));
}

bool is_saved_output(const std::string& key, const Store& store) {
  try {
    std::string head(16 * kibibyte, '\0');
    head.resize(store.open(key, store.stat(key))->read(head));
    return begins_with_messages(head);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::stopped) throw;
    return false;
  }
}

}  // namespace

std::vector<std::string> saved_outputs_among(std::vector<std::string> keys, const Store& store) {
  std::ranges::sort(keys);
  keys.resize(std::min(keys.size(), most_files_to_sniff));
  for (const std::string& key : keys) store.prefetch(key, Reading::header);
  std::erase_if(keys, [&](const std::string& key) { return !is_saved_output(key, store); });
  return keys;
}

}  // namespace singerlake
