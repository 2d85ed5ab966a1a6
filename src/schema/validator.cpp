#include "singerlake/schema/validator.hpp"

#include <algorithm>
#include <functional>
#include <map>

#include <fmt/format.h>

#include "singerlake/base/text.hpp"
#include "singerlake/json/scan.hpp"
#include "singerlake/json/write.hpp"
#include "singerlake/schema/refs.hpp"
#include "singerlake/schema/value_checks.hpp"

namespace singerlake {

// A schema is compiled into a tree of nodes, each a list of checks. A check that applies
// subschemas, such as `properties` or `anyOf`, holds their nodes. Records are never parsed into a
// tree: each check scans the part of the text that it is given.
//
// A check explains a failure only if it is given a Violation to fill in, so trying the branches of
// an anyOf allocates nothing.
namespace {

using Violation = RecordValidator::Violation;
using Check = std::function<bool(std::string_view value, Violation* violation)>;

}  // namespace

struct RecordValidator::Node {
  std::vector<Check> checks;
  bool is_exact = true;  // False if the node accepts some values that its schema refuses.

  bool accepts(std::string_view value, Violation* violation = nullptr) const {
    return std::ranges::all_of(checks, [&](const Check& check) { return check(value, violation); });
  }

  bool accepts_part(std::string_view name, std::string_view value, Violation* violation) const {
    if (accepts(value, violation)) return true;
    if (violation != nullptr) {
      violation->path.insert(0, std::string(name) + (violation->path.empty() ? "" : "."));
    }
    return false;
  }
};

namespace {

using Node = RecordValidator::Node;

Check with_rule(std::string rule, ValueCheck holds) {
  return [rule = std::move(rule), holds = std::move(holds)](std::string_view value,
                                                            Violation* violation) {
    if (holds(value)) return true;
    if (violation != nullptr) *violation = {.rule = fmt::format("{} {}", excerpt(value), rule)};
    return false;
  };
}

// The property names of a schema, numbered in their order there.
class Names {
 public:
  // Returns whether the name is new.
  bool add(const std::string& name) {
    const bool is_new = numbers_.try_emplace(name, names_.size()).second;
    if (is_new) names_.push_back(name);
    return is_new;
  }
  const std::vector<std::string>& all() const { return names_; }

  // Most records keep the schema's order, so `next` says which name to try before a search.
  std::optional<std::size_t> number_of(std::string_view name, std::size_t& next) const {
    if (next < names_.size() && names_[next] == name) return next++;
    const auto found = numbers_.find(name);
    if (found == numbers_.end()) return std::nullopt;
    next = found->second + 1;
    return found->second;
  }

 private:
  std::vector<std::string> names_;
  std::map<std::string, std::size_t, std::less<>> numbers_;
};

// Checks `properties`, `patternProperties`, `additionalProperties` and `propertyNames` in one pass
// over an object.
struct MemberRules {
  Names declared_names;
  std::vector<std::shared_ptr<const Node>> declared;  // By the numbers of their names.
  std::vector<std::pair<Pattern, Node>> by_pattern;
  Node others;
  Node names;

  bool operator()(std::string_view value, Violation* violation) const {
    if (!value.starts_with('{')) return true;
    std::size_t next = 0;
    std::string scratch;
    for (json::Parts parts(value); const auto part = parts.next();) {
      const std::string_view name = json::unquote(part->quoted_key, scratch);
      const auto accepts = [&](const Node& node) {
        return node.accepts_part(name, part->value, violation);
      };
      const auto number = declared_names.number_of(name, next);
      if (number && !accepts(*declared[*number])) return false;
      bool is_known = number.has_value();
      for (const auto& [pattern, node] : by_pattern) {
        if (!pattern.is_found_in(name)) continue;
        is_known = true;
        if (!accepts(node)) return false;
      }
      if ((!is_known && !accepts(others)) || !names.accepts(part->quoted_key, violation))
        return false;
    }
    return true;
  }
};

// Checks `items`, `prefixItems` and `additionalItems` in one pass over an array.
struct ItemRules {
  std::vector<Node> leading;
  Node others;

