#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "singerlake/catalog/selection.hpp"
#include "singerlake/json/value.hpp"

namespace singerlake {

// The names that lead from a record to one of its properties. Empty for the record itself.
using PropertyPath = std::vector<std::string>;

struct CatalogStream {
  std::string name;
  std::string wanted_name;  // The name under which the catalog asks for the stream to be sent.
  bool selected = false;
  bool is_full_table = false;
  Selection selection;

  Json schema;  // With references inlined. Null if the catalog gives none.
  std::set<PropertyPath> edited;
  std::optional<std::vector<std::string>> edited_keys;
};

// A Singer catalog, in any of the spellings that runners and people use.
class Catalog {
 public:
  using PieceReader = std::function<void(const std::function<void(std::string_view)>& take)>;

  // `read` gives the text piece by piece. Throws ErrorKind::usage.
  explicit Catalog(const PieceReader& read);

  const std::vector<CatalogStream>& streams() const { return streams_; }
  // Returns warnings about parts of the catalog that have no effect, whatever the lake holds. Each
  // says what to do instead.
  const std::vector<std::string>& warnings() const { return warnings_; }
  const CatalogStream* find(std::string_view stream) const;

 private:
  void add(const Json& entry);

  std::vector<CatalogStream> streams_;
  std::vector<std::string> warnings_;
  std::map<std::string, std::size_t, std::less<>> index_of_;
};

}  // namespace singerlake
