// A file of field numbers is refused with an Error, or gives a definition that the next run
// repeats.
#include "singerlake/base/error.hpp"
#include "singerlake/columns/proto_definition.hpp"

#include "fuzz/fuzzing.hpp"

namespace singerlake::testing {

// The first line is a schema, and the rest is the file.
void try_input(const std::string& input) {
  const std::size_t end = std::min(input.find('\n'), input.size());
  std::vector<StreamToDefine> streams;
  ProtoNumbers numbers;
  std::string definition;
  try {
    streams.push_back({"t", "t", {{"a", "b"}}, Json::parse(input.substr(0, end))});
    numbers = read_proto_numbers(input.substr(end));
    definition = proto_definition("tap", streams, numbers);
  } catch (const Error& error) {
    return require(error.kind() == ErrorKind::usage);
  }
  if (streams.front().schema["properties"].contains("a"))
    return;  // The rename would have taken it.
  numbers = read_proto_numbers(write_proto_numbers(numbers));
  require(proto_definition("tap", streams, numbers) == definition);
}

}  // namespace singerlake::testing