  bool operator()(std::string_view value, Violation* violation) const {
    if (!value.starts_with('[')) return true;
    std::size_t index = 0;
    for (json::Parts parts(value); const auto part = parts.next(); ++index) {
      const Node& node = index < leading.size() ? leading[index] : others;
      if (!node.accepts_part(std::to_string(index), part->value, violation)) return false;
    }
    return true;
  }
};

Check required_check(const std::vector<std::string>& names) {
  Names required;
  for (const std::string& name : names) required.add(name);
  return [required = std::move(required)](std::string_view value, Violation* violation) {
    if (!value.starts_with('{')) return true;
    std::vector<bool> is_present(required.all().size());
    std::size_t next = 0;
    std::string scratch;
    for (json::Parts parts(value); const auto part = parts.next();) {
      if (const auto number = required.number_of(json::unquote(part->quoted_key, scratch), next))
        is_present[*number] = true;
    }
    const std::string* missing = nullptr;
    for (std::size_t number = 0; number < is_present.size(); ++number) {
      const std::string& name = required.all()[number];
      if (!is_present[number] && (missing == nullptr || name < *missing)) missing = &name;
    }
    if (missing != nullptr && violation != nullptr)
      *violation = {.rule =
                        fmt::format("the required property '{}' is missing", excerpt(*missing))};
    return missing == nullptr;
  };
}

bool holds_objects(const Json& schema) {
  return std::ranges::any_of(schema.members(), [](const Json::Member& member) {
    return member.value.is_object() || std::ranges::any_of(member.value.items(), &Json::is_object);
  });
}

class SchemaCompiler {
 public:
  SchemaCompiler(Dialect dialect, std::vector<std::string>& unchecked)
      : dialect_(dialect), unchecked_(unchecked) {}

  Node compile(const Json& schema) {
    Node node;
    if (schema == Json::boolean(false)) {
      node.checks.push_back(
          with_rule("is not allowed here", [](std::string_view) { return false; }));
    }
    if (schema.members().empty()) return node;

    for (const auto& [keyword, value] : schema.members()) {
      if (!is_value_keyword(keyword)) {
        add_applicator(keyword, schema, node);
      } else if (ValueCheck holds = value_check(keyword, schema, dialect_)) {
        node.checks.push_back(
            with_rule(fmt::format("does not fit {} {}", keyword, excerpt(to_string(value))),
                      std::move(holds)));
      } else {
        leave_unchecked(keyword, value, node);
      }
    }
    add_member_rules(schema, node);
    add_item_rules(schema, node);
    return node;
  }

 private:
  Node compile_within(const Json& schema, Node& parent) {
    Node node = compile(schema);
    parent.is_exact &= node.is_exact;
    return node;
  }

  // The columns of a wide table mostly repeat a few schemas, so those share their nodes. A nested
  // schema is not shared, since its text would be written again at every level.
  std::shared_ptr<const Node> compile_property(const Json& schema, Node& parent) {
    if (holds_objects(schema)) return std::make_shared<const Node>(compile_within(schema, parent));
    std::shared_ptr<const Node>& node = flat_by_text_[to_string(schema)];
    if (!node) node = std::make_shared<const Node>(compile(schema));
    parent.is_exact &= node->is_exact;
    return node;
  }

  std::vector<Node> compile_each(const Json& schemas, Node& parent) {
    std::vector<Node> nodes;
    for (const Json& schema : schemas.items()) nodes.push_back(compile_within(schema, parent));
    return nodes;
  }

  void add_applicator(const std::string& keyword, const Json& schema, Node& node) {
    const Json& value = schema[keyword];
    const bool is_schema = value.is_object() || value.is_boolean();
    const bool is_python = dialect_ == Dialect::python;
    const auto names = value.as_strings();
    if (keyword == "required" && names) {
      node.checks.push_back(required_check(*names));
    } else if (is_one_of(keyword, {"allOf", "anyOf", "oneOf"}) && !value.items().empty()) {
      add_choice(keyword, compile_each(value, node), node);
    } else if (is_one_of(keyword, {"not", "if", "contains"}) && is_schema) {
      add_condition(keyword, schema, node);
    } else if (is_python ? is_one_of(keyword, {"dependentRequired", "dependentSchemas"})
                         : keyword == "dependencies") {
      add_dependencies(value, node);
    } else if (keyword == "format") {
      node.is_exact &= is_python;
    } else if (is_one_of(keyword, {"$ref", "required", "dependentRequired", "dependentSchemas"}) ||
               keyword.starts_with("unevaluated")) {
      leave_unchecked(keyword, value, node);
    }
  }

  static void add_choice(const std::string& keyword, std::vector<Node> branches, Node& node) {
    if (keyword == "allOf") {
      for (Node& branch : branches)
        std::ranges::move(branch.checks, std::back_inserter(node.checks));
      return;
    }
    // An inexact branch could be a false second match, so a oneOf with such a branch is checked as
    // an anyOf.
    const bool wants_one = keyword == "oneOf" && std::ranges::all_of(branches, &Node::is_exact);
    node.checks.push_back(with_rule(
        wants_one ? "does not fit exactly one branch of oneOf" : "fits no branch of " + keyword,
        [wants_one, branches = std::move(branches)](std::string_view value) {
          const auto fits = [&](const Node& branch) { return branch.accepts(value); };
          return wants_one ? std::ranges::count_if(branches, fits) == 1
                           : std::ranges::any_of(branches, fits);
        }));
  }

