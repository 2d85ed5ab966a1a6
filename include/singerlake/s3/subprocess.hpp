#pragma once

#include <chrono>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

namespace singerlake {

// Splits at white space outside quotes. Nothing is expanded, since no shell is involved.
std::vector<std::string> split_words(std::string_view command);

// Runs a program, found on PATH, with no stdin and no stderr, and returns its stdout. Throws if it
// fails, or has not ended within `timeout`. Errors quote neither its arguments nor its output.
std::string output_of(std::vector<std::string> arguments, const std::stop_token& stop,
                      std::chrono::milliseconds timeout = std::chrono::minutes(2));

}  // namespace singerlake
