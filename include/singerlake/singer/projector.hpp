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

// Members to add at the end of a record. They replace any members with the same names.
struct AddedMembers {
  std::vector<std::string> names;
  std::string text;  // "a":1,"b":2
};

// Removes the properties that a selection drops from the record in a checked RECORD line, in one
// pass. The properties that stay are copied byte for byte. Only one thread may use a projector.
class Projector {
 public:
  // The top-level `keys` are kept whatever the selection says. The result is valid until the next
  // call.
  //
  // The projector caches its plan by the addresses of `selection`, `keys` and `added`. If you pass
  // an address again, the selection, the keys or the added names there must be unchanged.
  std::string_view project(RecordLine line, const Selection& selection,
                           const std::vector<std::string>& keys, const AddedMembers& added);

  // Returns the quoted name of the first property that the last call dropped because the catalog
  // does not list it. The view is empty if there was none.
  std::string_view held_back() const { return held_back_; }

 private:
  // A cursor is passed by value, so that both pointers stay in registers while bytes are written.
  struct Cursor {
    const char* in;
    char* out;
  };
  struct Choice {
    const Selection* kept = nullptr;  // What to keep of a member, or null to drop it.
    bool is_held_back = false;
  };
  // Identifies what a plan was made for: the template's edition, and the addresses of the
  // selection, the keys and the added members.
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
  // What to do with each of the template's properties, by its index. A property that is simply
  // dropped has no entry.
  std::vector<std::pair<std::size_t, Choice>> plan_;
};

}  // namespace singerlake
