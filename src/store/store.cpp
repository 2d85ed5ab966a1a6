#include "singerlake/store/store.hpp"

#include "singerlake/base/text.hpp"

namespace singerlake {

bool is_hidden(std::string_view name) {
  return name.starts_with('.') ||
         is_one_of(name, {"lost+found", "__MACOSX", "@eaDir", "#recycle", "#snapshot",
                          "$RECYCLE.BIN", "System Volume Information"});
}

Error changed_after_listing() {
  return Error(ErrorKind::io, "the file changed after the lake was listed")
      .with_remedy("Run again once its writer has finished");
}

}  // namespace singerlake
