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
  // Passed by value, so that both stay in registers while bytes are written.
  struct Cursor {
    const char* in;
    char* out;
  };
  struct Key {
    const char* end;
    const Selection* choice;  // What to keep of the member. Null for nothing.
  };

  Cursor copy_value(Cursor at, const Selection& selection);
  Cursor copy_object(Cursor at, const Selection& selection, bool is_record);
  Cursor copy_array(Cursor at, const Selection& selection);
  Key read_key(const char* in, const Selection& parent, bool is_record, std::size_t& expected);
  char* reserve(char* out, std::size_t more);

  Buffer<char> shaped_;
  const char* end_ = nullptr;
  const std::vector<std::string>* keys_ = nullptr;
  const AddedMembers* added_ = nullptr;
  const Selection whole_;
  std::string scratch_;
  std::string_view held_back_;
};

}  // namespace singerlake
