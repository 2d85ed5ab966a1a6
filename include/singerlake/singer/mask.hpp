// The `mask` setting hides the values of properties, in records and in schemas.
//
// A mask must fail closed, so it does not trust a record to fit its schema. It applies to every
// member that has the name, however the name is escaped and however often it is repeated. If the
// way to a nested property leads through an array, it applies to each item. If the way ends early
// at a string or a number, or finds an object in place of an array, that value might be the hidden
// one in another form, and becomes null.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "singerlake/base/hash.hpp"
#include "singerlake/json/value.hpp"
#include "singerlake/singer/record_template.hpp"

namespace singerlake {

// What to hide of one value and of the values nested in it. The root stands for the record.
struct Mask {
  // If two settings reach one value, the later method wins.
  enum class Method : std::uint8_t { none, hash, null };

  void add(std::span<const std::string> path, Method wanted);
  const Mask* find(std::string_view step) const;
  // Returns whether any step is not an index, and so applies to every item of an array.
  bool has_named_step() const;
  bool nulls_any_part() const;

  std::string name;
  Method method = Method::none;  // If there is one, it replaces the whole value.
  std::vector<Mask> parts;       // Sorted by name.
  bool has_index_step = false;   // Never true of the root, because a record is not an array.
};

// Returns a schema that the masked records fit, and that quotes none of the hidden values.
Json masked_schema(const Json& schema, const Mask& mask);

// Masks the records in checked RECORD lines, and copies all other bytes as they are. Only one
// thread may use a masker.
class Masker {
 public:
  explicit Masker(const std::string& secret) : hmac_(secret) {}

  // The result is valid until the next call. The masker caches its plan by the address of `mask`.
  std::string_view apply(RecordLine line, const Mask& mask);
  // Returns the name of a property that the last call set to null, because it held a plain value
  // where the mask expects nested ones. The view is empty if there was none.
  std::string_view misshapen() const { return misshapen_; }

 private:
  void copy_by_template(RecordLine line, const Mask& mask);
  void copy_value(std::string& out, std::string_view value, const Mask& mask);
  void copy_array(std::string& out, std::string_view array, const Mask& mask);
  void append_hash(std::string& out, std::string_view value);

  Hmac hmac_;
  std::string masked_;
  std::string scratch_;
  std::string_view misshapen_;
  std::pair<std::uint64_t, const Mask*> planned_for_;      // The template's edition, and the mask.
  std::vector<std::pair<std::size_t, const Mask*>> plan_;  // By the index in the template.
};

}  // namespace singerlake
