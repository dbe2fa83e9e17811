#pragma once

#include <filesystem>

namespace modex {

/// Writes RUN/report.html, whether or not the run has finished.
void write_run_report(const std::filesystem::path& run);

/// Writes report.html, results.csv, results.json and, for intents, exact_match.svg from the cells
/// that have finished. Several processes may do so at once.
void write_study_report(const std::filesystem::path& study);

/// Whichever of the two fits the folder, or an InputError. Returns the page.
std::filesystem::path write_report(const std::filesystem::path& folder);

}  // namespace modex
