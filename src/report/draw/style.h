#pragma once

namespace modex::reporting {

/// The pages' style sheet. Charts need none of it: they draw their text in `currentColor`.
inline constexpr const char* kStyle = R"(
:root { color-scheme: light dark; --page: #f4f5f7; --card: #fff; --ink: #1f2430; --muted: #646c7a;
  --rule: #e2e5ea; --link: #2563c9; --wrong: #c22f3e; --warning: #fff3d6; --paper: #f3f0fb }
@media (prefers-color-scheme: dark) {
  :root { --page: #111419; --card: #1a1e26; --ink: #e3e6ec; --muted: #9aa3b2; --rule: #2e3440;
    --link: #7fb0ff; --wrong: #ff8591; --warning: #3d3318; --paper: #262338 } }
body { max-width: 1056px; margin: 0 auto; padding: 32px 16px; background: var(--page);
  color: var(--ink); font: 15px/1.5 system-ui, "Segoe UI", Helvetica, Arial, sans-serif }
h1 { margin: 0 0 12px; font-size: 28px; line-height: 1.2; overflow-wrap: anywhere }
h2 { margin: 0 0 8px; font-size: 19px }
p { margin: 8px 0 14px; overflow-wrap: anywhere }
a { color: var(--link) }
small { color: var(--muted); font-size: 12.5px }
section, .tile { background: var(--card); border: 1px solid var(--rule); border-radius: 10px }
section { margin: 18px 0; padding: 22px 27px }
svg { display: block; width: 100%; height: auto; margin: 14px 0; overflow: visible }
.tiles { display: flex; flex-wrap: wrap; gap: 12px }
.tile { flex: 1 1 auto; padding: 12px 16px; color: var(--muted); font-size: 13px }
.tile b { display: block; color: var(--ink); font-size: 24px }
.pair { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(400px, 100%), 1fr));
  gap: 0 36px }
section > p:last-child { margin-bottom: 0 }
.warning, .paper { padding: 9px 14px; border-radius: 6px; font-size: 14px }
.warning { background: var(--warning) }
.paper { background: var(--paper); margin: 14px 0 0 }
.wrong { color: var(--wrong); font-weight: 600 }
.table { overflow-x: auto; margin: 8px 0 }
table { width: 100%; border-collapse: collapse; font-size: 13.5px }
th, td { padding: 5px 10px; border-bottom: 1px solid var(--rule); text-align: left;
  vertical-align: top }
th { color: var(--muted); font-weight: 600 }
td { max-width: 420px; overflow-wrap: break-word; unicode-bidi: isolate }
tbody tr:last-child td { border-bottom: 0 }
.number { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums }
details { margin-top: 10px }
summary { color: var(--link); cursor: pointer; font-size: 14px }
)";

}  // namespace modex::reporting
