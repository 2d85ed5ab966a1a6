#include "singerlake/store/store.hpp"

#include "singerlake/base/text.hpp"
#include "singerlake/store/watched_store.hpp"

namespace singerlake {

void Store::list_folder(const std::string& folder, const Visit& visit) const {
  list([&, range = KeyRange{folder}](std::string_view key) {
    if (range.contains(std::string(key))) visit(key);
  });
}

std::unique_ptr<Watch> Store::watch() const {
  return nullptr;
}

std::vector<std::string> chosen_folders(
    FolderChoice& choice,
    const std::function<std::vector<std::string>(const std::string&)>& names_in) {
  std::vector<std::string> whole;
  for (std::vector<std::string> pending{""}; !pending.empty();) {
    const std::string folder = std::move(pending.back());
    pending.pop_back();
    if (!choice.narrows(folder)) {
      whole.push_back(folder);
      continue;
    }
    for (const std::string& name : choice.choose(folder, names_in(folder))) {
      pending.push_back(folder + name + '/');
    }
  }
  return whole;
}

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
