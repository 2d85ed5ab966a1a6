#include "singerlake/singer/record_validator.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <valijson/schema.hpp>
#include <valijson/schema_parser.hpp>
#include <valijson/validation_results.hpp>
#include <valijson/validator.hpp>

#include "singerlake/base/text.hpp"
#include "singerlake/json/write.hpp"
#include "singerlake/singer/json_adapter.hpp"
#include "singerlake/singer/schema_refs.hpp"
#include "singerlake/singer/value_checks.hpp"

namespace singerlake {

namespace validation {

using Violation = RecordValidator::Violation;
using Check = std::function<std::optional<Violation>(const Json&)>;

// In the schema that valijson is given, this keyword holds the index of some checks of our own.
constexpr const char* own_keyword = "singerlake-checks";

class OwnChecks : public valijson::constraints::PolyConstraint {
 public:
  explicit OwnChecks(const std::vector<Check>& checks) : checks_(&checks) {}

  bool validate(const valijson::adapters::Adapter& target, const std::vector<std::string>& context,
                valijson::ValidationResults* results) const override {
    return std::ranges::all_of(*checks_, [&](const Check& check) {
      const auto violation = JsonAdapter::with_value_of(target, check);
      if (violation && results != nullptr) {
        std::vector path = context;
        if (!violation->path.empty()) path.push_back('[' + violation->path + ']');
        results->pushError(path, violation->rule);
      }
      return !violation;
    });
  }

 private:
  Constraint* cloneInto(void* place) const override { return new (place) OwnChecks(*checks_); }
  std::size_t sizeOf() const override { return sizeof(OwnChecks); }

  const std::vector<Check>* checks_;
};

class OwnChecksBuilder : public valijson::ConstraintBuilder {
 public:
  explicit OwnChecksBuilder(const std::vector<std::vector<Check>>& checks) : checks_(checks) {}

  valijson::constraints::Constraint* make(const valijson::adapters::Adapter& index) const override {
    return new OwnChecks(checks_.at(index.asInteger()));
  }

 private:
  const std::vector<std::vector<Check>>& checks_;
};

bool is_plain_keyword(std::string_view keyword, const Json& value) {
  const auto is_type = [](const Json& name) {
    return name.is_string() && is_one_of(name.text(), {"array", "boolean", "integer", "null",
                                                       "number", "object", "string"});
  };
  if (keyword == "type")
    return is_type(value) ||
           (!value.items().empty() && std::ranges::all_of(value.items(), is_type));
  if (keyword == "required") return value.as_strings().has_value();
  if (keyword == "enum") return value.is_array();
  return keyword == "const" ||
         (is_one_of(keyword, {"minItems", "maxItems", "minProperties", "maxProperties"}) &&
          value.as_integer() >= 0);
}

}  // namespace validation

// Rewrites the schema as one that valijson checks rightly and cannot refuse.
class RecordValidator::Compiled {
 public:
  explicit Compiled(const Json& schema) {
    const Json rewritten = rewrite(inline_references(schema));
    valijson::SchemaParser parser(valijson::SchemaParser::kDraft7);
    parser.addConstraintBuilder(validation::own_keyword, new validation::OwnChecksBuilder(checks_));
    parser.populateSchema(JsonAdapter(rewritten), schema_);
  }

  std::optional<Violation> check(const Json& value) {
    valijson::ValidationResults results;
    if (validator_.validate(schema_, JsonAdapter(value), &results)) return std::nullopt;
    valijson::ValidationResults::Error first{{}, "No value is permitted."};
    results.popError(first);
    Violation violation{.rule = first.description};
    if (violation.rule.ends_with('.')) violation.rule.pop_back();
    for (const std::string& step : first.context) {
      if (!step.starts_with('[')) continue;
      violation.path.append(violation.path.empty() ? "" : ".").append(step, 1, step.size() - 2);
    }
    return violation;
  }

  std::vector<std::string> unchecked;

 private:
  Json rewrite(const Json& schema) {
    if (schema == Json::boolean(false)) return Json::object({{"not", Json::object()}});
    Json result = Json::object();
    std::vector<validation::Check> own;
    for (const auto& [keyword, value] : schema.members()) {
      const std::size_t gaps_before = gaps_;
      if (is_value_keyword(keyword)) {
        add_value_check(keyword, schema, own);
      } else if (keyword == "format") {
        ++gaps_;
      } else if (keyword == "patternProperties") {
        add_pattern_properties(schema, own);
      } else if (keyword == "prefixItems" && value.is_array()) {
        result.set("items", rewrite_each(value));
      } else if (auto kept = rewrite_keyword(keyword, schema)) {
        // Under these, a subschema that lets more through can make the whole let less.
        if (gaps_ == gaps_before || !is_one_of(keyword, {"oneOf", "not", "if"})) {
          result.set(keyword, *kept);
        } else if (keyword == "oneOf" && !schema.contains("anyOf")) {
          result.set("anyOf", *kept);
        }
      }
    }
    if (!own.empty()) {
      result.set(validation::own_keyword, Json::integer(std::ssize(checks_)));
      checks_.push_back(std::move(own));
    }
    return result;
  }

