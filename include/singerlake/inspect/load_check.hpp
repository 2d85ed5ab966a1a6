#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "singerlake/columns/column_fit.hpp"
#include "singerlake/inspect/findings.hpp"
#include "singerlake/schema/validator.hpp"
#include "singerlake/singer/record_template.hpp"

namespace singerlake {

// Something on which target-postgres would fail.
struct LoadProblem {
  Finding finding;
  std::string property;  // The top-level property at fault, or empty.
  std::string detail;
  bool is_fixed_by_sanitize = false;
};

// Predicts whether target-postgres 0.8.1, with its default settings, would refuse a SCHEMA or the
// records that follow it. It is safe to share between threads.
class LoadCheck {
 public:
  // `schema` and `keys` are as the tap would send them.
  LoadCheck(const Json& schema, const std::vector<std::string>& keys);

  const std::vector<LoadProblem>& schema_problems() const { return schema_problems_; }
  // Returns the column names, except for the columns that the target fills itself.
  std::vector<std::string> column_names() const;

  // Checks the records of one chunk. It caches which column each value of a record template goes
  // to.
  class RecordChecker {
   public:
    // `check` must outlive this.
    explicit RecordChecker(const LoadCheck& check) : check_(check) {}

    void check(RecordLine line, std::vector<LoadProblem>& problems);

   private:
    void check_by_template(const RecordTemplate& fitted, std::vector<LoadProblem>& problems);

    const LoadCheck& check_;
    std::uint64_t edition_ = 0;
    std::vector<std::pair<std::size_t, std::size_t>> columns_by_value_;
    bool names_have_passed_ = false;
  };

 private:
  struct Rules {
    Rules(const Json& property, const Json& resolved)
        : fit(property), validator(resolved, Dialect::python) {}

    bool accept(std::string_view value) const {
      return fit.accepts(value) && !validator.check(value);
    }

    ColumnFit fit;
    RecordValidator validator;
  };

  // A fast path that accepts the most common valid values of a column, mostly by their first byte.
  // A value that it does not accept gets the full check.
  class QuickPass {
   public:
    QuickPass(const Json& resolved, const Rules& rules);
    bool passes(std::string_view value) const;

   private:
    enum class Test : std::uint8_t { all_rules, none, fit, short_integer, plain_number };
    std::array<Test, 128> by_first_byte_{};
    std::size_t safe_digits_ = 0;
    ColumnFit fit_;
  };

  // The columns that have the same schema share one of these.
  struct Checks {
    Rules rules;
    Rules sanitized_rules;
    QuickPass quick;
  };

  struct Column {
    std::string name;
    bool is_key;
    std::shared_ptr<const Checks> checks;
  };

  void add_columns(const Json& schema, const std::vector<std::string>& keys);
  void check_whole(std::string_view record, std::vector<LoadProblem>& problems) const;
  static void check_quickly(const Column& column, std::string_view value,
                            std::vector<LoadProblem>& problems);
  static void check_value(const Column& column, std::string_view value,
                          std::vector<LoadProblem>& problems);

  std::vector<LoadProblem> schema_problems_;
  std::vector<Column> columns_;
  std::unordered_map<std::string, std::size_t> index_of_;
  // Checks what the schema requires beyond each column's own rules, such as `required`.
  std::optional<RecordValidator> whole_;
  bool whole_asks_only_for_names_ = true;
};

}  // namespace singerlake
