#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "singerlake/base/buffer.hpp"
#include "singerlake/singer/selection.hpp"

namespace singerlake {

// Members to put at the end of a record, in place of any with the same names.
struct AddedMembers {
  std::vector<std::string> names;
  std::string text;  // "a":1,"b":2
};

// Cuts the record in a checked RECORD line to a selection, in one pass. What stays keeps its
// bytes. For one thread.
class RecordShaper {
 public:
  // The top-level `keys` stay whatever the selection says. The result is valid until the next call.
  std::string_view shape(std::string_view line, const Selection& selection,
                         const std::vector<std::string>& keys, const AddedMembers& added);

  // The first property that the last call dropped for being unknown. Empty if there was none.
  std::string_view held_back() const { return held_back_; }

 private:
  void copy_value(const Selection& selection);
  void copy_object(const Selection& selection, bool is_record);
  void copy_array(const Selection& selection);
  const Selection* take_key(const Selection& parent, bool is_record, std::size_t& expected);
  std::string_view take_value();
  bool take_separator();
  void reserve(std::size_t more);
  void put(std::string_view text);

  Buffer<char> shaped_;
  char* out_ = nullptr;
  std::string_view rest_;
  const std::vector<std::string>* keys_ = nullptr;
  const AddedMembers* added_ = nullptr;
  const Selection whole_;
  std::string scratch_;
  std::string_view held_back_;
};

}  // namespace singerlake