  std::optional<Json> rewrite_keyword(const std::string& keyword, const Json& schema) {
    const Json& value = schema[keyword];
    if (validation::is_plain_keyword(keyword, value)) return value;
    if ((keyword == "additionalProperties" && schema.contains("patternProperties")) ||
        (keyword == "items" && schema.contains("prefixItems"))) {
      return std::nullopt;
    }
    if (is_one_of(keyword, {"properties", "dependencies"}) && value.is_object()) {
      Json named = value;
      for (auto& [name, part] : named.members()) {
        if (keyword == "properties" || !part.as_strings()) part = rewrite(part);
      }
      return named;
    }
    if (is_one_of(keyword, {"allOf", "anyOf", "oneOf", "items"}) && !value.items().empty())
      return rewrite_each(value);
    if (is_one_of(keyword, {"items", "additionalItems", "additionalProperties", "propertyNames",
                            "contains", "not", "if", "then", "else"}) &&
        (value.is_object() || value.is_boolean())) {
      // valijson has a clearer message for this than for a schema that permits nothing.
      return keyword.starts_with("additional") && value.is_boolean() ? value : rewrite(value);
    }
    if (is_one_of(keyword, {"$ref", "type", "required", "dependentRequired", "dependentSchemas"}) ||
        keyword.starts_with("unevaluated")) {
      note_unchecked(keyword, value);
    }
    return std::nullopt;
  }

  Json rewrite_each(Json schemas) {
    for (Json& each : schemas.items()) each = rewrite(each);
    return schemas;
  }

  void add_value_check(const std::string& keyword, const Json& schema,
                       std::vector<validation::Check>& own) {
    ValueCheck holds = value_check(keyword, schema);
    if (!holds) return note_unchecked(keyword, schema[keyword]);
    const Violation violation{.rule = fmt::format("Value not permitted by {} {}", keyword,
                                                  excerpt(to_string(schema[keyword])))};
    own.emplace_back([holds, violation](const Json& value) {
      return holds(value) ? std::nullopt : std::optional(violation);
    });
  }

  void add_pattern_properties(const Json& schema, std::vector<validation::Check>& own) {
    const auto compile = [this](const Json& part) {
      auto compiled = std::make_shared<Compiled>(part);
      unchecked.insert(unchecked.end(), compiled->unchecked.begin(), compiled->unchecked.end());
      gaps_ += compiled->gaps_;
      return compiled;
    };
    std::vector<std::pair<TextCheck, std::shared_ptr<Compiled>>> patterns;
    for (const auto& [pattern, part] : schema["patternProperties"].members()) {
      if (!patterns.emplace_back(pattern_check(pattern), compile(part)).first) {
        return note_unchecked("patternProperties", Json::string(pattern));
      }
    }
    own.emplace_back([patterns, declared = schema["properties"],
                      others = compile(schema["additionalProperties"])](const Json& object) {
      std::optional<Violation> violation;
      for (const auto& [name, value] : object.members()) {
        bool is_known = declared.contains(name);
        for (const auto& [matches, part] : patterns) {
          if (violation || !matches(name)) continue;
          is_known = true;
          violation = part->check(value);
        }
        if (!is_known) violation = others->check(value);
        if (!violation) continue;
        violation->path = name + (violation->path.empty() ? "" : ".") + violation->path;
        break;
      }
      return violation;
    });
  }

  void note_unchecked(const std::string& keyword, const Json& value) {
    ++gaps_;
    unchecked.push_back(keyword + ' ' + excerpt(to_string(value)));
  }

  std::size_t gaps_ = 0;  // Keywords that are not checked, with a warning or without.
  std::vector<std::vector<validation::Check>> checks_;
  valijson::Schema schema_;
  valijson::Validator validator_;
};

RecordValidator::RecordValidator(const Json& schema)
    : compiled_(std::make_unique<Compiled>(schema)) {}
RecordValidator::RecordValidator(RecordValidator&&) noexcept = default;
RecordValidator::~RecordValidator() = default;

std::optional<RecordValidator::Violation> RecordValidator::check(const Json& value) const {
  return compiled_->check(value);
}

std::optional<std::string> RecordValidator::warning(const std::string& stream) const {
  if (compiled_->unchecked.empty()) return std::nullopt;
  return fmt::format("records of stream '{}' are not validated against: {}", stream,
                     list_for_people(compiled_->unchecked));
}

std::string RecordValidator::Violation::describe() const {
  return fmt::format("the record{}{} breaks its schema: {}", path.empty() ? "" : "'s ",
                     excerpt(path), first_bytes(rule, 200));
}

}  // namespace singerlake
