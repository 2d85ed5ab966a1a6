#pragma once

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include <valijson/internal/basic_adapter.hpp>
#include <valijson/internal/frozen_value.hpp>

#include "singerlake/json/number.hpp"
#include "singerlake/json/value.hpp"
#include "singerlake/json/write.hpp"

namespace singerlake {

// Lets valijson read a Json, under the names that it asks for. The Json must outlive the adapter.

class JsonAdapter;
using JsonAdapterMember = std::pair<std::string, JsonAdapter>;

// The items of an array, or the members of an object.
template <typename Part, typename Adapted>
class AdaptedParts {
 public:
  class const_iterator {
   public:
    using iterator_category = std::bidirectional_iterator_tag;
    using value_type = Adapted;
    using difference_type = std::ptrdiff_t;
    using pointer = Adapted*;
    using reference = Adapted;

    explicit const_iterator(const Part* part) : part_(part) {}

    Adapted operator*() const {
      if constexpr (std::is_same_v<Part, Json>) {
        return Adapted(*part_);
      } else {
        return Adapted(part_->key, part_->value);
      }
    }
    auto operator->() const { return valijson::adapters::DerefProxy<Adapted>(**this); }
    const_iterator& operator++() { return *this = const_iterator(part_ + 1); }
    const_iterator& operator--() { return *this = const_iterator(part_ - 1); }
    const_iterator operator++(int) { return const_iterator(part_++); }
    void advance(std::ptrdiff_t count) { part_ += count; }
    bool operator==(const const_iterator&) const = default;

   private:
    const Part* part_;
  };
  using iterator = const_iterator;

  AdaptedParts() = default;
  explicit AdaptedParts(const std::vector<Part>& parts) : parts_(parts) {}

  const_iterator begin() const { return const_iterator(parts_.data()); }
  const_iterator end() const { return const_iterator(parts_.data() + parts_.size()); }
  std::size_t size() const { return parts_.size(); }
  const_iterator find(const std::string& key) const {
    return const_iterator(std::to_address(std::ranges::find(parts_, key, &Part::key)));
  }

 private:
  std::span<const Part> parts_;
};

using AdaptedArray = AdaptedParts<Json, JsonAdapter>;
using AdaptedObject = AdaptedParts<Json::Member, JsonAdapterMember>;

// A value in an enum or a const. They compare exactly, where valijson would round numbers.
class FrozenJson : public valijson::adapters::FrozenValue {
 public:
  explicit FrozenJson(const Json& value) : canonical_(to_string(value, JsonStyle::by_value)) {}

  FrozenValue* clone() const override { return new FrozenJson(*this); }
  bool equalTo(const valijson::adapters::Adapter& other, bool strict) const override;

 private:
  std::string canonical_;
};

class AdaptedValue {
 public:
  AdaptedValue() = default;
  explicit AdaptedValue(const Json& value) : value_(&value) {}

  valijson::adapters::FrozenValue* freeze() const { return new FrozenJson(*value_); }

  bool isArray() const { return value_->is_array(); }
  bool isBool() const { return value_->is_boolean(); }
  bool isDouble() const { return isNumber() && !isInteger(); }
  bool isInteger() const { return isNumber() && json::is_whole_number(value_->text()); }
  bool isNull() const { return value_->is_null(); }
  bool isNumber() const { return value_->is_number(); }
  bool isObject() const { return value_->is_object(); }
  bool isString() const { return value_->is_string(); }
  static bool hasStrictTypes() { return true; }

  opt::optional<AdaptedArray> getArrayOptional() const {
    return isArray() ? opt::optional<AdaptedArray>(AdaptedArray(value_->items())) : opt::nullopt;
  }
  opt::optional<AdaptedObject> getObjectOptional() const {
    return isObject() ? opt::optional<AdaptedObject>(AdaptedObject(value_->members()))
                      : opt::nullopt;
  }
  bool getArraySize(std::size_t& out) const { return give(isArray(), value_->items().size(), out); }
  bool getObjectSize(std::size_t& out) const {
    return give(isObject(), value_->members().size(), out);
  }
  bool getBool(bool& out) const { return give(isBool(), value_->is_true(), out); }
  bool getString(std::string& out) const { return give(isString(), value_->text(), out); }
  bool getDouble(double& out) const {
    return give(isDouble(), std::strtod(value_->text().c_str(), nullptr), out);
  }
  bool getInteger(std::int64_t& out) const {
    return give(isInteger(), value_->as_integer().value_or(0), out);
  }

 private:
  template <typename Value>
  static bool give(bool is_of_that_kind, const Value& value, Value& out) {
    if (is_of_that_kind) out = value;
    return is_of_that_kind;
  }

  const Json* value_ = nullptr;
};

class JsonAdapter
    : public valijson::adapters::BasicAdapter<JsonAdapter, AdaptedArray, JsonAdapterMember,
                                              AdaptedObject, AdaptedValue> {
 public:
  explicit JsonAdapter(const Json& value) : BasicAdapter(AdaptedValue(value)), value_(&value) {}

  // Calls `use` with the value of any adapter: valijson has one of its own for property names.
  static auto with_value_of(const valijson::adapters::Adapter& adapter, const auto& use) {
    const auto* ours = dynamic_cast<const JsonAdapter*>(&adapter);
    return ours != nullptr ? use(*ours->value_) : use(Json::string(adapter.asString()));
  }

 private:
  const Json* value_;
};

inline bool FrozenJson::equalTo(const valijson::adapters::Adapter& other, bool /*strict*/) const {
  return JsonAdapter::with_value_of(other, [this](const Json& value) {
    return to_string(value, JsonStyle::by_value) == canonical_;
  });
}

}  // namespace singerlake

template <>
struct valijson::adapters::AdapterTraits<singerlake::JsonAdapter> {
  using DocumentType = singerlake::Json;

  static std::string adapterName() { return "JsonAdapter"; }
};
