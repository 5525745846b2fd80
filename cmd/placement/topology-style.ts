import { Markup } from './html.ts';

export const topologyStyle = new Markup(`<style>
:root {
  color-scheme: light dark;
  --page: #f4f6f9; --card: #fff; --line: #d3d9e2; --text: #1a2230; --muted: #556173;
  --worker: #e9edf3; --plane: #1f55c4; --on-plane: #fff; --bar: #7c8ba1;
  --bad: #b3261e; --bad-back: #fdecea; --good: #17693a;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #10141b; --card: #1a202b; --line: #333d4e; --text: #e5eaf2; --muted: #a0acbf;
    --worker: #283142; --plane: #8db4ff; --on-plane: #0c1830; --bar: #71829c;
    --bad: #ff9c92; --bad-back: #3b1e1d; --good: #7ad69d;
  }
}
* { box-sizing: border-box; margin: 0; }
body { font: 14px/1.4 system-ui, sans-serif; background: var(--page); color: var(--text); padding: 20px 24px; overflow-wrap: anywhere; }
h1 { font-size: 22px; }
h2 { font-size: 16px; margin-bottom: 6px; }
h3, h4 { font-size: 14px; }
ul, ol { list-style: none; padding: 0; }
small, .muted { color: var(--muted); font-size: 12px; font-weight: normal; }
header, .findings, .sites { margin-bottom: 16px; }
.good { color: var(--good); }
.bad { color: var(--bad); }
.findings { padding: 10px 14px; border-radius: 8px; background: var(--bad-back); }
.findings li + li { margin-top: 4px; }
.findings ol { max-height: 40vh; overflow-y: auto; }
.mark { display: inline-block; min-width: 18px; padding: 0 4px; border-radius: 9px; background: var(--bad); color: var(--card); font: bold 11px/18px system-ui, sans-serif; text-align: center; text-decoration: none; white-space: nowrap; }
:target { outline: 2px solid var(--bad); outline-offset: 2px; }
.sites, .areas { display: flex; flex-wrap: wrap; gap: 12px 16px; }
.site, .area { flex: var(--hosts) 1 calc(min(var(--hosts), 4) * 190px); min-width: 0; }
.hostless { flex: 100%; }
.site.named { padding: 10px 12px 12px; border: 1px solid var(--line); border-radius: 10px; }
.hosts { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(180px, 100%), 1fr)); gap: 8px; margin-top: 6px; }
.host { padding: 8px; border: 1px solid var(--line); border-radius: 8px; background: var(--card); }
.host.down { border: 1px dashed var(--bad); background: none; }
.bar { height: 4px; margin: 3px 0 6px; border-radius: 2px; background: var(--worker); overflow: hidden; }
.bar div { height: 100%; background: var(--bar); }
.machine, .key { padding: 1px 6px; border-radius: 4px; background: var(--worker); font-size: 12px; }
.machine { display: flex; flex-wrap: wrap; align-items: center; gap: 0 4px; margin-top: 3px; min-height: 20px; }
.machine .name { flex: auto; }
.plane { background: var(--plane); color: var(--on-plane); font-weight: 600; }
.machine.flagged { box-shadow: -3px 0 var(--bad); }
.machine.idle { background: none; color: var(--text); border: 1px dashed var(--muted); }
table { border-collapse: collapse; }
th, td { padding: 4px 20px 4px 0; border-top: 1px solid var(--line); text-align: left; vertical-align: baseline; }
.scroll { overflow-x: auto; margin-bottom: 20px; }
.matrix { font-size: 12px; overflow-wrap: normal; white-space: nowrap; }
.matrix th, .matrix td { padding: 1px 8px 1px 0; vertical-align: middle; }
.matrix thead th { vertical-align: bottom; border: 0; }
.matrix tbody tr:hover { background: var(--card); }
.matrix a, .findings a { color: inherit; }
.matrix .group { padding: 0 4px; border-left: 2px solid var(--muted); white-space: normal; vertical-align: top; }
.matrix .column { padding: 4px 0; font-weight: normal; }
.matrix .column span { display: block; margin: auto; writing-mode: vertical-rl; rotate: 180deg; }
.matrix .cell { min-width: 26px; padding: 1px 0; border: 1px solid var(--line); text-align: center; }
.matrix .first { border-left: 2px solid var(--muted); }
.cell.workers { background: var(--worker); }
.cell.broken, .key.broken { background: var(--bad); color: var(--card); font-weight: 600; }
.matrix tfoot { color: var(--muted); }
details { padding: 4px 0; border-top: 1px solid var(--line); }
details[open] { padding-bottom: 16px; }
summary { cursor: pointer; }
details[open] summary { margin-bottom: 8px; }
details > :target { outline: 0; scroll-margin-top: 40px; }
</style>`);
