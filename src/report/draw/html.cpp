#include "report/draw/html.h"

#include "core/format.h"
#include "report/draw/style.h"

namespace modex::reporting {

namespace {

Html table_row(const char* tag, const Table::Row& row, size_t text_columns) {
  Html cells;
  for (size_t column = 0; column < row.size(); ++column) {
    cells += markup(column < text_columns ? "<{}>{}</{}>" : R"(<{} class="number">{}</{}>)",
                    {tag, row[column], tag});
  }
  return markup("<tr>{}</tr>\n", {cells});
}

std::string escape_url(std::string_view path) {
  std::string url;
  for (const char c : path) {
    const bool plain = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
                       std::string_view("/-_.~").find(c) != std::string_view::npos;
    url += plain ? std::string(1, c) : format_text("%{:02X}", static_cast<unsigned char>(c));
  }
  return url;
}

}  // namespace

Html::Html(const std::string& text) {
  for (const char c : text) {
    if (c == '&') {
      markup_ += "&amp;";
    } else if (c == '<') {
      markup_ += "&lt;";
    } else if (c == '>') {
      markup_ += "&gt;";
    } else if (c == '"') {
      markup_ += "&quot;";
    } else if (static_cast<unsigned char>(c) < ' ' && c != '\n' && c != '\t') {
      markup_ += "\uFFFD";  // XML has no way to write a control character.
    } else {
      markup_ += c;
    }
  }
}

Html::Html(double number) : markup_(format_text("{:.1f}", number)) {
  if (markup_.ends_with(".0")) markup_.resize(markup_.size() - 2);
}

Html& Html::operator+=(const Html& more) {
  markup_ += more.markup_;
  return *this;
}

Html markup(const char* pattern, std::initializer_list<Html> parts) {
  Html html;
  std::string_view rest = pattern;
  for (const Html& part : parts) {
    const size_t gap = rest.find("{}");
    if (gap == std::string_view::npos) break;
    html.markup_.append(rest.substr(0, gap)).append(part.markup_);
    rest.remove_prefix(gap + 2);
  }
  html.markup_.append(rest);
  return html;
}

Html Table::html() const {
  Html body;
  for (const Row& row : rows) body += table_row("td", row, text_columns);
  return markup("<div class=\"table\"><table><thead>{}</thead><tbody>\n{}</tbody></table></div>\n",
                {table_row("th", header, text_columns), body});
}

Html section(const std::string& title, const Html& body) {
  return markup("<section><h2>{}</h2>\n{}</section>\n", {title, body});
}

Html paragraph(const Html& text) { return markup("<p>{}</p>\n", {text}); }

Html warning(const Html& text) { return markup("<p class=\"warning\">{}</p>\n", {text}); }

Html muted(const Html& text) { return markup("<small>{}</small>", {text}); }

Html folded(const std::string& title, const Html& body) {
  return markup("<details><summary>{}</summary>\n{}</details>\n", {title, body});
}

Html side_by_side(const Html& left, const Html& right) {
  return markup("<div class=\"pair\"><div>{}</div><div>{}</div></div>\n", {left, right});
}

Html tile(const std::string& label, const std::string& value) {
  return markup(R"(<div class="tile"><b>{}</b>{}</div>)", {value, label});
}

Html link_to(std::string_view path, const Html& text) {
  return markup(R"(<a href="{}">{}</a>)", {escape_url(path), text});
}

std::string page(const std::string& kind, const std::string& title, const Html& body) {
  return markup(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{} · {}</title><style>{}</style></head>
<body><header><small>{}</small><h1>{}</h1></header>
{}</body></html>
)",
                {title, kind, markup(kStyle), kind, title, body})
      .str();
}

}  // namespace modex::reporting