  void add_condition(const std::string& keyword, const Json& schema, Node& node) {
    Node test = compile_within(schema[keyword], node);
    if (keyword == "contains") {
      node.checks.push_back(with_rule(
          "has no item that fits contains", [test = std::move(test)](std::string_view value) {
            if (!value.starts_with('[')) return true;
            for (json::Parts parts(value); const auto part = parts.next();) {
              if (test.accepts(part->value)) return true;
            }
            return false;
          }));
    } else if (!test.is_exact) {
      return;  // Under `not` or `if`, a test that accepts too much would refuse valid values.
    } else if (keyword == "not") {
      node.checks.push_back(with_rule(
          "fits the schema under not",
          [test = std::move(test)](std::string_view value) { return !test.accepts(value); }));
    } else {
      node.checks.emplace_back([test = std::move(test), then = compile_within(schema["then"], node),
                                otherwise = compile_within(schema["else"], node)](
                                   std::string_view value, Violation* violation) {
        return (test.accepts(value) ? then : otherwise).accepts(value, violation);
      });
    }
  }

  void add_dependencies(const Json& by_name, Node& node) {
    for (const auto& [name, demand] : by_name.members()) {
      Node then =
          compile_within(demand.is_array() ? Json::object({{"required", demand}}) : demand, node);
      node.checks.emplace_back(
          [trigger = name, then = std::move(then)](std::string_view value, Violation* violation) {
            return !value.starts_with('{') || json::find_member(value, trigger).empty() ||
                   then.accepts(value, violation);
          });
    }
  }

  void add_member_rules(const Json& schema, Node& node) {
    MemberRules rules{.others = compile_within(schema["additionalProperties"], node),
                      .names = compile_within(schema["propertyNames"], node)};
    for (const auto& [name, property] : schema["properties"].members()) {
      if (rules.declared_names.add(name))
        rules.declared.push_back(compile_property(property, node));
    }
    for (const auto& [text, property] : schema["patternProperties"].members()) {
      if (auto pattern = Pattern::compile(text, dialect_)) {
        rules.by_pattern.emplace_back(std::move(*pattern), compile_within(property, node));
      } else {
        leave_unchecked("patternProperties", Json::string(text), node);
        rules.others = {};
      }
    }
    const auto checks_nothing = [](const auto& each) { return each->checks.empty(); };
    if (!std::ranges::all_of(rules.declared, checks_nothing) || !rules.by_pattern.empty() ||
        !rules.others.checks.empty() || !rules.names.checks.empty()) {
      node.checks.emplace_back(std::move(rules));
    }
  }

  // Draft 2020-12 renamed a list in `items` to `prefixItems`, and `additionalItems` to `items`.
  void add_item_rules(const Json& schema, Node& node) {
    const bool is_old_tuple = schema["items"].is_array() && !schema.contains("prefixItems");
    ItemRules rules{compile_each(schema[is_old_tuple ? "items" : "prefixItems"], node),
                    compile_within(schema[is_old_tuple ? "additionalItems" : "items"], node)};
    if (!rules.leading.empty() || !rules.others.checks.empty())
      node.checks.emplace_back(std::move(rules));
  }

  void leave_unchecked(const std::string& keyword, const Json& value, Node& node) {
    node.is_exact = false;
    unchecked_.push_back(keyword + ' ' + excerpt(to_string(value)));
  }

  Dialect dialect_;
  std::vector<std::string>& unchecked_;
  std::map<std::string, std::shared_ptr<const Node>> flat_by_text_;
};

}  // namespace

RecordValidator::RecordValidator(const Json& schema, Dialect dialect) {
  root_ = std::make_shared<const Node>(
      SchemaCompiler(dialect, unchecked_).compile(inline_references(schema)));
}

std::optional<Violation> RecordValidator::check(std::string_view value) const {
  if (root_->accepts(value)) return std::nullopt;
  // Check again to explain the failure. If a name is repeated, only its last value counts, so this
  // time the text is rewritten without the earlier values.
  Violation violation;
  if (root_->accepts(to_string(Json::from_checked(value)), &violation)) return std::nullopt;
  return violation;
}

std::optional<std::string> RecordValidator::warning(const std::string& stream) const {
  if (unchecked_.empty()) return std::nullopt;
  return fmt::format("records of stream '{}' are not validated against: {}", stream,
                     list_for_people(unchecked_));
}

std::string RecordValidator::Violation::describe() const {
  return fmt::format("the record{}{} breaks its schema: {}", path.empty() ? "" : "'s ",
                     excerpt(path), first_bytes(rule, 200));
}

}  // namespace singerlake
