#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace modex::reporting {

/// Markup for HTML or SVG. A string that becomes one is escaped, so data can only ever be text.
class Html {
 public:
  Html() = default;
  Html(const std::string& text);
  Html(const char* text) : Html(std::string(text)) {}
  /// A coordinate.
  Html(double number);

  Html& operator+=(const Html& more);
  const std::string& str() const { return markup_; }
  bool empty() const { return markup_.empty(); }

 private:
  friend Html markup(const char* pattern, std::initializer_list<Html> parts);

  std::string markup_;
};

/// Puts `parts` in the place of each {} of `pattern`, a literal that is taken as it is.
Html markup(const char* pattern, std::initializer_list<Html> parts = {});

inline Html operator+(Html left, const Html& right) { return left += right; }

struct Table {
  using Row = std::vector<Html>;

  Row header;
  /// The columns after these hold numbers, and are aligned to the right.
  size_t text_columns = 1;
  std::vector<Row> rows;

  Html html() const;
};

Html section(const std::string& title, const Html& body);
Html paragraph(const Html& text);
Html warning(const Html& text);
Html muted(const Html& text);
/// Hidden until its title is clicked.
Html folded(const std::string& title, const Html& body);
Html side_by_side(const Html& left, const Html& right);
Html tile(const std::string& label, const std::string& value);
/// To a file, by its path from the page's folder.
Html link_to(std::string_view path, const Html& text);

/// A whole document, which loads nothing and runs nothing.
std::string page(const std::string& kind, const std::string& title, const Html& body);

}  // namespace modex::reporting
