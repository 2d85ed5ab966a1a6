#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "singerlake/base/buffer.hpp"
#include "singerlake/catalog/selection.hpp"
#include "singerlake/singer/record_template.hpp"

namespace singerlake {

// Members to put at the end of a record, in place of any with the same names.
struct AddedMembers {
  std::vector<std::string> names;
  std::string text;  // "a":1,"b":2
};

// Cuts the record in a checked RECORD line to a selection, in one pass. What stays keeps its
// bytes. For one thread.
class Projector {
 public:
  // The top-level `keys` stay whatever the selection says. The result is valid until the next call.
  // `selection`, `keys` and the names in `added` may not change while they are at one address.
  std::string_view project(RecordLine line, const Selection& selection,
                           const std::vector<std::string>& keys, const AddedMembers& added);

  // The first property that the last call dropped for being unknown. Empty if there was none.
  std::string_view held_back() const { return held_back_; }

 private:
  // Passed by value, so that both stay in registers while bytes are written.
  struct Cursor {
    const char* in;
    char* out;
  };
  struct Choice {
    const Selection* kept = nullptr;  // What to keep of a member. Null for nothing.
    bool is_held_back = false;
  };
  // For a template's record, by its edition and what it is cut to.
  using PlanKey = std::tuple<std::uint64_t, const void*, const void*, const void*>;

  Cursor copy_by_scanning(std::string_view line, const Selection& selection);
  Cursor copy_by_template(RecordLine line, const Selection& selection);
  void make_plan(const RecordTemplate& fitted, const Selection& selection);
  char* close_object(char* out, bool is_record) const;
  Cursor copy_value(Cursor at, const Selection& selection);
  Cursor copy_object(Cursor at, const Selection& selection, bool is_record);
  Cursor copy_array(Cursor at, const Selection& selection);
  Choice choose(std::string_view name, const Selection* property, const Selection& parent,
                bool is_record) const;
  Choice choose_for_key(std::string_view quoted, const Selection& parent, bool is_record,
                        std::size_t& expected);
  char* reserve(char* out, std::size_t more);

  Buffer<char> projected_;
  const char* end_ = nullptr;
  const std::vector<std::string>* keys_ = nullptr;
  const AddedMembers* added_ = nullptr;
  const Selection whole_;
  std::string scratch_;
  std::string_view held_back_;

  PlanKey planned_for_;
  std::vector<std::pair<std::size_t, Choice>> plan_;  // By index, but for those that just go.
};

}  // namespace singerlake
