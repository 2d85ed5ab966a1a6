#include "singerlake/singer/sanitize.hpp"

#include "singerlake/json/hazards.hpp"
#include "singerlake/singer/line_editor.hpp"

namespace singerlake {

bool sanitize(std::string_view line, std::string& out) {
  out.clear();
  bool has_changed = false;
  splice_members(out, line, [&](std::string_view key, std::string_view record) {
    if (key != "record") return false;
    const char* copied = record.data();
    find_hazards(record, [&](Hazard hazard, std::string_view spelling) {
      out.append(copied, spelling.data());
      if (hazard == Hazard::lone_surrogate) out += "\\ufffd";
      if (hazard == Hazard::non_finite_number) out += "null";
      copied = spelling.data() + spelling.size();
      has_changed = true;
    });
    out.append(copied, record.data() + record.size());
    return true;
  });
  return has_changed;
}

}  // namespace singerlake
